// Package traffic counts decisions, for the metrics, the console and replay.
package traffic

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// Other stands for the bots whose names are the clients' own choice.
const Other = "other"

const (
	liveStep    = 15 * time.Minute
	liveWindow  = 24 * time.Hour
	maxSteps    = 120
	longestPath = 200
)

// Traffic counts decisions, in bounded memory. It is safe for concurrent use.
type Traffic struct {
	// People are most requests, and need no lock.
	people, peopleBytes atomic.Uint64

	doubts [5]atomic.Uint64

	mu      sync.Mutex
	known   map[botKey]*tally
	unknown top[botKey]
	rules   top[enforce.Reason]
	paths   top[string]
	live    bool
	step    int64                // in seconds
	series  map[int64]*[5]uint64 // bots' requests by Unix time / step, and verdict
}

type botKey struct {
	name    string
	purpose bots.Purpose
}

type tally struct {
	requests, bytes uint64
	by              [5][3]uint64 // verdict, identity less 1
}

// NewLive returns a count whose chart shows the last day.
func NewLive() *Traffic {
	t := New()
	t.live, t.step = true, int64(liveStep/time.Second)
	return t
}

// New returns a count whose chart widens its step to show all of it.
func New() *Traffic {
	return &Traffic{
		known: map[botKey]*tally{}, unknown: top[botKey]{}, rules: top[enforce.Reason]{}, paths: top[string]{},
		step: 60, series: map[int64]*[5]uint64{},
	}
}

// Hit is a decided request.
type Hit struct {
	*enforce.Decision
	// Label is the bot's name if the catalogue or the configuration has it.
	Label string
	Path  string
	Time  time.Time
	Bytes uint64
}

// Record counts a request.
func (t *Traffic) Record(h *Hit) {
	if h.Doubt != browser.NoDoubt {
		t.doubts[h.Doubt].Add(1)
	}
	if h.Client.Purpose == bots.Human && h.Verdict == enforce.Allowed {
		t.people.Add(1)
		t.peopleBytes.Add(h.Bytes)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tallyOf(h).add(h)
	if h.Verdict != enforce.Allowed {
		own := func(r enforce.Reason) enforce.Reason {
			return enforce.Reason{Kind: r.Kind, Pattern: strings.Clone(r.Pattern)}
		}
		t.rules.entry(h.Reason, own).add(h)
		t.paths.entry(h.Path[:min(len(h.Path), longestPath)], strings.Clone).add(h)
	}
	t.stepAt(h.Time.Unix())[h.Verdict]++
}

// tallyOf also counts a bot whose name is its own choice in the top list of those.
func (t *Traffic) tallyOf(h *Hit) *tally {
	key := botKey{h.Label, h.Client.Purpose}
	if h.Label == "" && h.Client.Purpose != bots.Human {
		key.name = Other
		own := func(k botKey) botKey { return botKey{strings.Clone(k.name), k.purpose} }
		t.unknown.entry(botKey{h.Client.Name, h.Client.Purpose}, own).add(h)
	}
	if t.known[key] == nil {
		t.known[key] = new(tally)
	}
	return t.known[key]
}

func (c *tally) add(h *Hit) {
	c.requests++
	c.bytes += h.Bytes
	c.by[h.Verdict][max(h.Identity, identity.Unverified)-1]++
}

func (t *Traffic) stepAt(seconds int64) *[5]uint64 {
	if counts := t.series[seconds/t.step]; counts != nil {
		return counts
	}
	counts := new([5]uint64)
	t.series[seconds/t.step] = counts
	if t.live {
		for at := range t.series {
			if (seconds/t.step-at)*t.step > int64(liveWindow/time.Second) {
				delete(t.series, at)
			}
		}
		return counts
	}
	for first, last := t.span(); last-first >= maxSteps; first, last = t.span() {
		t.widen()
	}
	return t.series[seconds/t.step]
}

// span returns the first and last step that were counted.
func (t *Traffic) span() (first, last int64) {
	first, last = 1<<62, -1<<62
	for at := range t.series {
		first, last = min(first, at), max(last, at)
	}
	return first, last
}

// widen takes the step from a minute through round numbers to a day, and doubles it from there.
func (t *Traffic) widen() {
	factor, ok := map[int64]int64{60: 5, 300: 3, 900: 4, 3600: 6, 21600: 4}[t.step]
	if !ok {
		factor = 2
	}
	wider := map[int64]*[5]uint64{}
	for at, counts := range t.series {
		if wider[at/factor] == nil {
			wider[at/factor] = new([5]uint64)
		}
		for verdict, n := range counts {
			wider[at/factor][verdict] += n
		}
	}
	t.series, t.step = wider, t.step*factor
}

// Counter is the number of requests that share a bot, verdict and identity.
type Counter struct {
	Bot      string
	Purpose  bots.Purpose
	Verdict  enforce.Verdict
	Identity identity.Identity
	Requests uint64
}

// Counters returns the people's counter, and all others that are not zero.
func (t *Traffic) Counters() []Counter {
	all := []Counter{{Identity: identity.Unverified, Requests: t.people.Load()}}
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, counts := range t.known {
		for verdict, byIdentity := range counts.by {
			for id, n := range byIdentity {
				if n > 0 {
					all = append(all, Counter{key.name, key.purpose, enforce.Verdict(verdict), identity.Identity(id + 1), n})
				}
			}
		}
	}
	return all
}

// Doubts returns how many requests of browsers have raised each doubt.
func (t *Traffic) Doubts() map[string]uint64 {
	all := map[string]uint64{}
	for doubt := browser.Language; doubt <= browser.TLS; doubt++ {
		all[doubt.String()] = t.doubts[doubt].Load()
	}
	return all
}
