package sitefile

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/caddyrobots/caddy-robots/enforce"
)

const (
	// A copy is renewed in the background from renewAfter on. From overdueAfter on, bots wait for that.
	renewAfter   = 4 * time.Minute
	overdueAfter = 5 * time.Minute
	longestWait  = 2 * time.Second
	// reloadWait lets a quick site's new file take effect with the reload.
	reloadWait     = 250 * time.Millisecond
	quickToCompile = 100 << 10 // bytes of a file that reloadWait is enough for
	firstRetry     = time.Second
	longestRetry   = 30 * time.Second
	// A host is fetched fetchesAtOnce times, and then once a second, whatever its visitors are answered.
	fetchesAtOnce = 10
)

// Copy is what the anonymous fetch has found at one origin. It is immutable.
type Copy struct {
	// Answer is the last good one. Its kind is Failure while there has been none.
	Answer
	// Policy has the Caddyfile's rules alone, unless the answer is a file.
	Policy *enforce.Policy

	fetched, due time.Time
}

func (c *Copy) isGood() bool { return c.Kind == File || c.Kind == NoFile }

// Note says why, if the site may have a file that is not in the policy.
func (c *Copy) Note(origin Origin) string {
	why := map[Kind]string{Failure: "is unavailable", Redirect: "redirects to " + c.Location, Unreadable: "cannot be read"}[c.Kind]
	if why == "" {
		return ""
	}
	return fmt.Sprintf("%s %s, so these are the Caddyfile's rules alone", origin.fileURL(), why)
}

// host renews one origin's copy.
type host struct {
	key
	copy atomic.Pointer[Copy]
	// contradicted is set when a visitor's answer has differed from the copy.
	contradicted atomic.Bool
	// others holds the crawlers' answers that differ from the copy for good.
	others atomic.Pointer[[]crawlerAnswer]

	// The table's lock guards these.
	pinned, isPassing bool
	charged           []*enforce.Policy // that the table has counted for this host

	mu       sync.Mutex
	fetches  *rate.Limiter
	started  time.Time     // the last fetch, or else the entry
	fetching chan struct{} // closed when the fetch ends
	patience time.Time     // until when requests may wait for it
	wasSlow  bool          // the last fetch outlasted that, and failed
	backoff  time.Duration
}

// isCompiled reports whether a copy's policy has its file and today's catalogue. After a reload it has not.
func (h *host) isCompiled(c *Copy) bool {
	return len(c.Policy.Start()) == len(c.Text) && c.Policy.Catalogue() == h.source.compiler.Own().Catalogue()
}

func (h *host) isOverdue(c *Copy) bool {
	return time.Since(c.fetched) >= overdueAfter || h.contradicted.Load()
}

func (h *host) isDue(c *Copy) bool {
	return time.Until(c.due) <= 0 || h.contradicted.Load() || !h.isCompiled(c)
}

// refresh starts a fetch if one is due. With wait, it waits for that unless the copy is fit to refuse requests.
func (h *host) refresh(ctx context.Context, site http.Handler, wait bool) {
	c := h.copy.Load()
	if !h.isDue(c) {
		return
	}
	wait = wait && (h.isOverdue(c) || c.due.IsZero() || !h.isCompiled(c))
	done, patience := h.start(site)
	if wait && done != nil {
		select {
		case <-done:
		case <-time.After(patience):
		case <-ctx.Done():
		}
	}
}

// start returns the fetch in flight, or nil, and how long that may still be waited for.
func (h *host) start(site http.Handler) (done <-chan struct{}, patience time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if c := h.copy.Load(); h.fetching == nil && h.isDue(c) && h.fetches.Allow() {
		h.fetching, h.started = make(chan struct{}), time.Now()
		switch {
		case h.wasSlow: // A site that hangs delays bots once, and not at each retry.
		case h.isOverdue(c), !h.isCompiled(c) && len(c.Text) > quickToCompile:
			h.patience = h.started.Add(longestWait)
		default:
			h.patience = h.started.Add(reloadWait)
		}
		h.contradicted.Store(false)
		go h.fetch(site)
	}
	return h.fetching, time.Until(h.patience)
}

// fetch is the only writer of the copy.
func (h *host) fetch(site http.Handler) {
	source, c := h.source, *h.copy.Load()
	// The last good copy serves while the site is asked.
	c.Policy = source.compiler.With(c.Text, h.fileURL())
	h.copy.Store(new(c))
	h.recompileOthers()

	a := source.table.fetch(site, h.Origin)
	source.health.note(h.Origin, a, source.compiler.Own())
	if a.Kind != Failure {
		c.Answer, c.Policy, c.fetched = a, source.compiler.With(a.Text, h.fileURL()), time.Now()
		c.Text = c.Policy.Start() // which hosts with the same file share
	}
	h.finish(c, a.Kind == Failure)
}

func (h *host) finish(c Copy, failed bool) {
	h.source.table.charge(h, c.Policy)
	h.mu.Lock()
	defer h.mu.Unlock()
	pause := renewAfter
	if failed {
		h.backoff = min(max(2*h.backoff, firstRetry), longestRetry)
		pause = h.backoff
	} else {
		h.backoff = 0
	}
	h.wasSlow, c.due = failed && time.Until(h.patience) < 0, time.Now().Add(pause)
	h.copy.Store(&c)
	close(h.fetching)
	h.fetching = nil
}

// isIdle reports whether no request has needed the host for long. One that did would have renewed it.
func (h *host) isIdle() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return time.Since(h.started) > idleAfter
}
