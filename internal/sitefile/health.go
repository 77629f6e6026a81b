package sitefile

import (
	"errors"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce"
)

// health is how one source's fetches go, for the log and the metrics.
type health struct {
	log *zap.Logger

	mu       sync.Mutex
	checked  time.Time
	failures uint64
	cause    string // of the last fetch's failure
	// warned holds when each warning was last given. Hosts are the clients' choice, so it is not kept for each.
	warned map[string]time.Time
}

func (h *health) read() (checked time.Time, failures uint64, cause string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.checked, h.failures, h.cause
}

// note takes in the outcome of a fetch.
func (h *health) note(origin Origin, a Answer, own *enforce.Policy) {
	h.mu.Lock()
	if a.Err != nil {
		h.failures, h.cause = h.failures+1, a.Err.Error()
	} else {
		h.checked, h.cause = time.Now(), ""
	}
	h.mu.Unlock()
	switch {
	case a.Kind == Failure:
		h.warn(origin, "the site's robots.txt is unavailable: enforcing the last good copy or, with none, the Caddyfile's rules alone", zap.Error(a.Err))
	case errors.Is(a.Err, errEncoded):
		h.warn(origin, "the site's robots.txt cannot be unpacked: it is served as it comes, and the Caddyfile's rules alone are enforced", zap.Error(a.Err))
	case a.Kind == Unreadable:
		h.warn(origin, "the site's robots.txt is too large: it is served as it comes, and the Caddyfile's rules alone are enforced", zap.Error(a.Err))
	case a.Status == http.StatusForbidden:
		h.warn(origin, "the site answers 403 for its robots.txt: if it has one for other addresses, that is served and added to, but not enforced")
	case a.Kind == Redirect && own.File().String() != "":
		h.warn(origin, "the site redirects /robots.txt to another host, so the Caddyfile's rules are enforced but not published",
			zap.String("location", a.Location))
	}
}

// warn gives each warning at most once a day.
func (h *health) warn(origin Origin, message string, fields ...zap.Field) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.warned[message]) < 24*time.Hour {
		return
	}
	if h.warned == nil {
		h.warned = map[string]time.Time{}
	}
	h.warned[message] = time.Now()
	h.log.Warn(message, append(fields, zap.String("url", origin.fileURL()), zap.String("asked_from", anonymousAddress))...)
}
