package respond

import (
	"io"
	"net/http"
	"reflect"
	"slices"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/headers"

	"github.com/caddyrobots/caddy-robots/internal/private"
)

// field is a header's name, in its canonical form, and its value.
type field = [2]string

// writeUncached writes a response that no cache may give to another client.
func writeUncached(w http.ResponseWriter, status int, body string, fields ...field) error {
	setHeaders(w.Header(), fields)
	if err := outlastDeferredHeaders(w, fields); err != nil {
		return err
	}
	w.WriteHeader(status)
	// If the client has gone, there is no one to tell.
	_, _ = io.WriteString(w, body)
	return nil
}

func setHeaders(h http.Header, fields []field) {
	values := append(make([]string, 0, len(fields)+1), "no-store")
	h["Cache-Control"] = values[:1:1]
	for i, f := range fields {
		values = append(values, f[1])
		h[f[0]] = values[i+1 : i+2 : i+2]
	}
	// CDNs obey these in place of Cache-Control.
	for _, name := range [...]string{"Cdn-Cache-Control", "Cloudflare-Cdn-Cache-Control", "Surrogate-Control"} {
		delete(h, name)
	}
}

// outlastDeferredHeaders keeps a refusal's headers. A header directive that is
// deferred, as any with a "-Name" line is, applies when the status is written. Its
// "Cache-Control: public" would let a CDN hand a bot's 403 to people, and its
// Content-Security-Policy might stop the button. Caddy has no hook after it, so a writer of ours goes in beneath it.
func outlastDeferredHeaders(w http.ResponseWriter, fields []field) error {
	for {
		wrapper, ok := w.(interface{ Unwrap() http.ResponseWriter })
		if !ok {
			return nil
		}
		beneath := wrapper.Unwrap()
		if t := reflect.TypeOf(w); t.Kind() == reflect.Pointer && t.Elem().PkgPath() == headersPackage {
			inner, err := private.Field(w, "ResponseWriterWrapper")
			if err != nil {
				return err
			}
			inner.Interface().(*caddyhttp.ResponseWriterWrapper).ResponseWriter = uncachedWriter{&caddyhttp.ResponseWriterWrapper{ResponseWriter: beneath}, slices.Clone(fields)}
		}
		w = beneath
	}
}

var headersPackage = reflect.TypeFor[headers.Handler]().PkgPath()

type uncachedWriter struct {
	*caddyhttp.ResponseWriterWrapper
	fields []field
}

func (w uncachedWriter) WriteHeader(status int) {
	setHeaders(w.Header(), w.fields)
	w.ResponseWriterWrapper.WriteHeader(status)
}
