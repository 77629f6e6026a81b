// Package inspect holds what the commands and the console share: explaining a
// decision, looking at a running site, and replaying access logs.
package inspect

import (
	"net/http"
	"strings"

	"github.com/mileusna/useragent"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/robots"
)

// MainCrawlers are those that most operators ask about.
var MainCrawlers = []string{
	"Googlebot", "bingbot", "Applebot", "DuckDuckBot", "YandexBot", "Baiduspider",
	"GPTBot", "OAI-SearchBot", "ChatGPT-User", "ClaudeBot", "PerplexityBot", "CCBot", "meta-externalagent", "AhrefsBot", "*",
}

// Explanation is what a policy says of one client and one URL, and why.
type Explanation struct {
	Agent   string          `json:"agent"`
	URL     string          `json:"url"`
	Allowed bool            `json:"allowed"`
	Verdict enforce.Verdict `json:"verdict"`
	Action  string          `json:"action"`
	Bot     string          `json:"bot"`
	Purpose bots.Purpose    `json:"purpose"`
	// Group is the name on the User-agent line that binds the client, if any.
	Group     string `json:"group"`
	GroupLine int    `json:"group_line"`
	Rule      string `json:"rule"`
	Line      int    `json:"line"`
	// Tags holds the X-Robots-Tag header lines.
	Tags []string `json:"x_robots_tag"`
	Note string   `json:"note,omitempty"`
	Page *Page    `json:"page,omitempty"`

	names []string // that the client answers to
	group *robots.Group
}

// Plain returns the policy of a robots.txt by itself.
func Plain(text string) *enforce.Policy {
	// The empty configuration is valid.
	empty, _ := enforce.Compile(enforce.Config{})
	return empty.With(text, bots.Builtin())
}

// clientOf takes a bot's name or a whole User-Agent. A bare name that is not
// catalogued is taken for a crawler's, and "*" for that of any other crawler.
func clientOf(catalogue *bots.Catalogue, agent string) bots.Client {
	switch b := catalogue.Lookup(agent); {
	case b != nil:
		return b.Client()
	case agent == "*":
		return bots.Client{Name: "any other crawler", Purpose: bots.Crawler}
	case bots.IsBrowserWord(agent):
		return bots.Client{}
	}
	c := catalogue.Classify(agent)
	if c.Bot == nil && (c.Purpose == bots.Tool || c.Purpose == bots.Crawler) && bots.CheckName(agent) == nil {
		return bots.Client{Name: agent, Purpose: bots.Crawler}
	}
	return c
}

// Explain decides a GET of a URL or path by an agent, which is a name or a User-Agent.
func Explain(route app.Route, catalogue *bots.Catalogue, agent, host, url string) Explanation {
	c := clientOf(catalogue, agent)
	chain := route.Policies()
	// A browser is taken to load a page, with nothing against it.
	claims := enforce.IsBrowser(c) && browser.Examine(&browser.Request{UserAgent: agent}).Claims
	d := chain.Decide(&enforce.Request{
		Browser: browser.Evidence{Claims: claims, Load: browser.Page},
		Method:  http.MethodGet, Host: host, Served: route.Served, UserAgent: agent, Client: c, Target: robots.ParseTarget(robots.RequestTarget(url)),
	}, nil)
	e := Explanation{
		Agent: agent, URL: url, Allowed: d.Verdict == enforce.Allowed, Verdict: d.Verdict, Action: d.Action.String(), Bot: c.Name, Purpose: c.Purpose,
		Rule: d.Reason.String(), Line: d.Line, Tags: d.Tags.AppendLines([]string{}), names: []string{c.Name}, group: d.Group,
	}
	if d.Group != nil {
		e.Group, e.GroupLine = d.Group.Name, d.Group.Line
	}
	if c.Bot != nil {
		e.names = c.Bot.Names
	}
	switch {
	case len(chain) == 0:
		e.Note = "no robots directive sees this URL"
	case c.Bot != nil && c.Bot.Control:
		e.Note = "no request carries this name, so it is not enforced"
	case !e.Allowed && !d.Action.Refuses():
		e.Note = "action tag: labelled, not refused"
	case d.Verdict == enforce.Challenged:
		e.Note = "a person gets in, by one press of a button at most"
	case d.Group != nil || e.Rule != "":
	case enforce.IsAlwaysOpen(robots.ParseTarget(robots.RequestTarget(url))):
		e.Note = "it is open to all"
	case c.Purpose == bots.Human:
		e.Note = "people are never bound"
	case !c.Purpose.Crawls():
		e.Note = "a " + c.Purpose.String() + " is not held to *"
	case c.Bot != nil && c.Bot.IgnoresWildcard:
		e.Note = "it obeys only a group that names it"
	}
	return e
}

// Classification is who a User-Agent says it is.
type Classification struct {
	UserAgent  string       `json:"user_agent"`
	Bot        string       `json:"bot"`
	Purpose    bots.Purpose `json:"purpose"`
	Catalogued bool         `json:"catalogued"`
	Operator   string       `json:"operator,omitempty"`
	// Browser names a person's browser, where it is a known one.
	Browser string `json:"browser,omitempty"`
}

// Classify describes a User-Agent.
func Classify(catalogue *bots.Catalogue, userAgent string) Classification {
	c := catalogue.Classify(userAgent)
	out := Classification{UserAgent: userAgent, Bot: c.Name, Purpose: c.Purpose, Catalogued: c.Bot != nil}
	if c.Bot != nil {
		out.Operator = c.Bot.Operator
	} else if c.Purpose == bots.Human {
		out.Browser = useragent.Parse(userAgent[:min(len(userAgent), 512)]).Name
	}
	return out
}

// Expand writes purposes out as their bots' names.
func Expand(catalogue *bots.Catalogue, agents []string) (names []string) {
	for _, agent := range agents {
		if bots.IsPurpose(agent) && !strings.EqualFold(agent, bots.Human.String()) {
			names = append(names, catalogue.Expand(agent)...)
		} else {
			names = append(names, agent)
		}
	}
	return names
}
