package sitefile

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/robots"
)

const plainText = "text/plain; charset=utf-8"

// Write answers a request with a robots.txt.
func Write(w http.ResponseWriter, r *http.Request, text string) {
	w.Header().Set("Content-Type", plainText)
	w.Header().Set("Etag", fmt.Sprintf(`"%x-%x"`, len(text), crc32.ChecksumIEEE([]byte(text))))
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
}

// Serve answers a request for the robots.txt, and reports false if it has left
// that to the site. site returns the status of its error, if it ends in one.
func (c *Copy) Serve(w http.ResponseWriter, r *http.Request, origin Origin, site func(http.ResponseWriter, *http.Request) int) bool {
	switch {
	case c.hidden:
		before, held := w.Header().Clone(), &siteWriter{ResponseWriter: w, hasCopy: c.isGood()}
		failure := site(held, r)
		held.status = cmp.Or(held.status, failure)
		if !held.holdsBack() {
			return false
		}
		clear(w.Header())
		maps.Copy(w.Header(), before)
	case c.Kind == Failure:
		w.Header().Set("Retry-After", "60")
		w.Header().Set("Cache-Control", "no-store")
		http.Error(w, "The site's robots.txt is unavailable.", http.StatusServiceUnavailable)
		return true
	case c.Kind == Redirect:
		w.Header().Set("Location", c.Location)
		w.WriteHeader(c.Status)
		return true
	}
	Write(w, r, c.Policy.Served(origin.String()))
	return true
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
