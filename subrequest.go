package caddyrobots

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/robots"
)

const (
	// anonymousClient is from a range that is kept for documentation (RFC 5737).
	anonymousClient = "192.0.2.1:1"
	fetchTimeout    = 10 * time.Second
	maxRedirects    = 5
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

func (s *subrequest) serve(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) {
	caddyhttp.SetVar(r.Context(), caddyhttp.LogSkipVar, true)
	if err := next.ServeHTTP(w, r); err != nil {
		s.err = err
	}
}

// siteReply is a definite answer of the site.
type siteReply struct {
	answer   answer
	text     string
	status   int
	location string
}

// robots fetches an origin's robots.txt. An error means no definite answer.
func (s *subrequest) robots(o origin) (siteReply, error) {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	ctx = context.WithValue(context.WithValue(ctx, subrequestKey{}, s), http.LocalAddrContextKey, s.localAddr)
	u := &url.URL{Scheme: o.scheme, Host: o.host, Path: enforce.RobotsPath}
	for range maxRedirects + 1 {
		w, err := s.get(ctx, u)
		location := w.header.Get("Location")
		switch {
		case w.overflowed:
			return siteReply{answer: tooLarge}, nil
		case err != nil:
			return siteReply{}, err
		case w.status >= 500, w.status == http.StatusTooManyRequests:
			return siteReply{}, fmt.Errorf("status %d", w.status)
		case w.status/100 == 2:
			return w.reply()
		case w.status/100 != 3 || location == "":
			return siteReply{}, nil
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
	w = &recorder{header: http.Header{}}
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, "/", http.NoBody)
	if err != nil {
		return w, err
	}
	r.URL = &url.URL{Path: cmp.Or(u.Path, "/"), RawPath: u.RawPath, RawQuery: u.RawQuery}
	r.Host, r.RemoteAddr, r.RequestURI = identity.Authority(u.Scheme, u.Host), anonymousClient, u.RequestURI()
	r.Header = http.Header{"User-Agent": {"caddy-robots"}, "Accept": {"*/*"}, "Accept-Encoding": {"identity"}, "X-Forwarded-Proto": {u.Scheme}}
	if u.Scheme == "https" {
		r.TLS = &tls.ConnectionState{Version: tls.VersionTLS13, HandshakeComplete: true, ServerName: u.Hostname()}
	}
	// reverse_proxy and abort panic to break a response off. Here that would end the process.
	defer func() {
		if cause := recover(); cause != nil {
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

// recorder keeps a response, up to the limit of a robots.txt.
type recorder struct {
	header     http.Header
	status     int
	body       bytes.Buffer
	overflowed bool
}

func (w *recorder) Header() http.Header { return w.header }

func (w *recorder) WriteHeader(status int) {
	if w.status == 0 && status >= http.StatusOK {
		w.status = status
	}
}

func (w *recorder) Write(p []byte) (int, error) {
	if w.WriteHeader(http.StatusOK); w.status/100 != 2 {
		return len(p), nil
	}
	if w.overflowed = w.overflowed || w.body.Len()+len(p) > robots.MaxSize; w.overflowed {
		return 0, robots.ErrTooLarge
	}
	return w.body.Write(p)
}

// There is no connection, so these have nothing to do.
func (*recorder) Flush()                           {}
func (*recorder) SetReadDeadline(time.Time) error  { return nil }
func (*recorder) SetWriteDeadline(time.Time) error { return nil }
func (*recorder) EnableFullDuplex() error          { return nil }

func (w *recorder) reply() (siteReply, error) {
	var body io.Reader = &w.body
	// Object stores send what was uploaded, whatever the client accepts.
	switch encoding := w.header.Get("Content-Encoding"); encoding {
	case "gzip":
		var err error
		if body, err = gzip.NewReader(body); err != nil {
			return siteReply{}, err
		}
	case "br", "zstd", "deflate":
		return siteReply{}, fmt.Errorf("the answer is encoded with %s, though none was asked for", encoding)
	}
	text, err := robots.Read(body)
	switch {
	case errors.Is(err, robots.ErrTooLarge):
		return siteReply{answer: tooLarge}, nil
	case err != nil || !robots.IsRobotsTxt(text):
		return siteReply{}, err
	}
	return siteReply{text: text}, nil
}
