package enforce

import (
	"net/http"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/spell"
	"github.com/caddyrobots/caddy-robots/robots"
)

// Request is the facts of a request.
type Request struct {
	Method, Host, UserAgent string
	Target                  robots.Target
	// Client is whom the User-Agent, or a valid signature, names.
	Client   bots.Client
	Identity identity.Identity
	Address  identity.Address
	// Browser, Pass and Reply are needed only where the configuration [Config.AsksBrowsers].
	Browser browser.Evidence
	Pass    Pass
	Reply   Reply
	// Provisional is set while the site's own file is not yet in the policy. No one is banned by such a policy.
	Provisional bool
	// Included is set for the server's own request for a part of a page that it has let through. It is never refused.
	Included bool
	// Site names the site whatever its host, for the challenge's budget.
	Site string
	// Time is needed only with a State.
	Time time.Time
	// Header may be nil.
	Header http.Header
	// Outer is the decision that has let the request through already, where one
	// robots handler stands inside another.
	Outer *Decision
	// Served holds the policies of other files that the site has given this crawler. It is refused nothing that one of them allows.
	Served []*Policy
}

// State is what requests leave behind for later ones.
type State struct {
	Limiter pace.Limiter
	Bans    *pace.Bans
	// Local keeps the challenge's budget, which is each node's own. Without it, that has no limit.
	Local *pace.Memory
}

// Verdict is what a policy says of a request.
type Verdict uint8

// The verdicts.
const (
	Allowed Verdict = iota
	Disallowed
	Throttled
	Banned
	Challenged
)

var verdictNames = []string{"allowed", "disallowed", "throttled", "banned", "challenged"}

func (v Verdict) String() string { return verdictNames[v] }

// MarshalText implements [encoding.TextMarshaler].
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// ParseVerdict reads a verdict's name.
func ParseVerdict(word string) (Verdict, error) {
	i, err := spell.Index("verdict", word, verdictNames)
	return Verdict(max(i, 0)), err
}

// Reason is the rule that decided, in two parts so that it costs nothing until it is read.
type Reason struct{ Kind, Pattern string }

// The kinds of reason.
const (
	ByAllow     = "Allow"
	ByDisallow  = "Disallow"
	ByTrap      = "trap"
	ByDelay     = "Crawl-delay"
	ByRate      = "rate"
	ByVerify    = "verify block"
	ByLength    = "URL too long"
	ByExempt    = "exempt"
	ByChallenge = "challenge"
	ByPass      = "pass"
)

// String gives "Disallow: /admin/", say, or "" if no rule matched.
func (r Reason) String() string {
	if r.Pattern == "" {
		return r.Kind
	}
	return r.Kind + ": " + r.Pattern
}

// Decision is what a request gets.
type Decision struct {
	Client   bots.Client
	Identity identity.Identity
	Verdict  Verdict
	Doubt    browser.Doubt
	// Pass is the one that the browser has shown or, with a Return action, has earned.
	Pass   Pass
	Reason Reason
	Action Action
	// Group is the one that binds the client, or nil.
	Group *robots.Group
	// Line is that of the deciding rule in the served file, or 0.
	Line int
	// RetryAfter is set for a throttled request.
	RetryAfter time.Duration
	// Tags is for reading only.
	Tags robots.Directives
	// NewBan is the ban that this request brought about, if any.
	NewBan *pace.Ban

	inTrap bool // the request is for a trap's own path
	// published is the policy whose file the site serves: that of the outermost handler.
	published *Policy
}
