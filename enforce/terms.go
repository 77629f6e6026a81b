package enforce

import (
	"net/http"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/robots"
)

// longestSearchDelay is the longest Crawl-delay that Bing honours.
const longestSearchDelay = 30 * time.Second

// terms is what a policy holds a client to, whatever path it asks for.
type terms struct {
	group *robots.Group // or nil
	rates *pace.Limits  // or nil
	delay time.Duration
}

func (p *Policy) termsFor(r *Request) terms {
	if r.Client.Purpose == bots.Human {
		return terms{}
	}
	g, named := p.group(r)
	return terms{g, p.ratesFor(r), delayFor(r.Client, g, named)}
}

// MayBind reports whether any starting file could bind the client, so that it
// is worth waiting for one.
func (p *Policy) MayBind(c bots.Client) bool {
	return c.Purpose != bots.Human && (c.Bot == nil || c.Purpose != bots.Tool || p.bind.Has(bots.Tool))
}

// NeedsFile reports whether a starting file could change what a request gets. p must have none.
func (p *Policy) NeedsFile(r *Request) bool {
	if r.Client.Purpose == bots.Human {
		return r.Target.Path() != RobotsPath && (p.config.AsksBrowsers() || p.config.NoindexLines)
	}
	// The configuration's own group for a client's first name replaces the starting file's.
	for name := range p.catalogue.Names(r.Client, r.UserAgent) {
		if g := p.file.Named(name); g != nil && g.Affords(r.Target) && !g.Judge(r.Target).Allowed {
			return false
		}
		break
	}
	return !IsAlwaysOpen(r.Target)
}

// group returns the group that binds the request, if any, and whether that names the client.
func (p *Policy) group(r *Request) (g *robots.Group, named bool) {
	c := r.Client
	if p.hasNames {
		for name := range p.catalogue.Names(c, r.UserAgent) {
			// A crawler may read its own name by Google's cut. To anyone else, the
			// "Microsoft" of "Microsoft URL Control" is not addressed.
			readsCut := c.Purpose.Crawls() && (c.Bot != nil || name == c.Name)
			if g := p.file.Named(name); g != nil && (g.Spelled || readsCut) && !p.bindsNoOne[g] {
				return g, true
			}
		}
	}
	if p.heldToWildcard(r) && (c.Bot == nil || !c.Bot.IgnoresWildcard) {
		return p.file.Group(), false
	}
	return nil, false
}

func (p *Policy) heldToWildcard(r *Request) bool {
	return (r.Client.Purpose.Crawls() || p.bind.Has(r.Client.Purpose)) && r.Reads() && !r.isServiceCall()
}

// Reads reports whether the method is GET or HEAD.
func (r *Request) Reads() bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

// HasCredentials reports whether the request has an Authorization header.
func (r *Request) HasCredentials() bool { return len(r.Header["Authorization"]) > 0 }

func (p *Policy) ratesFor(r *Request) *pace.Limits {
	for i := range p.rates {
		if who := p.rates[i].who; who.Name == "*" && p.heldToWildcard(r) || who.Name != "*" && who.Selects(r.Client) {
			return &p.rates[i].limits
		}
	}
	return nil
}

// delayFor returns the Crawl-delay that the client is held to, or 0.
func delayFor(c bots.Client, g *robots.Group, named bool) time.Duration {
	switch {
	case g == nil, c.Purpose == bots.AIUser && !named:
		return 0
	case c.Purpose != bots.Search && c.Purpose != bots.Ads:
		return g.CrawlDelay()
	case c.Bot != nil && c.Bot.ObeysDelay:
		return min(g.CrawlDelay(), longestSearchDelay)
	}
	return 0
}
