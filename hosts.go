package caddyrobots

import (
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

const (
	refreshAfter = 5 * time.Minute
	firstWait    = 2 * time.Second
	// reloadWait lets a quick site's new file take effect with the reload.
	reloadWait   = 250 * time.Millisecond
	firstRetry   = time.Second
	longestRetry = 30 * time.Second
	longestHost  = 253 + len(".:65535")
)

// answer is what /robots.txt gets.
type answer uint8

const (
	served      answer = iota
	unavailable        // the site has not answered yet
	redirected         // to another host or scheme
	tooLarge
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
	// unseen is set if the site may have a file for its visitors that the fetch cannot get.
	unseen bool
}

// host is one origin's copy of its robots.txt.
type host struct {
	hostKey
	depth int
	start atomic.Pointer[start]
	due   atomic.Int64 // by uptime

	// The table's lock guards these two.
	isNew  bool
	weight int

	mu       sync.Mutex
	fetching chan struct{} // closed when the fetch ends
	patience time.Time     // until when requests may wait for it
	backoff  time.Duration
	failing  time.Time // since when, or zero
}

var processStart = time.Now()

func uptime() int64 { return int64(time.Since(processStart)) }

// siteStart returns the state of the site's own robots.txt, and renews it in
// the background when that is due. wait allows a wait for a first copy.
func (h *Handler) siteStart(r *http.Request, scheme string, outer *visit, now time.Time, wait bool) *start {
	e := h.hostFor(r, scheme, outer)
	if e == nil {
		return &start{policy: h.policies.own().policy, answer: unavailable}
	}
	s := e.start.Load()
	if lacking := s == nil || s.answer == unavailable; lacking || int64(now.Sub(processStart)) >= e.due.Load() {
		if done, patience := e.renew(r, outer); wait && lacking && done != nil {
			select {
			case <-done:
			case <-time.After(patience):
			case <-r.Context().Done():
			}
		}
		if s = e.start.Load(); s == nil {
			s = e.fallback()
		}
	}
	if s.policy.Catalogue() != h.app.catalogue.Load() {
		current := e.withText(*s, s.policy.Start())
		e.start.CompareAndSwap(s, current)
		return current
	}
	return s
}

// hostFor is nil for a host that there is no room for.
func (h *Handler) hostFor(r *http.Request, scheme string, outer *visit) *host {
	name := r.Host
	if main := h.mainHost.Load(); main != nil && main.host == name && main.scheme == scheme {
		return main
	}
	// Caddy routes a host whatever its port, so any but the server's own would be a way to make hosts up.
	if bare, port := identity.CutPort(name); !h.server.listensOn(port) {
		name = bare
	}
	if len(name) > longestHost {
		return nil
	}
	depth := 0
	for ; outer != nil; outer = outer.outer {
		depth++
	}
	return h.app.hosts.get(hostKey{h, origin{scheme, identity.Authority(scheme, name)}}, depth)
}

func (e *host) fileName() string { return e.String() + enforce.RobotsPath }

// withText returns s with the policy for a starting file.
func (e *host) withText(s start, text string) *start {
	var sibling *policy
	if main := e.handler.mainHost.Load().start.Load(); main != nil {
		sibling = main.policy
	}
	s.policy, s.shared = e.handler.policies.withStart(text, e.fileName(), sibling)
	return &s
}

// fallback is the state while the site has not answered since the last reload.
func (e *host) fallback() *start {
	if text, ok := e.handler.app.hosts.lastGood[e.lastGoodKey()]; ok {
		return e.withText(start{}, text)
	}
	return e.withText(start{answer: unavailable}, "")
}

// renew starts a fetch if one is due. It returns the fetch in flight, if any,
// and how long it may still be waited for.
func (e *host) renew(r *http.Request, outer *visit) (done <-chan struct{}, patience time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.fetching == nil && uptime() >= e.due.Load() {
		e.fetching = make(chan struct{})
		// A site that hangs delays bots once, and not at each retry.
		if _, hasCopy := e.handler.app.hosts.lastGood[e.lastGoodKey()]; hasCopy {
			e.patience = time.Now().Add(reloadWait)
		} else if wasSlow := e.backoff > 0 && e.patience.IsZero(); !wasSlow {
			e.patience = time.Now().Add(firstWait)
		}
		fetch := newSubrequest(r, e.handler, outer)
		if s := e.start.Load(); (s == nil || s.answer == unavailable) && e != e.handler.mainHost.Load() {
			fetch.room = e.handler.app.hosts.room
		}
		go fetch.run(e.origin, e.settle)
	}
	return e.fetching, time.Until(e.patience)
}

// isStuck notes the outcome of a fetch, and reports whether there is little hope for the next.
func (e *host) isStuck(err error) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err == nil {
		e.failing = time.Time{}
		return false
	}
	if e.failing.IsZero() {
		e.failing = time.Now()
	}
	return errors.Is(err, errTurnedAway) || errors.Is(err, errEncoded) || time.Since(e.failing) >= longestRetry
}

// settle takes in the outcome of a fetch.
func (e *host) settle(reply siteReply, err error) {
	s := e.start.Load()
	if s == nil && (err != nil || reply.answer == tooLarge) {
		s = e.fallback()
	}
	hasCopy := s != nil && s.answer == served
	keep := err != nil || hasCopy && (reply.answer == tooLarge || reply.answer == served && reply.text == s.policy.Start())
	if !keep {
		s = e.withText(start{answer: reply.answer, status: reply.status, location: reply.location}, reply.text)
	}
	s = new(*s)
	if stuck := e.isStuck(err); err == nil {
		s.unseen = reply.forbidden || s.answer == tooLarge
	} else if stuck && s.answer == unavailable {
		// A lasting 503 would stop Google. A site that is really down says so itself.
		s.unseen = true
	}
	e.handler.fetches.note(e, reply, err)
	e.start.Store(s)
	e.handler.app.hosts.place(e)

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
