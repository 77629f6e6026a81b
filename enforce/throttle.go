package enforce

import (
	"net/http"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/robots"
)

const (
	// delayBurst forgives the jitter of a crawler that keeps the Crawl-delay.
	delayBurst = 5
	// longestSearchDelay is the longest Crawl-delay that Bing honours.
	longestSearchDelay = 30 * time.Second
)

// throttle spends the client's budget, or refuses the request if that is spent.
func (p *Policy) throttle(r *Request, state *State, named bool, d *Decision) {
	limits := p.ratesFor(r)
	if r.Outer == nil {
		if delay := delayFor(r.Client, d.Group, named); delay > 0 {
			limits[0] = pace.Limit{Interval: delay, Burst: delayBurst}
		}
	} else if limits == r.Outer.ratesFor(r) {
		return // charged already
	}
	if limits[0].Burst == 0 && limits[1].Burst == 0 {
		return
	}
	c := r.Client
	key := pace.Key{Site: siteOf(r.Host), Bot: c.Name, Verified: r.Identity == identity.Verified}
	if c.Bot == nil {
		key.Bot = strings.ToLower(c.Name)
	}
	// A fake must not spend a search engine's budget, nor one user of a tool another's.
	if !key.Verified && (c.Purpose == bots.Search || c.Purpose == bots.Ads || !c.Purpose.Crawls()) {
		copy(key.Network[:], r.Address.Network().Addr().AsSlice())
	}
	if d.RetryAfter = state.Limiter.Take(key, limits, r.Time); d.RetryAfter > 0 {
		d.Verdict, d.Reason, d.Line, d.Status = Throttled, Reason{Kind: ByDelay}, 0, http.StatusTooManyRequests
		// A Crawl-delay never asks for a longer wait than itself.
		if limits[1].Burst > 0 && d.RetryAfter > limits[0].Interval {
			d.Reason.Kind = ByRate
		}
	}
}

func (p *Policy) ratesFor(r *Request) pace.Limits {
	for _, rate := range p.rates {
		if rate.who.Name == "*" && p.heldToWildcard(r) || rate.who.Name != "*" && rate.who.Selects(r.Client) {
			return rate.limits
		}
	}
	return pace.Limits{}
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

// siteOf makes one site of the spellings of a Host header.
func siteOf(host string) string {
	host, _ = identity.CutPort(host)
	const longestName = 253
	return strings.ToLower(strings.TrimSuffix(host[:min(len(host), longestName)], "."))
}
