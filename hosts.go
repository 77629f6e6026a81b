package caddyrobots

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

const (
	refreshAfter = 5 * time.Minute
	firstWait    = 2 * time.Second
	firstRetry   = time.Second
	longestRetry = 30 * time.Second

	// maxFirstFetches caps the fetches in flight for hosts that are new, which clients can make up.
	maxFirstFetches = 1024
	longestHost     = len("a.:65535") + 253

	// The tables are bounded by an estimate of their bytes. They keep the hosts
	// that are asked for most, so a flood of made-up ones evicts itself.
	hostsBudget    = 24 << 20
	lastGoodBudget = 8 << 20
	entryBytes     = 640
	bytesPerByte   = 10 // of a compiled policy, for each of its file
)

// answer is what /robots.txt gets.
type answer uint8

const (
	served      answer = iota
	unavailable        // the site has not answered yet
	redirected         // to another host or scheme
	tooLarge           // the site answers for itself
)

// start is the state of a starting file.
type start struct {
	// policy is that of the configuration alone, unless the answer is served.
	policy *policy
	answer answer
	// status and location are those of a redirect.
	status   int
	location string
	shared   bool // another host has the same policy
}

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

// host is one origin's copy of its robots.txt.
type host struct {
	hostKey
	start atomic.Pointer[start]
	due   atomic.Int64 // by uptime

	mu       sync.Mutex
	fetching chan struct{} // closed when the fetch ends
	patience time.Time     // until when requests may wait for it
	backoff  time.Duration
}

var processStart = time.Now()

func uptime() int64 { return int64(time.Since(processStart)) }

func newHostTable() *otter.Cache[hostKey, *host] {
	return otter.Must(&otter.Options[hostKey, *host]{
		MaximumWeight: hostsBudget,
		Weigher: func(key hostKey, h *host) uint32 {
			size := 0
			if s := h.start.Load(); s != nil {
				if size = bytesPerByte * len(s.policy.File().String()); s.shared {
					size /= 32
				}
			}
			return uint32(entryBytes + len(key.host) + min(size, hostsBudget/4))
		},
	})
}

func newLastGoodTable() *otter.Cache[lastGoodKey, string] {
	return otter.Must(&otter.Options[lastGoodKey, string]{
		MaximumWeight: lastGoodBudget,
		Weigher: func(key lastGoodKey, text string) uint32 {
			return uint32(entryBytes/2 + len(key.host) + min(len(text), lastGoodBudget/4))
		},
	})
}

// siteStart returns the state of the site's own robots.txt, and renews it in
// the background when that is due. wait allows a wait for a first copy.
func (h *Handler) siteStart(r *http.Request, scheme string, outer *visit, now time.Time, wait bool) *start {
	entry := h.mainHost.Load()
	if entry == nil || entry.host != r.Host || entry.scheme != scheme {
		if len(r.Host) > longestHost {
			return &start{policy: h.policies.own.Load().policy, answer: unavailable}
		}
		entry = h.hostFor(origin{scheme, identity.Authority(scheme, r.Host)})
	}
	s := entry.start.Load()
	if s == nil || s.answer == unavailable || int64(now.Sub(processStart)) >= entry.due.Load() {
		done, patience := entry.renew(r, outer)
		if wait && done != nil && (s == nil || s.answer == unavailable) {
			select {
			case <-done:
			case <-time.After(patience):
			case <-r.Context().Done():
			}
		}
		if s = entry.start.Load(); s == nil {
			s = entry.fallback(outer)
		}
	}
	if s.policy.Catalogue() != h.app.catalogue.Load() {
		current := *s
		current.policy, current.shared = h.policies.withStart(s.policy.Start(), entry.fileName())
		entry.start.CompareAndSwap(s, &current)
		return &current
	}
	return s
}

func (h *Handler) hostFor(o origin) *host {
	if main := h.mainHost.Load(); main != nil && main.origin == o {
		return main
	}
	if entry, ok := h.app.hosts.GetIfPresent(hostKey{h, o}); ok {
		return entry
	}
	key := hostKey{h, origin{o.scheme, strings.Clone(o.host)}}
	entry, _ := h.app.hosts.SetIfAbsent(key, &host{hostKey: key})
	h.mainHost.CompareAndSwap(nil, entry)
	return entry
}

func (e *host) fileName() string { return e.String() + enforce.RobotsPath }

func (e *host) lastGoodKey(outer *visit) lastGoodKey {
	key := lastGoodKey{server: e.handler.server.addresses, origin: e.origin}
	for ; outer != nil; outer = outer.outer {
		key.depth++
	}
	return key
}

// fallback is the state while the site has not answered since the last reload.
func (e *host) fallback(outer *visit) *start {
	h := e.handler
	s := &start{policy: h.policies.own.Load().policy, answer: unavailable, shared: true}
	if text, ok := h.app.lastGood.GetIfPresent(e.lastGoodKey(outer)); ok {
		s.answer = served
		s.policy, s.shared = h.policies.withStart(text, e.fileName())
	}
	return s
}

// renew starts a fetch if one is due. It returns the fetch in flight, if any,
// and how long it may still be waited for.
func (e *host) renew(r *http.Request, outer *visit) (done <-chan struct{}, patience time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.fetching != nil || uptime() < e.due.Load() {
		return e.fetching, time.Until(e.patience)
	}
	app, isFirst := e.handler.app, e.start.Load() == nil
	if isFirst && !app.firstFetches.TryAcquire(1) {
		return nil, 0
	}
	e.fetching = make(chan struct{})
	// A site that hangs delays bots once, and not at each retry.
	if wasSlow := e.backoff > 0 && e.patience.IsZero(); !wasSlow {
		e.patience = time.Now().Add(firstWait)
	}
	fetch := newSubrequest(r, e.handler, outer)
	go func() {
		if isFirst {
			defer app.firstFetches.Release(1)
		}
		reply, err := fetch.robots(e.origin)
		e.settle(reply, err, outer)
	}()
	return e.fetching, time.Until(e.patience)
}

// settle takes in the outcome of a fetch.
func (e *host) settle(reply siteReply, err error, outer *visit) {
	h := e.handler
	s := e.start.Load()
	switch {
	case err != nil && s == nil:
		s = e.fallback(outer)
	case err != nil, reply.answer == tooLarge && s != nil && s.answer == served:
	case s != nil && s.answer == served && reply.answer == served && s.policy.Start() == reply.text:
	default:
		s = &start{answer: reply.answer, status: reply.status, location: reply.location}
		s.policy, s.shared = h.policies.withStart(reply.text, e.fileName())
	}
	if err == nil && reply.answer == served {
		h.app.lastGood.Set(e.lastGoodKey(outer), s.policy.Start())
	}
	h.fetches.note(e, reply, err)
	e.start.Store(s)
	// Its weight has changed. A host that was evicted meanwhile stays out.
	h.app.hosts.ComputeIfPresent(e.hostKey, func(current *host) (*host, otter.ComputeOp) { return current, otter.WriteOp })

	e.mu.Lock()
	defer e.mu.Unlock()
	pause := refreshAfter
	if err == nil {
		e.backoff = 0
	} else {
		e.backoff = min(max(2*e.backoff, firstRetry), longestRetry)
		pause = e.backoff
	}
	if time.Now().After(e.patience) {
		e.patience = time.Time{}
	}
	e.due.Store(uptime() + int64(pause))
	close(e.fetching)
	e.fetching = nil
}
