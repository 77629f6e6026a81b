package sitefile

import (
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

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
	idleAfter   = 10 * time.Minute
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
	bytes   int
	swept   time.Time

	room *semaphore.Weighted // for fetches
	// inherited holds the last good copies of the configuration before, without their policies. It does not change.
	inherited map[serverKey]Copy
}

// NewTable takes over the files of the running configuration's table, if there is one.
func NewTable(running *Table) *Table {
	t := &Table{hosts: map[key]*host{}, users: map[*enforce.Policy]int{}, room: semaphore.NewWeighted(fetchBudget), inherited: map[serverKey]Copy{}}
	if running == nil {
		return t
	}
	running.mu.RLock()
	defer running.mu.RUnlock()
	for _, h := range running.hosts {
		c, at := h.copy.Load(), serverKey{h.source.server, h.Origin}
		// Of nested handlers, the innermost has the site's file with the least added to it.
		if other, seen := t.inherited[at]; c.isGood() && (!seen || len(c.Text) < len(other.Text)) {
			t.inherited[at] = Copy{Answer: c.Answer}
		}
	}
	// Then those that no one has asked for since the reload before.
	room := inheritedBudget
	for at, c := range running.inherited {
		if _, seen := t.inherited[at]; !seen && room > 0 {
			t.inherited[at], room = c, room-hostBytes-len(c.Text)
		}
	}
	return t
}

// host returns an origin's entry, and adds one if there is none.
func (t *Table) host(s *Source, origin Origin) *host {
	t.mu.RLock()
	h := t.hosts[key{s, origin}]
	t.mu.RUnlock()
	if h != nil {
		return h
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if h := t.hosts[key{s, origin}]; h != nil {
		return h
	}
	// A site's first host is the configuration's doing, and always has room.
	h = &host{key: key{s, Origin{strings.Clone(origin.Scheme), strings.Clone(origin.Host)}}, pinned: !s.hasHost}
	s.hasHost = true
	c := t.inherited[serverKey{s.server, origin}]
	c.Policy = s.compiler.Own()
	h.copy.Store(&c)
	t.hosts[h.key] = h
	t.account(h, c.Policy)
	return h
}

// charge counts a host's new policy against the budget.
func (t *Table) charge(h *host, policy *enforce.Policy) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hosts[h.key] == h {
		t.account(h, policy)
	}
}

func (t *Table) account(h *host, policy *enforce.Policy) {
	if h.pinned || h.charged == policy {
		return
	}
	t.release(h)
	h.charged = policy
	t.users[policy]++
	t.bytes += hostBytes
	if t.users[policy] == 1 {
		t.bytes += sizeOf(policy)
	}
	if t.bytes > settledBudget {
		t.sweep()
	}
	if t.bytes > settledBudget && !h.isPassing {
		h.isPassing, t.passing = true, append(t.passing, h)
	}
	for t.bytes > settledBudget+passingBudget && len(t.passing) > 1 {
		t.remove(t.passing[0])
		t.passing = slices.Delete(t.passing, 0, 1)
	}
}

func (t *Table) release(h *host) {
	if h.charged == nil {
		return
	}
	t.users[h.charged]--
	t.bytes -= hostBytes
	if t.users[h.charged] == 0 {
		t.bytes -= sizeOf(h.charged)
		delete(t.users, h.charged)
	}
	h.charged = nil
}

func (t *Table) remove(h *host) {
	t.release(h)
	delete(t.hosts, h.key)
}

// sweep drops idle hosts, at most once a minute. A request for one that is due
// renews it, so a host that is long overdue has had none.
func (t *Table) sweep() {
	if time.Since(t.swept) < time.Minute {
		return
	}
	t.swept = time.Now()
	for _, h := range t.hosts {
		if due := h.copy.Load().due; !h.pinned && !due.IsZero() && time.Since(due) > idleAfter {
			t.remove(h)
		}
	}
	t.passing = slices.DeleteFunc(t.passing, func(h *host) bool { return t.hosts[h.key] != h })
}

func sizeOf(policy *enforce.Policy) int {
	return min(policyBytes+bytesPerByte*len(policy.File().String()), passingBudget*3/4)
}
