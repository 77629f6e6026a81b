package caddyrobots

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/semaphore"
)

const (
	// The tables are bounded by an estimate of their bytes.
	settledBudget  = 16 << 20
	passingBudget  = 4 << 20
	lastGoodBudget = 4 << 20
	entryBytes     = 512
	policyBytes    = 1536
	bytesPerByte   = 6 // of a compiled policy, for each of its file

	// maxFirstFetches caps the fetches in flight for hosts that are new.
	maxFirstFetches = 1024
	firstFetchBytes = 16 << 20
	idleAfter       = 10 * time.Minute
)

// origin is a site as one client sees it.
type origin struct{ scheme, host string }

func (o origin) String() string { return o.scheme + "://" + o.host }

type hostKey struct {
	handler *Handler
	origin
}

// lastGoodKey is a hostKey that outlives a reload.
type lastGoodKey struct {
	server string
	depth  int // how many robots handlers come before
	origin
}

// hostTable holds the hosts of one configuration. On a wildcard site clients
// can make hosts up, so one that has room keeps it for as long as it is in use.
// Those that come when there is none share a small cache.
type hostTable struct {
	mu      sync.RWMutex
	settled map[hostKey]*host // and those whose first fetch is in flight
	weight  int
	pending int
	swept   time.Time
	passing *otter.Cache[hostKey, *host]
	room    *semaphore.Weighted // for the bodies of first fetches

	// lastGood holds the files that the configuration before had. It does not change.
	lastGood map[lastGoodKey]string
}

// newHostTable takes over the files of the running configuration's table, if there is one.
func newHostTable(running *hostTable) *hostTable {
	t := &hostTable{
		settled: map[hostKey]*host{}, lastGood: map[lastGoodKey]string{}, room: semaphore.NewWeighted(firstFetchBytes),
		passing: otter.Must(&otter.Options[hostKey, *host]{
			MaximumWeight: passingBudget, Weigher: func(_ hostKey, e *host) uint32 { return uint32(e.size()) },
		}),
	}
	if running == nil {
		return t
	}
	running.mu.RLock()
	defer running.mu.RUnlock()
	for _, e := range slices.AppendSeq(slices.Collect(maps.Values(running.settled)), running.passing.Values()) {
		if s := e.start.Load(); s != nil && s.answer == served {
			t.lastGood[e.lastGoodKey()] = s.policy.Start()
		}
	}
	// Then those that no one has asked for since the reload before.
	room := lastGoodBudget
	for key, text := range running.lastGood {
		if _, ok := t.lastGood[key]; !ok && room > 0 {
			t.lastGood[key], room = text, room-entryBytes-len(text)
		}
	}
	return t
}

// get returns a host, which the caller must renew. It is nil for a new one while too many are new.
func (t *hostTable) get(key hostKey, depth int) *host {
	t.mu.RLock()
	e := t.settled[key]
	t.mu.RUnlock()
	if e != nil {
		return e
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if e = t.settled[key]; e == nil {
		e, _ = t.passing.GetIfPresent(key)
	}
	// A site's first host is the configuration's doing, and always has room.
	if e == nil && (t.pending < maxFirstFetches || key.handler.mainHost.Load() == nil) {
		key.host = strings.Clone(key.host)
		e = &host{hostKey: key, depth: depth, isNew: true}
		t.settled[key] = e
		t.pending++
		key.handler.mainHost.CompareAndSwap(nil, e)
	}
	return e
}

// place finds room for a host whose fetch has ended.
func (t *hostTable) place(e *host) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e.isNew {
		e.isNew = false
		t.pending--
	}
	if e == e.handler.mainHost.Load() {
		return
	}
	if t.weight+e.size() > settledBudget {
		t.sweep()
	}
	t.remove(e.hostKey)
	if e.weight = e.size(); t.weight+e.weight > settledBudget {
		t.passing.Set(e.hostKey, e)
		return
	}
	t.settled[e.hostKey], t.weight = e, t.weight+e.weight
	t.passing.Invalidate(e.hostKey)
}

func (t *hostTable) remove(key hostKey) {
	if e := t.settled[key]; e != nil {
		t.weight -= e.weight
		delete(t.settled, key)
	}
}

// sweep drops idle hosts, at most once a minute. A request for one that is due
// renews it, so a host that is long overdue has had none.
func (t *hostTable) sweep() {
	if time.Since(t.swept) < time.Minute {
		return
	}
	t.swept = time.Now()
	for key, e := range t.settled {
		if e.weight > 0 && uptime() > e.due.Load()+int64(idleAfter) {
			t.remove(key)
		}
	}
}

// size estimates the bytes that a fetched host keeps alive.
func (e *host) size() int {
	s := e.start.Load()
	policy := policyBytes + bytesPerByte*len(s.policy.File().String())
	if s.shared {
		policy /= 32
	}
	return entryBytes + len(e.host) + len(s.location) + min(policy, passingBudget*3/4)
}

func (e *host) lastGoodKey() lastGoodKey {
	return lastGoodKey{e.handler.server.addresses, e.depth, e.origin}
}
