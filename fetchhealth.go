package caddyrobots

import (
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

// fetchHealth is how one handler's fetches go, for its log and its metrics.
type fetchHealth struct {
	checked  atomic.Int64 // in Unix nanoseconds
	failures atomic.Uint64
	// Hosts are the clients' choice, so each warning is given at most once in a while.
	warnedFailure           atomic.Int64
	warnRedirect, warnLarge sync.Once
}

func (f *fetchHealth) note(e *host, reply siteReply, err error) {
	h, now := e.handler, time.Now().UnixNano()
	logger := h.app.logger.WithLazy(zap.String("url", e.fileName()))
	switch {
	case err != nil:
		f.failures.Add(1)
		if last := f.warnedFailure.Load(); now-last > int64(time.Hour) && f.warnedFailure.CompareAndSwap(last, now) {
			logger.Warn("the site's robots.txt is unavailable: keeping the last good copy or, with none, answering 503", zap.Error(err))
		}
		return
	case reply.answer == tooLarge:
		f.failures.Add(1)
		f.warnLarge.Do(func() {
			logger.Error("the site's robots.txt is past the limit of 8 MiB, or of a million wildcards, and is not read: keeping the last good copy or, with none, enforcing the Caddyfile's rules alone")
		})
		return
	case reply.answer == redirected && h.policies.own().policy.File().String() != "":
		f.warnRedirect.Do(func() {
			logger.Warn("the site redirects /robots.txt to another host or scheme, so the Caddyfile's rules are enforced but not published",
				zap.String("location", reply.location))
		})
	}
	f.checked.Store(now)
}
