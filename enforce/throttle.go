package enforce

import (
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
)

// delayBurst forgives the jitter of a crawler that keeps the Crawl-delay.
const delayBurst = 5

// throttle spends the client's budget, or refuses the request if that is spent.
func throttle(r *Request, state *State, t terms, d *Decision) {
	if state == nil || t.rates == nil && t.delay == 0 {
		return
	}
	var limits pace.Limits
	if t.rates != nil {
		limits = *t.rates
	}
	for _, served := range r.Served {
		t.delay = min(t.delay, served.termsFor(r).delay)
	}
	// An outer handler has charged the served file's Crawl-delay, and maybe the same rates.
	if r.Outer != nil {
		if charged := r.Outer.published.termsFor(r).rates; charged != nil && *charged == limits {
			return
		}
	} else if t.delay > 0 {
		limits[0] = pace.Limit{Interval: t.delay, Burst: delayBurst}
	}
	if limits == (pace.Limits{}) {
		return
	}
	c := r.Client
	key := pace.Key{Site: hostname.Name(r.Host), Bot: c.Name, Verified: r.Identity == identity.Verified}
	if c.Bot == nil {
		key.Bot = strings.ToLower(c.Name)
	}
	// A fake must not spend a search engine's budget, nor one user of a tool another's.
	if !key.Verified && (c.Purpose == bots.Search || c.Purpose == bots.Ads || !c.Purpose.Crawls()) {
		copy(key.Network[:], r.Address.Network().Addr().AsSlice())
	}
	d.RetryAfter = state.Limiter.Take(key, limits, r.Time)
	if d.RetryAfter > 0 {
		d.Verdict, d.Reason, d.Line = Throttled, Reason{Kind: ByDelay}, 0
		// A Crawl-delay never asks for a longer wait than itself.
		if limits[1].Burst > 0 && d.RetryAfter > limits[0].Interval {
			d.Reason.Kind = ByRate
		}
	}
}
