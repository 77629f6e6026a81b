package caddyrobots

import (
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/robots"
)

// fetchHealth is how one handler's fetches go, for its log and its metrics.
type fetchHealth struct {
	checked  atomic.Int64 // in Unix nanoseconds
	failures atomic.Uint64
	// Hosts are the clients' choice, so each warning is given at most once in a while.
	warnedFailure                          atomic.Int64
	warnRedirect, warnLarge, warnForbidden sync.Once
}

func (f *fetchHealth) note(e *host, reply siteReply, err error) {
	h, now := e.handler, time.Now().UnixNano()
	logger := h.app.logger.WithLazy(zap.String("url", e.fileName()), zap.String("asked_from", anonymousAddress))
	switch {
	case err != nil:
		f.failures.Add(1)
		if last := f.warnedFailure.Load(); now-last > int64(time.Hour) && f.warnedFailure.CompareAndSwap(last, now) {
			logger.Warn("the site's robots.txt is unavailable: keeping the last good copy or, with none, answering 503 and, if this lasts, "+
				"leaving /robots.txt to the site", zap.Error(err))
		}
		return
	case reply.answer == tooLarge:
		f.failures.Add(1)
		f.warnLarge.Do(func() {
			logger.Error("the site's robots.txt is not read: keeping the last good copy or, with none, enforcing the Caddyfile's rules alone",
				zap.Error(robots.ErrTooLarge))
		})
		return
	case reply.forbidden:
		f.warnForbidden.Do(func() {
			logger.Warn("the site answers 403 for its robots.txt: if it has one for other addresses, that is passed on, but neither enforced nor added to")
		})
	case reply.answer == redirected && h.policies.own().policy.File().String() != "":
		f.warnRedirect.Do(func() {
			logger.Warn("the site redirects /robots.txt to another host or scheme, so the Caddyfile's rules are enforced but not published",
				zap.String("location", reply.location))
		})
	}
	f.checked.Store(now)
}
