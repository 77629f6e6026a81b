package caddyrobots

import (
	"io"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce"
)

const plainText = "text/plain; charset=utf-8"

func (h *Handler) refuse(w http.ResponseWriter, r *request, d *enforce.Decision) error {
	var body string
	switch {
	case d.Verdict == enforce.Throttled:
		seconds := strconv.FormatInt(int64((d.RetryAfter+time.Second-1)/time.Second), 10)
		w.Header()["Retry-After"] = []string{seconds}
		body = "Too many requests (" + d.Reason.Kind + "). Try again in " + seconds + " s, and see /robots.txt.\n"
	case d.Reason.Kind == enforce.ByLength:
		body = "This URL is too long to be checked against /robots.txt.\n"
	case h.Action.Body != "":
		// Of all the bodies, only this one may hold the client's own text.
		w.Header().Set("X-Content-Type-Options", "nosniff")
		body = r.replacer().ReplaceKnown(h.Action.Body, "")
	case d.Verdict == enforce.Banned:
		body = "This address is banned for a time: it fetched " + d.Reason.Pattern + ", which /robots.txt disallows.\n"
	case d.Reason.Kind == enforce.ByVerify:
		body = "This request does not come from the crawler that it names (verify block). See /robots.txt.\n"
	default:
		body = "Refused by /robots.txt (Disallow: " + d.Reason.Pattern + ").\n"
	}
	return writeUncached(w, d.Status, body)
}

// writeUncached writes a response that no cache may give to another client.
func writeUncached(w http.ResponseWriter, status int, body string) error {
	values := []string{plainText, "no-store"}
	h := w.Header()
	h["Content-Type"], h["Cache-Control"] = values[0:1:1], values[1:2:2]
	removeCDNDirectives(h)
	outlastDeferredHeaders(w)
	w.WriteHeader(status)
	// If the client has gone, there is no one to tell.
	_, _ = io.WriteString(w, body)
	return nil
}

// removeCDNDirectives drops the headers that CDNs obey in place of Cache-Control.
func removeCDNDirectives(h http.Header) {
	for _, name := range [...]string{"Cdn-Cache-Control", "Cloudflare-Cdn-Cache-Control", "Surrogate-Control"} {
		delete(h, name)
	}
}

// outlastDeferredHeaders keeps no-store on a refusal. A header directive that is
// deferred, as any with a "-Name" line is, applies when the status is written. Its
// "Cache-Control: public" would let a CDN hand a bot's 403 to people. Caddy has
// no hook after it, so a writer of ours goes in beneath it.
func outlastDeferredHeaders(w http.ResponseWriter) {
	for {
		if reflect.TypeOf(w).String() == "*headers.responseWriterWrapper" {
			field := reflect.ValueOf(w).Elem().FieldByName("ResponseWriterWrapper")
			if field.IsValid() && field.CanInterface() {
				if inner, ok := field.Interface().(*caddyhttp.ResponseWriterWrapper); ok {
					w = inner.ResponseWriter
					inner.ResponseWriter = uncachedWriter{&caddyhttp.ResponseWriterWrapper{ResponseWriter: w}}
					continue
				}
			}
		}
		wrapper, ok := w.(interface{ Unwrap() http.ResponseWriter })
		if !ok {
			return
		}
		w = wrapper.Unwrap()
	}
}

type uncachedWriter struct {
	*caddyhttp.ResponseWriterWrapper
}

func (w uncachedWriter) WriteHeader(status int) {
	w.Header().Set("Cache-Control", "no-store")
	removeCDNDirectives(w.Header())
	w.ResponseWriterWrapper.WriteHeader(status)
}
