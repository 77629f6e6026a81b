package enforce

import (
	"cmp"
	"net/http"
	"strconv"
)

// Action is what is done with a request. The zero value serves it.
type Action struct {
	Kind ActionKind
	// Status is that of the answer, unless the request is served.
	Status int
	// Body is the operator's own text for a refusal, and may hold placeholders.
	Body string
}

// ActionKind tells the kinds of action apart.
type ActionKind uint8

// The kinds of action.
const (
	// Serve lets the request go on to the site.
	Serve ActionKind = iota
	// Block answers it with a status and a text.
	Block
	// Check answers it with the unseen check, which a browser follows by itself.
	Check
	// Button answers it with a page whose button leads on.
	Button
	// Return gives the browser the decision's pass, and sends it back to the page.
	Return
)

var actionNames = []string{"serve", "block", "unseen check", "button", "return"}

// IsChallenge reports whether the action is a step of the challenge.
func (a Action) IsChallenge() bool { return a.Kind >= Check }

// Refuses reports whether the site does not see the request.
func (a Action) Refuses() bool { return a.Kind != Serve }

// String gives "serve" or "block 403", say.
func (a Action) String() string {
	if a.Kind == Block {
		return "block " + strconv.Itoa(a.Status)
	}
	return actionNames[a.Kind]
}

// actionFor returns what follows from a verdict.
func (p *Policy) actionFor(r *Request, d *Decision) Action {
	switch rule := p.config.Action; {
	case d.Verdict == Allowed, rule.Tag:
		return Action{}
	case d.Reason == Reason{ByChallenge, AskedUnseen}:
		return Action{Kind: Check, Status: http.StatusForbidden}
	case d.Reason == Reason{ByChallenge, FollowedCheck}, d.Reason == Reason{ByChallenge, PressedButton}:
		return Action{Kind: Return, Status: http.StatusSeeOther}
	// A trap's own path stays closed, so a button there would lead nowhere.
	case d.Verdict == Challenged, d.Verdict == Banned && IsBrowser(r.Client) && p.trapPaths.Find(r.Target) < 0:
		return Action{Kind: Button, Status: http.StatusForbidden}
	case d.Verdict == Throttled:
		return Action{Kind: Block, Status: http.StatusTooManyRequests}
	case d.Reason.Kind == ByLength:
		return Action{Kind: Block, Status: http.StatusRequestURITooLong}
	default:
		return Action{Kind: Block, Status: cmp.Or(rule.Status, http.StatusForbidden), Body: rule.Body}
	}
}
