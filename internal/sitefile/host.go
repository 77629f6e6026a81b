package sitefile

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
)

const (
	renewAfter = 5 * time.Minute
	firstWait  = 2 * time.Second
	// reloadWait lets a quick site's new file take effect with the reload.
	reloadWait   = 250 * time.Millisecond
	firstRetry   = time.Second
	longestRetry = 30 * time.Second
)

// Copy is what is known of one origin's robots.txt. It is immutable.
type Copy struct {
	// Answer is the last good one. Its kind is Failure while there has been none.
	Answer
	// Policy has the Caddyfile's rules alone, unless the answer is a file.
	Policy *enforce.Policy
	// hidden is set if the site may have a file for its visitors that the fetch cannot get.
	hidden bool
	due    time.Time
}

func (c *Copy) isGood() bool { return c.Kind == File || c.Kind == NoFile }

// Note says why, if the site may have a file that is not in the policy.
func (c *Copy) Note(origin Origin) string {
	why := map[Kind]string{Failure: "is unavailable", Redirect: "redirects to " + c.Location, Unreadable: "is too large"}[c.Kind]
	if why == "" {
		return ""
	}
	return fmt.Sprintf("%s %s, so these are the Caddyfile's rules alone", origin.fileURL(), why)
}

// host renews one origin's copy.
type host struct {
	key
	copy atomic.Pointer[Copy]

	// The table's lock guards these.
	pinned    bool // it always has room
	isPassing bool
	charged   *enforce.Policy // that the table has counted for this host

	mu       sync.Mutex
	fetching chan struct{} // closed when the fetch ends
	patience time.Time     // until when requests may wait for it
	backoff  time.Duration
	failing  time.Time // since when, or zero
}

// isCompiled reports whether a copy's policy has its file and today's catalogue. After a reload it has not.
func (h *host) isCompiled(c *Copy) bool {
	return len(c.Policy.Start()) == len(c.Text) && c.Policy.Catalogue() == h.source.compiler.Own().Catalogue()
}

func (h *host) isDue(c *Copy) bool { return !time.Now().Before(c.due) || !h.isCompiled(c) }

// renew starts a fetch if one is due. It returns the fetch in flight, and how long that may still be waited for.
func (h *host) renew(site http.Handler) (done <-chan struct{}, patience time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if c := h.copy.Load(); h.fetching == nil && h.isDue(c) {
		h.fetching = make(chan struct{})
		// A site that hangs delays bots once, and not at each retry.
		if wasSlow := h.backoff > 0 && h.patience.IsZero(); c.isGood() {
			h.patience = time.Now().Add(reloadWait)
		} else if !wasSlow {
			h.patience = time.Now().Add(firstWait)
		}
		go h.fetch(site)
	}
	if h.fetching == nil {
		return nil, 0
	}
	return h.fetching, time.Until(h.patience)
}

// fetch is the only writer of the copy.
func (h *host) fetch(site http.Handler) {
	c := *h.copy.Load()
	// The last good copy serves while the site is asked.
	c.Policy = h.source.compiler.With(c.Text, h.fileURL())
	h.copy.Store(new(c))

	a := h.source.table.fetch(site, h.Origin)
	h.source.health.note(h.Origin, a, h.source.compiler.Own())
	if a.Kind != Failure && (a.Kind != Unreadable || !c.isGood()) {
		c.Answer, c.Policy = a, h.source.compiler.With(a.Text, h.fileURL())
		c.Text, c.hidden = c.Policy.Start(), a.Status == http.StatusForbidden || a.Kind == Unreadable
	}
	h.source.table.charge(h, c.Policy)
	h.finish(c, a)
}

func (h *host) finish(c Copy, a Answer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now, pause := time.Now(), renewAfter
	if a.Kind == Failure {
		h.backoff, h.failing = min(max(2*h.backoff, firstRetry), longestRetry), cmp.Or(h.failing, now)
		pause = h.backoff
		// A lasting 503 would stop Google. A site that is really down says so itself.
		c.hidden = c.hidden || c.Kind == Failure && (errors.Is(a.Err, errTurnedAway) || now.Sub(h.failing) >= longestRetry)
	} else {
		h.backoff, h.failing = 0, time.Time{}
	}
	if now.After(h.patience) {
		h.patience = time.Time{}
	}
	c.due = now.Add(pause)
	h.copy.Store(&c)
	close(h.fetching)
	h.fetching = nil
}
