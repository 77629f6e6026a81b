package traffic

import (
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// lifetime is what the metrics count: all that has come since Caddy started.
type lifetime struct {
	requests [enforce.Challenged + 1][identity.Impostor + 1]uint64
	doubts   [browser.TLS + 1]uint64
	labelled uint64
}

func (l *lifetime) add(h *Hit, n *tally) {
	l.labelled += n[labelled]
	l.requests[h.Verdict][max(h.Identity, identity.Unverified)]++
	l.doubts[h.Doubt]++
}

// Counter is the number of requests with the same labels, since Caddy started.
type Counter struct {
	Site, Bot string
	Purpose   bots.Purpose
	Verdict   enforce.Verdict
	Identity  identity.Identity
	// Doubt is set, with only the site, in a counter of doubts.
	Doubt browser.Doubt
	// Labelled is set, with no verdict or identity, in a counter of those that "action tag" has served.
	Labelled bool
}

// Counters returns those that are not zero.
func (t *Traffic) Counters(now time.Time) map[Counter]uint64 {
	all := map[Counter]uint64{}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.takePeople(t.tableAt(now))
	for w, l := range t.lifetime {
		if w.purpose == bots.Human {
			w.name = ""
		}
		for verdict, byIdentity := range l.requests {
			for id, n := range byIdentity {
				if n > 0 {
					all[Counter{Site: w.site, Bot: w.name, Purpose: w.purpose, Verdict: enforce.Verdict(verdict), Identity: identity.Identity(id)}] += n
				}
			}
		}
		if l.labelled > 0 {
			all[Counter{Site: w.site, Bot: w.name, Purpose: w.purpose, Labelled: true}] += l.labelled
		}
		for doubt, n := range l.doubts {
			if n > 0 && browser.Doubt(doubt) != browser.NoDoubt {
				all[Counter{Site: w.site, Doubt: browser.Doubt(doubt)}] += n
			}
		}
	}
	return all
}
