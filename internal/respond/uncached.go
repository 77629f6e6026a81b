package respond

import (
	"io"
	"net/http"
	"reflect"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/headers"

	"github.com/caddyrobots/caddy-robots/internal/private"
)

// writeUncached writes a response that no cache may give to another client.
func writeUncached(w http.ResponseWriter, status int, body string) error {
	forbidCaching(w.Header())
	if err := outlastDeferredHeaders(w); err != nil {
		return err
	}
	w.WriteHeader(status)
	// If the client has gone, there is no one to tell.
	_, _ = io.WriteString(w, body)
	return nil
}

func forbidCaching(h http.Header) {
	h["Cache-Control"] = []string{"no-store"}
	// CDNs obey these in place of Cache-Control.
	for _, name := range [...]string{"Cdn-Cache-Control", "Cloudflare-Cdn-Cache-Control", "Surrogate-Control"} {
		delete(h, name)
	}
}

// outlastDeferredHeaders keeps no-store on a refusal. A header directive that is
// deferred, as any with a "-Name" line is, applies when the status is written. Its
// "Cache-Control: public" would let a CDN hand a bot's 403 to people. Caddy has
// no hook after it, so a writer of ours goes in beneath it.
func outlastDeferredHeaders(w http.ResponseWriter) error {
	for {
		wrapper, ok := w.(interface{ Unwrap() http.ResponseWriter })
		if !ok {
			return nil
		}
		beneath := wrapper.Unwrap()
		if t := reflect.TypeOf(w); t.Kind() == reflect.Pointer && t.Elem().PkgPath() == headersPackage {
			field, err := private.Field(w, "ResponseWriterWrapper")
			if err != nil {
				return err
			}
			field.Interface().(*caddyhttp.ResponseWriterWrapper).ResponseWriter = uncachedWriter{&caddyhttp.ResponseWriterWrapper{ResponseWriter: beneath}}
		}
		w = beneath
	}
}

var headersPackage = reflect.TypeFor[headers.Handler]().PkgPath()

type uncachedWriter struct {
	*caddyhttp.ResponseWriterWrapper
}

func (w uncachedWriter) WriteHeader(status int) {
	forbidCaching(w.Header())
	w.ResponseWriterWrapper.WriteHeader(status)
}
