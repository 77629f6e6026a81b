package sitefile

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/caddyrobots/caddy-robots/enforce"
)

const (
	// The table is bounded by an estimate of its bytes.
	settledBudget   = 16 << 20
	passingBudget   = 4 << 20
	inheritedBudget = 4 << 20
	hostBytes       = 512
	policyBytes     = 1536
	bytesPerByte    = 6 // of a compiled policy, for each of its file

	// fetchBudget bounds the fetches in flight, with their bodies.
	fetchBudget = 64 << 20
	idleAfter   = 15 * time.Minute
)

// key names a host in one configuration, and serverKey in any.
type (
	key struct {
		source *Source
		Origin
	}
	serverKey struct {
		server string
		Origin
	}
)

// Table holds the hosts of one configuration. On a wildcard site clients can make
// hosts up, so one that has found room keeps it for as long as it is in use. Those
// that come when there is none only pass through, and push each other out.
type Table struct {
	mu      sync.RWMutex
	hosts   map[key]*host
	passing []*host                 // the oldest first
	users   map[*enforce.Policy]int // how many hosts share each policy
	bytes   int                     // of all hosts but the pinned
	swept   time.Time

	room *semaphore.Weighted // for fetches
	// inherited holds the last good copies of the configuration before.
	inherited map[serverKey]heritage
}

// heritage is what a host leaves to the next configuration.
type heritage struct {
	Copy
	others []crawlerAnswer
}

func (h *host) heritage() heritage {
	c, others := h.copy.Load(), slices.Clone(h.otherAnswers())
	for i := range others {
		others[i].policy = nil
	}
	return heritage{Copy{Answer: c.Answer, Policy: c.Policy, fetched: c.fetched}, others}
}

// NewTable takes over the files of the running configuration's table, if there is one.
func NewTable(running *Table) *Table {
	t := &Table{hosts: map[key]*host{}, users: map[*enforce.Policy]int{}, room: semaphore.NewWeighted(fetchBudget), inherited: map[serverKey]heritage{}}
	if running == nil {
		return t
	}
	running.mu.RLock()
	defer running.mu.RUnlock()
	for _, h := range running.hosts {
		c, at := h.heritage(), serverKey{h.source.server, h.Origin}
		// Of nested handlers, the innermost has the site's file with the least added to it.
		if other, seen := t.inherited[at]; (c.isGood() || c.others != nil) && (!seen || len(c.Text) < len(other.Text)) {
			t.inherited[at] = c
		}
	}
	// Then those that no one has asked for since the reload before.
	room := inheritedBudget
	for at, c := range running.inherited {
		if _, seen := t.inherited[at]; !seen && room > 0 {
			c.Policy = nil
			t.inherited[at], room = c, room-hostBytes-len(c.Text)
		}
	}
	return t
}

// host returns an origin's entry. If there is none it adds one, or returns nil, as
// admit says. That is told whether the host is known to be no client's invention.
func (t *Table) host(s *Source, origin Origin, admit func(known bool) bool) *host {
	t.mu.RLock()
	h, isFirst := t.hosts[key{s, origin}], !s.hasHost
	if h != nil {
		t.mu.RUnlock()
		return h
	}
	before, inherited := t.inherited[serverKey{s.server, origin}]
	t.mu.RUnlock()
	// What is inherited is there for all to use, and costs no fetch.
	if !inherited && !admit(isFirst) {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if h := t.hosts[key{s, origin}]; h != nil {
		return h
	}
	// A site's first host is the configuration's doing, and always has room.
	h = &host{
		key: key{s, Origin{strings.Clone(origin.Scheme), strings.Clone(origin.Host)}}, pinned: !s.hasHost,
		started: time.Now(), fetches: rate.NewLimiter(1, fetchesAtOnce),
	}
	s.hasHost = true
	if own := s.compiler.Own(); before.Policy == nil || !reflect.DeepEqual(before.Policy.Config(), own.Config()) {
		before.Policy = own
	}
	h.copy.Store(new(before.Copy))
	h.others.Store(new(before.others))
	t.hosts[h.key] = h
	t.account(h, before.Policy)
	return h
}

// Close lets go of the copies. Idle connections may keep an old configuration alive for minutes.
func (t *Table) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hosts, t.users, t.inherited, t.passing, t.bytes = map[key]*host{}, map[*enforce.Policy]int{}, nil, nil, 0
}

// charge counts a host's policies against the budget anew.
func (t *Table) charge(h *host, policy *enforce.Policy) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hosts[h.key] == h {
		t.account(h, policy)
	}
}

func (t *Table) account(h *host, policy *enforce.Policy) {
	if h.pinned {
		return
	}
	before := t.bytes
	t.release(h)
	h.charged = []*enforce.Policy{policy}
	for _, a := range h.otherAnswers() {
		if a.policy != nil {
			h.charged = append(h.charged, a.policy)
		}
	}
	for _, policy := range h.charged {
		t.bytes += t.use(policy, +1)
	}
	if t.bytes <= max(before, settledBudget) {
		return
	}
	t.sweep()
	if t.bytes > settledBudget && !h.isPassing {
		h.isPassing, t.passing = true, append(t.passing, h)
	}
	for t.bytes > settledBudget+passingBudget && len(t.passing) > 1 {
		t.remove(t.passing[0])
		t.passing = slices.Delete(t.passing, 0, 1)
	}
}

func (t *Table) release(h *host) {
	for _, policy := range h.charged {
		t.bytes -= t.use(policy, -1)
	}
	h.charged = nil
}

// use adds a user to a policy, or takes one away, and returns the bytes that this takes or frees.
func (t *Table) use(policy *enforce.Policy, change int) int {
	before := t.users[policy]
	t.users[policy] += change
	if before+change == 0 {
		delete(t.users, policy)
	} else if before != 0 {
		return hostBytes
	}
	return hostBytes + min(policyBytes+bytesPerByte*len(policy.File().String()), passingBudget*3/4)
}

// sweep drops idle hosts, at most once a minute.
func (t *Table) sweep() {
	if time.Since(t.swept) < time.Minute {
		return
	}
	t.swept = time.Now()
	for _, h := range t.hosts {
		if !h.pinned && h.isIdle() {
			t.remove(h)
		}
	}
	t.passing = slices.DeleteFunc(t.passing, func(h *host) bool { return t.hosts[h.key] != h })
}

func (t *Table) remove(h *host) {
	t.release(h)
	delete(t.hosts, h.key)
}
