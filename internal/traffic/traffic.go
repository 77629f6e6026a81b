// Package traffic counts requests by site, bot and verdict, in bounded memory, for
// the metrics, the console and replay. It keeps no query's value, and no person's address or URL.
//
// [Traffic.Record] adds a request to its hour's open table. That is settled, once a minute
// or for a report, into two packed buckets: the hour's and the day's. A [Keeper] stores those.
package traffic

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/robots"
)

// These names stand for many clients.
const (
	// Other is the bots whose names are the clients' own choice.
	Other = "other"
	// Browsers is those that were challenged or banned, and Doubted those that raised a doubt and went on.
	Browsers = "browsers"
	Doubted  = "browsers in doubt"
)

const (
	hour = int64(time.Hour / time.Second)
	day  = 24 * hour

	// An open table holds at most so many of the bots that no list knows, and so many bytes of details.
	mostUnlisted    = 2048
	mostDetailBytes = 4 << 20
	// mostOpenBytes is what all open tables may take before they count as full.
	mostOpenBytes = 2 * mostDetailBytes
)

// Traffic is safe for concurrent use.
type Traffic struct {
	mu       sync.Mutex
	open     map[int64]*table // by their start, in Unix seconds
	lifetime map[who]*lifetime
	people   map[string]*atomic.Uint64 // by site: those that have come since the last tick
	ticked   time.Time

	// settling guards the rest. A request never waits for it.
	settling sync.Mutex
	buckets  map[span]*bucket
	keepDays int64
}

// New returns a count that keeps so many days.
func New(keepDays int) *Traffic {
	return &Traffic{
		open: map[int64]*table{}, lifetime: map[who]*lifetime{}, people: map[string]*atomic.Uint64{},
		buckets: map[span]*bucket{}, keepDays: int64(keepDays),
	}
}

// who is a kind of client at one site. A person who was simply allowed has no name.
type who struct {
	site, name string
	purpose    bots.Purpose
	unlisted   bool // the name is the client's own choice
}

// listed returns who this is, where only names that the operator knows may stand.
func (w who) listed() who {
	if w.unlisted {
		w.name, w.unlisted = Other, false
	}
	return w
}

// Hit is a decided request.
type Hit struct {
	enforce.Decision
	// Site is the site's host as the configuration has it.
	Site string
	// Label is the bot's name if the catalogue or the configuration has it.
	Label  string
	Target robots.Target
	Time   time.Time
	Bytes  uint64
	// IsPrivate is set for a request with credentials, whose URL is its owner's business.
	IsPrivate bool
	// InApp is how long the rest of the site took.
	InApp time.Duration
}

// IsPlainPerson reports whether there is nothing to record of a decision but that someone came.
func IsPlainPerson(d *enforce.Decision) bool {
	return d.Client.Purpose == bots.Human && d.Verdict == enforce.Allowed && d.Doubt == browser.NoDoubt && d.Reason.Kind != enforce.ByPass
}

func (h *Hit) who() who {
	w := who{site: h.Site, name: h.Label, purpose: h.Client.Purpose}
	switch {
	case w.purpose != bots.Human && h.Label == "":
		w.name, w.unlisted = h.Client.Name, true
	case w.purpose != bots.Human:
	case h.Verdict != enforce.Allowed:
		w.name = Browsers
	case h.Doubt != browser.NoDoubt && h.Pass != enforce.ButtonPass:
		w.name = Doubted
	}
	return w
}

// People returns the counter for a site's plain people. They are most requests, and so take no lock.
func (t *Traffic) People(site string) *atomic.Uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.people[site] == nil {
		t.people[site] = new(atomic.Uint64)
	}
	return t.people[site]
}

