package caddyrobots

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"golang.org/x/sync/semaphore"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/enforce/refresh"
	"github.com/caddyrobots/caddy-robots/robots"
)

const (
	// anonymousAddress is from a range that is kept for documentation (RFC 5737).
	anonymousAddress = "192.0.2.1"
	anonymousClient  = anonymousAddress + ":1"
	fetchTimeout     = 10 * time.Second
	maxRedirects     = 5
)

// subrequest asks the site for its own robots.txt.
//
// It enters the server from the top, as a new request in its own goroutine. So
// root, map and vars are worked out afresh for an anonymous client, and nothing
// of the visitor who set it off can shape a file that everyone gets.
type subrequest struct {
	server    *caddyhttp.Server
	localAddr any
	// handlers are the one that asks and those before it. Any later one answers as usual.
	handlers []*Handler
	// room limits the bytes that all first fetches hold at once. It is nil for any other fetch.
	room *semaphore.Weighted
	held atomic.Int64
	// err is what the rest of the site returned, which handle_errors must not dress up as a page.
	err error
}

type subrequestKey struct{}

func newSubrequest(r *http.Request, h *Handler, outer *visit) *subrequest {
	s := &subrequest{localAddr: r.Context().Value(http.LocalAddrContextKey), handlers: []*Handler{h}}
	s.server, _ = r.Context().Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	for ; outer != nil; outer = outer.outer {
		s.handlers = append(s.handlers, outer.handler)
	}
	if parent := subrequestOf(r); parent != nil {
		s.handlers = append(s.handlers, parent.handlers...)
	}
	return s
}

// subrequestOf is nil for a client's request.
func subrequestOf(r *http.Request) *subrequest {
	if r.RemoteAddr != anonymousClient {
		return nil
	}
	s, _ := r.Context().Value(subrequestKey{}).(*subrequest)
	return s
}

func (s *subrequest) passesThrough(h *Handler) bool { return slices.Contains(s.handlers, h) }

func (s *subrequest) serve(w http.ResponseWriter, r *request, next caddyhttp.Handler) {
	r.vars()[caddyhttp.LogSkipVar] = true
	// To the site's own rules against bots, the fetch is a person.
	r.replacer().Map(personPlaceholders)
	if err := next.ServeHTTP(w, r.Request); err != nil {
		s.err = err
	}
}

// siteReply is a definite answer of the site.
type siteReply struct {
	answer   answer
	text     string
	status   int
	location string
	// forbidden is set for a 403, which may be meant for the fetch's address alone.
	forbidden bool
}

// running counts fetches until they return. Some transports outlast their context, as FastCGI's does.
var running = semaphore.NewWeighted(2 * maxFirstFetches)

// run fetches an origin's robots.txt, and calls settle once, at the latest when
// time is up. An error means no definite answer.
func (s *subrequest) run(o origin, settle func(siteReply, error)) {
	if !running.TryAcquire(1) {
		settle(siteReply{}, errBusy)
		return
	}
	defer running.Release(1)
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	inTime := context.AfterFunc(ctx, func() { settle(siteReply{}, ctx.Err()) })
	if reply, err := s.robots(ctx, o); inTime() {
		settle(reply, err)
	}
	if s.room != nil {
		s.room.Release(s.held.Load())
	}
}

var (
	errBusy       = errors.New("too many fetches are in flight")
	errTurnedAway = errors.New("the site aborted the request")
)

// admit reports whether the fetch may hold n more bytes.
func (s *subrequest) admit(n int) bool {
	if s.room != nil && !s.room.TryAcquire(int64(n)) {
		return false
	}
	s.held.Add(int64(n))
	return true
}

func (s *subrequest) robots(ctx context.Context, o origin) (siteReply, error) {
	ctx = context.WithValue(context.WithValue(ctx, subrequestKey{}, s), http.LocalAddrContextKey, s.localAddr)
	u := &url.URL{Scheme: o.scheme, Host: o.host, Path: enforce.RobotsPath}
	for range maxRedirects + 1 {
		w, err := s.get(ctx, u)
		location := w.header.Get("Location")
		switch {
		case errors.Is(w.err, robots.ErrTooLarge):
			return siteReply{answer: tooLarge}, nil
		case w.err != nil, err != nil:
			return siteReply{}, cmp.Or(w.err, err)
		case w.status >= 500, w.status == http.StatusTooManyRequests:
			return siteReply{}, fmt.Errorf("status %d", w.status)
		case w.status/100 == 2:
			return w.reply()
		case w.status/100 != 3 || location == "":
			return siteReply{forbidden: w.status == http.StatusForbidden}, nil
		}
		if u, err = u.Parse(location); err != nil {
			return siteReply{}, err
		}
		if u.Scheme != o.scheme || identity.Authority(u.Scheme, u.Host) != o.host {
			return siteReply{answer: redirected, status: w.status, location: u.String()}, nil
		}
	}
	// Crawlers take more redirects than that for a missing file.
	return siteReply{}, nil
}

func (s *subrequest) get(ctx context.Context, u *url.URL) (w *recorder, err error) {
	w = &recorder{header: http.Header{}, admit: s.admit}
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, "/", http.NoBody)
	if err != nil {
		return w, err
	}
	r.URL = &url.URL{Path: cmp.Or(u.Path, "/"), RawPath: u.RawPath, RawQuery: u.RawQuery}
	r.Host, r.RemoteAddr, r.RequestURI = identity.Authority(u.Scheme, u.Host), anonymousClient, u.RequestURI()
	r.Header = http.Header{"User-Agent": {refresh.UserAgent}, "Accept": {"*/*"}, "Accept-Encoding": {"identity"}, "X-Forwarded-Proto": {u.Scheme}}
	if u.Scheme == "https" {
		r.TLS = &tls.ConnectionState{Version: tls.VersionTLS13, HandshakeComplete: true, ServerName: u.Hostname()}
	}
	// reverse_proxy and abort panic to break a response off. Here that would end the process.
	defer func() {
		if cause := recover(); cause == any(http.ErrAbortHandler) && w.status == 0 {
			err = errTurnedAway
		} else if cause != nil {
			err = fmt.Errorf("the response broke off: %v", cause)
		}
	}()
	s.server.ServeHTTP(w, r)
	if handlerErr, ok := errors.AsType[caddyhttp.HandlerError](s.err); ok && handlerErr.StatusCode/100 == 4 {
		w.status, s.err = handlerErr.StatusCode, nil
	}
	w.status = cmp.Or(w.status, http.StatusOK)
	return w, cmp.Or(ctx.Err(), s.err)
}
