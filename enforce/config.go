package enforce

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/caddyrobots/caddy-robots/robots"
)

// Config is what an operator says of one site, beside its starting file.
// A "who" is a robots.txt name, "*", or a purpose.
type Config struct {
	// Rules for every crawler. They are written into "*" and every named group.
	Rules

	// Applications whose endless and costly URLs are disallowed. Allow overrides them.
	Presets []Preset `json:"presets,omitempty"`
	// Who gets "Disallow: /" in place of what the starting file gave them.
	Deny []string `json:"deny,omitempty"`
	// Plain robots.txt groups. For its names, each replaces the starting file's.
	Groups []Group `json:"groups,omitempty"`
	// URLs or paths. A path becomes an absolute URL on the requested host.
	Sitemaps []string `json:"sitemaps,omitempty"`
	// URLs or paths of RSL licences, which are open to every client.
	Licenses []string `json:"licenses,omitempty"`
	// Content signals: each is "key=value" for the whole site, or "/pattern key=value".
	ContentSignals []string `json:"content_signals,omitempty"`

	// X-Robots-Tag directives, by path.
	Tags []robots.TagRule `json:"tags,omitempty"`
	// Turns the starting file's Noindex lines into X-Robots-Tag headers.
	NoindexLines bool `json:"noindex_lines,omitempty"`

	// What a disallowed request gets. Default: status 403.
	Action ActionRule `json:"action,omitzero"`
	// What some bots get in place of that. The most specific applies.
	Actions []ActionForBots `json:"actions,omitempty"`
	// Purposes to hold to "*", beside crawlers.
	Bind []string `json:"bind,omitempty"`
	// Addresses, CIDR ranges, "private_ranges", names, purposes and path patterns that are never refused.
	Exempt []string `json:"exempt,omitempty"`
	// "label" checks who crawlers really are, and "block" also refuses impostors.
	Verify string `json:"verify,omitempty"`
	// The operator's own limits.
	Rates []Rate `json:"rates,omitempty"`
	// Paths that ban whoever fetches them.
	Traps []Trap `json:"traps,omitempty"`
	// Checks clients that claim to be browsers, on the paths that "*" is disallowed.
	Challenge *Challenge `json:"challenge,omitempty"`
}

// The values of Config.Verify.
const (
	VerifyLabel = "label"
	VerifyBlock = "block"
)

// Rules is the body of a robots.txt group.
type Rules struct {
	Allow      []string `json:"allow,omitempty"`
	Disallow   []string `json:"disallow,omitempty"`
	CrawlDelay Duration `json:"crawl_delay,omitempty"`
}

// Group is a robots.txt group. One without rules allows everything.
type Group struct {
	Who []string `json:"who"`
	Rules
}

// ActionRule says how requests are refused.
type ActionRule struct {
	// Refuse nothing: only label, log and count.
	Tag bool `json:"tag,omitempty"`
	// Default: 403.
	Status int `json:"status,omitempty"`
	// Default: a short text that names the rule.
	Body string `json:"body,omitempty"`
	// Close the connection without an answer.
	Abort bool `json:"abort,omitempty"`
	// A URL or path to send the client to. On this site, it is open to those who are sent there.
	Redirect string `json:"redirect,omitempty"`
}

// ActionForBots says how the requests of some bots are refused.
type ActionForBots struct {
	For []string `json:"for"`
	ActionRule
}

// Rate allows each bot that it selects Count requests in each period.
type Rate struct {
	Who   string   `json:"who"`
	Count int      `json:"count"`
	Per   Duration `json:"per"`
}

// Trap is a path that is disallowed for all, and bans whoever fetches it anyway.
type Trap struct {
	Pattern string `json:"pattern"`
	// How long the ban lasts. Default: 24h.
	Ban Duration `json:"ban,omitempty"`
}

// Duration is a [time.Duration] that JSON gives in nanoseconds, or as a string such as "1m30s".
type Duration time.Duration

// UnmarshalJSON implements [json.Unmarshaler].
func (d *Duration) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return json.Unmarshal(data, (*int64)(d))
	}
	parsed, err := time.ParseDuration(text)
	*d = Duration(parsed)
	if err != nil {
		return fmt.Errorf("%q is not a duration such as \"1m30s\", in units up to h", text)
	}
	return nil
}