// Record counts a request.
func (t *Traffic) Record(h *Hit) {
	w, n := h.who(), tallyOf(h)
	t.mu.Lock()
	defer t.mu.Unlock()
	open := t.tableAt(h.Time)
	c := t.cellOf(open, w)
	c.add(&n)
	c.lifetime.add(h, &n)

	var room [256]byte
	if h.Doubt != browser.NoDoubt {
		open.note(c, doubts, append(room[:0], h.Doubt.String()...), &n)
	}
	switch {
	case h.Reason.Kind == enforce.ByChallenge, h.Reason.Kind == enforce.ByPass:
		open.note(c, checks, appendReason(room[:0], h.Reason), &n)
	case h.Verdict != enforce.Allowed:
		open.note(c, rules, appendReason(room[:0], h.Reason), &n)
	}
	if h.Verdict != enforce.Allowed {
		open.note(c, actions, append(room[:0], h.Action.String()...), &n)
	}
	if h.IsPrivate {
		return
	}
	if w.purpose != bots.Human {
		open.note(c, paths, appendPath(room[:0], h.Target), &n)
	}
	if w.name != "" && !h.Action.Refuses() && !enforce.IsAlwaysOpen(h.Target) {
		open.note(c, shapes, appendShape(room[:0], h.Target), &n)
	}
}

func appendReason(out []byte, r enforce.Reason) []byte {
	out = append(out, r.Kind...)
	if r.Pattern != "" {
		out = append(append(out, ": "...), r.Pattern...)
	}
	return out
}

func (t *Traffic) tableAt(at time.Time) *table {
	start := floor(at.Unix(), hour)
	if t.open[start] == nil {
		t.open[start] = &table{cells: map[who]*cell{}}
	}
	return t.open[start]
}

func floor(seconds, step int64) int64 { return seconds - (seconds%step+step)%step }

func (t *Traffic) cellOf(open *table, w who) *cell {
	if c := open.cells[w]; c != nil {
		return c
	}
	if w.unlisted && open.unlisted == mostUnlisted {
		return t.cellOf(open, w.listed())
	}
	if w.unlisted {
		open.unlisted++
	}
	w.site, w.name = strings.Clone(w.site), strings.Clone(w.name)
	if t.lifetime[w.listed()] == nil {
		t.lifetime[w.listed()] = new(lifetime)
	}
	open.cells[w] = &cell{lifetime: t.lifetime[w.listed()]}
	return open.cells[w]
}

// Tick notes that requests have been counted up to now, and settles them.
func (t *Traffic) Tick(now time.Time) {
	t.mu.Lock()
	since := t.ticked
	// A longer gap, or a step back, is the clock's doing.
	if gap := now.Sub(since); gap < 0 || gap > 5*time.Minute {
		since = now
	}
	t.ticked = now
	open := t.tableAt(since)
	open.counted += now.Sub(since)
	t.tableAt(now)
	t.takePeople(open)
	t.mu.Unlock()
	t.Settle()
}

func (t *Traffic) takePeople(open *table) {
	for site, counter := range t.people {
		if n := counter.Swap(0); n > 0 {
			c := t.cellOf(open, who{site: site})
			c.tally[enforce.Allowed] += n
			c.lifetime.requests[enforce.Allowed][identity.Unverified] += n
		}
	}
}

// IsFull reports whether the open tables are worth settling. Where no clock ticks, that bounds them.
func (t *Traffic) IsFull() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	bytes := 0
	for _, open := range t.open {
		bytes += open.detailBytes + cellBytes*len(open.cells)
	}
	return bytes > mostOpenBytes
}

// Settle moves the open tables into the buckets.
func (t *Traffic) Settle() {
	t.settling.Lock()
	defer t.settling.Unlock()
	t.mu.Lock()
	open := t.open
	t.open = map[int64]*table{}
	t.mu.Unlock()

	rows, counted := map[span][]row{}, map[span]time.Duration{}
	for start, table := range open {
		ofDay := span{floor(start, day), day}
		top := bounded(table.rows(), ofDay.halves())
		for _, s := range []span{{start, hour}, ofDay} {
			rows[s], counted[s] = append(rows[s], top...), counted[s]+table.counted
		}
	}
	for s := range rows {
		t.buckets[s] = t.buckets[s].with(s, counted[s], rows[s])
	}
	t.keepNewest(hour, 25)
	t.keepNewest(day, int(t.keepDays))
}

// keepNewest goes by number and not by age, so that a clock that jumps ahead costs one bucket and not all.
func (t *Traffic) keepNewest(seconds int64, most int) {
	var starts []int64
	for s := range t.buckets {
		if s.seconds == seconds {
			starts = append(starts, s.start)
		}
	}
	slices.Sort(starts)
	for _, start := range starts[:max(len(starts)-most, 0)] {
		delete(t.buckets, span{start, seconds})
	}
}
