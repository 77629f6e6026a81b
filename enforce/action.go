package enforce

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
)

// Action is what is done with a request. The zero value serves it.
type Action struct {
	Kind ActionKind
	// Status is that of the answer, unless the request is served.
	Status int
	// Body is the operator's own text for a refusal, and may hold placeholders.
	Body string
	// Location is where a redirect leads.
	Location string
}

// ActionKind tells the kinds of action apart.
type ActionKind uint8

// The kinds of action.
const (
	// Serve lets the request go on to the site.
	Serve ActionKind = iota
	// Block answers it with a status and a text.
	Block
	// Abort closes the connection without an answer.
	Abort
	// Redirect sends the client elsewhere.
	Redirect
	// Check answers it with the unseen check, which a browser follows by itself.
	Check
	// Button answers it with a page whose button leads on.
	Button
	// Return gives the browser the decision's pass, and sends it back to the page.
	Return
)

var actionNames = []string{"serve", "block", "abort", "redirect", "unseen check", "button", "return"}

// IsChallenge reports whether the action is a step of the challenge.
func (a Action) IsChallenge() bool { return a.Kind >= Check }

// Refuses reports whether the site does not see the request.
func (a Action) Refuses() bool { return a.Kind != Serve }

// String gives "serve" or "block 403", say.
func (a Action) String() string {
	switch a.Kind {
	case Block:
		return "block " + strconv.Itoa(a.Status)
	case Redirect:
		return "redirect " + a.Location
	default:
		return actionNames[a.Kind]
	}
}

// action returns what follows from a verdict.
func (p *Policy) action(r *Request, d *Decision) Action {
	if d.Verdict == Allowed {
		return Action{}
	}
	switch rule := p.ruleFor(r.Client); {
	// Even a dry run answers a reply, since a handler behind it may have asked.
	case rule.Tag && r.Reply == NoReply:
		return Action{}
	case d.Reason == Reason{ByChallenge, AskedUnseen}:
		return Action{Kind: Check, Status: http.StatusForbidden}
	case d.Reason == Reason{ByChallenge, FollowedCheck}, d.Reason == Reason{ByChallenge, PressedButton}:
		return Action{Kind: Return, Status: http.StatusSeeOther}
	// A trap's own path stays closed, so a button there would lead nowhere.
	case d.Verdict == Challenged, d.Verdict == Banned && IsBrowser(r.Client) && !d.inTrap:
		return Action{Kind: Button, Status: http.StatusForbidden}
	case d.Verdict == Throttled:
		return Action{Kind: Block, Status: http.StatusTooManyRequests}
	case d.Reason.Kind == ByLength:
		return Action{Kind: Block, Status: http.StatusRequestURITooLong}
	case rule.Abort:
		return Action{Kind: Abort}
	case rule.Redirect != "":
		return Action{Kind: Redirect, Status: http.StatusFound, Location: rule.Redirect}
	default:
		return Action{Kind: Block, Status: cmp.Or(rule.Status, http.StatusForbidden), Body: rule.Body}
	}
}

// actionFor is an action rule, compiled for one who.
type actionFor struct {
	who bots.Who
	ActionRule
	target openTargets // of a redirect
}

func newActionFor(who bots.Who, rule ActionRule) actionFor {
	a := actionFor{who: who, ActionRule: rule}
	if rule.Redirect != "" {
		// A folder's URL is redirected once more, to get its slash.
		a.target = newOpenTargets([]string{rule.Redirect, rule.Redirect + "/"})
	}
	return a
}

// addAction lets a later rule for the same who replace an earlier one.
func (s *compiled) addAction(a ActionForBots) error {
	if len(a.For) == 0 {
		return errors.New("an action for some bots needs a name or a purpose")
	}
	return cmp.Or(a.validate(), checkQuoting(a.For), each(a.For, func(word string) error {
		who, err := parseBots(word)
		s.actions = slices.Insert(s.actions, 0, newActionFor(who, a.ActionRule))
		return err
	}))
}

func (s *compiled) ruleFor(c bots.Client) *actionFor {
	for i := range s.actions {
		if s.actions[i].who.Selects(c) {
			return &s.actions[i]
		}
	}
	return &s.defaultAction
}

func (a ActionRule) validate() error {
	switch {
	case a.Tag && a != ActionRule{Tag: true}:
		return errors.New("action tag refuses nothing, so it takes no status or body")
	case a.Abort && a != ActionRule{Abort: true}:
		return errors.New("action abort sends no answer, so it takes no status or body")
	case a.Redirect != "" && a != ActionRule{Redirect: a.Redirect}:
		return errors.New("action redirect takes a URL alone")
	case a.Redirect != "":
		return checkLocation(a.Redirect)
	case a.Status != 0 && (a.Status < 400 || a.Status > 599):
		return fmt.Errorf("the status of a refusal must be from 400 to 599, not %d", a.Status)
	}
	return nil
}
