package caddyrobots

import (
	"errors"
	"maps"
	"net/http"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/robots"
)

// askSiteFirst lets the site answer /robots.txt. The module does only where the
// site has no file for the visitor either.
func askSiteFirst(w http.ResponseWriter, r *request, next caddyhttp.Handler, s *start) error {
	before, site := w.Header().Clone(), &siteWriter{ResponseWriter: w, hasCopy: s.answer == served}
	err := next.ServeHTTP(site, r.Request)
	if failure, ok := errors.AsType[caddyhttp.HandlerError](err); ok && site.status == 0 {
		site.status = failure.StatusCode
	}
	if !site.holdsBack() {
		return err
	}
	clear(w.Header())
	maps.Copy(w.Header(), before)
	return s.policy.serve(w, r)
}

// siteWriter passes the site's answer on, but for one that the module's file should replace.
type siteWriter struct {
	http.ResponseWriter
	hasCopy bool
	status  int
	dropped int
}

func (w *siteWriter) holdsBack() bool {
	return w.status/100 == 4 && w.status != http.StatusTooManyRequests || w.status >= 400 && w.hasCopy
}

func (w *siteWriter) WriteHeader(status int) {
	if w.status == 0 && status >= http.StatusOK {
		w.status = status
	}
	if !w.holdsBack() {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *siteWriter) Write(p []byte) (int, error) {
	if w.status == 0 {
		w.WriteHeader(http.StatusOK)
	}
	if !w.holdsBack() {
		return w.ResponseWriter.Write(p)
	}
	if w.dropped += len(p); w.dropped > robots.MaxSize {
		return 0, robots.ErrTooLarge
	}
	return len(p), nil
}

// Flush has nothing to do for a file that is read whole, and would start the response.
func (*siteWriter) Flush() {}

func (w *siteWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
