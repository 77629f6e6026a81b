package enforce

import (
	"cmp"
	"slices"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/robots"
)

// Challenge makes Disallow hold for clients that claim to be browsers.
type Challenge struct {
	// Paths to check beside those that "*" is disallowed. They are not published.
	Patterns []string `json:"patterns,omitempty"`
	// The checked pages that a node serves to all who have not pressed the button. Default: 120 a minute.
	Budget *Budget `json:"budget,omitempty"`
	// The path of the operator's own HTML template.
	Page string `json:"page,omitempty"`
}

// Budget is a number of pages in each period. With a count of 0, everyone has to press the button.
type Budget struct {
	Count int      `json:"count"`
	Per   Duration `json:"per,omitempty"`
}

var defaultBudget = Budget{120, Duration(time.Minute)}

// Pass is what a browser has earned.
type Pass uint8

// The kinds of pass.
const (
	NoPass Pass = iota
	// UnseenPass is for following the unseen check. It holds while there is budget.
	UnseenPass
	// ButtonPass is for pressing the button. It needs no budget, and holds at a banned address.
	ButtonPass
)

var passNames = []string{"", "unseen", "button"}

func (p Pass) String() string { return passNames[p] }

// ParsePass returns NoPass for any word but a pass's name.
func ParsePass(word string) Pass { return Pass(max(slices.Index(passNames, word), 0)) }

// Reply is a browser's answer to a check. It comes at the URL that was checked.
type Reply uint8

// The replies.
const (
	NoReply Reply = iota
	// Followed is that of a browser which has followed the unseen check, and kept its cookie.
	Followed
	// Pressed is that of the button.
	Pressed
	// Unproven is one that earns nothing, as from a browser that keeps no cookies.
	Unproven
)

// The patterns of a reason whose kind is ByChallenge.
const (
	AskedUnseen   = "unseen check"
	AskedButton   = "button"
	BudgetSpent   = "budget spent"
	FollowedCheck = "followed"
	PressedButton = "pressed"
)

// AsksBrowsers reports whether the configuration may put a check to a browser.
func (c *Config) AsksBrowsers() bool { return c.Challenge != nil || len(c.Traps) > 0 }

// IsBrowser reports whether a client may be a browser, driven by a person or not.
func IsBrowser(c bots.Client) bool {
	return c.Purpose == bots.Human || c.Purpose == bots.Tool && c.Name == "HeadlessChrome"
}

func (s *compiled) compileChallenge() error {
	c := s.config.Challenge
	if c == nil {
		return nil
	}
	s.checkedPaths = robots.NewPatterns(c.Patterns...)
	if budget := cmp.Or(c.Budget, &defaultBudget); budget.Count != 0 {
		limit, err := limitOf(budget.Count, budget.Per)
		if err != nil {
			return err
		}
		s.budget = pace.Limits{limit}
	}
	return each(c.Patterns, checkPattern)
}

// answerReply sends a browser that has answered a check back to the page, or else to the button.
func answerReply(r *Request, d *Decision) {
	d.Verdict = Challenged
	switch {
	case r.Reply == Pressed:
		d.Reason, d.Pass = Reason{ByChallenge, PressedButton}, ButtonPass
	case r.Pass == ButtonPass, r.Reply == Followed && r.Browser.Doubt == browser.NoDoubt:
		d.Reason, d.Pass = Reason{ByChallenge, FollowedCheck}, max(r.Pass, UnseenPass)
	default:
		d.Reason = Reason{ByChallenge, AskedButton}
	}
}

// challenge checks a browser's claim, where the request needs that.
func (p *Policy) challenge(r *Request, state *State, d *Decision) {
	if p.config.Challenge == nil || !r.Browser.Claims || !r.Reads() || r.Browser.Load == browser.Part ||
		r.HasCredentials() || r.Outer != nil && r.Outer.Reason.Kind == ByPass || !p.isChecked(r.Target) {
		return
	}
	ask := func(how string) { d.Verdict, d.Reason, d.Line = Challenged, Reason{ByChallenge, how}, 0 }
	switch {
	case r.Pass == ButtonPass:
		d.Reason = Reason{ByPass, r.Pass.String()}
	case r.Browser.Load == browser.Prefetch, r.Pass == NoPass && (r.Browser.Load != browser.Page || r.Browser.Doubt != browser.NoDoubt):
		ask(AskedButton)
	case !p.hasBudget(r, state):
		ask(BudgetSpent)
	case r.Pass == NoPass:
		ask(AskedUnseen)
	default:
		d.Reason = Reason{ByPass, r.Pass.String()}
	}
}

func (p *Policy) isChecked(t robots.Target) bool {
	everyone := p.file.Group()
	return p.checkedPaths.Find(t) >= 0 || !everyone.Affords(t) || !everyone.Judge(t).Allowed
}

// hasBudget spends it only on a page that is then served. So clients that never follow the check cannot use it up.
func (p *Policy) hasBudget(r *Request, state *State) bool {
	switch key := (pace.Key{Site: r.Site}); {
	case p.budget == pace.Limits{}:
		return false
	case state == nil || state.Local == nil:
		return true
	case r.Pass == NoPass:
		return state.Local.Peek(key, p.budget, r.Time) == 0
	default:
		return state.Local.Take(key, p.budget, r.Time) == 0
	}
}
