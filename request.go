package caddyrobots

import (
	"net/http"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// request reads what Caddy knows of an HTTP request.
type request struct {
	*http.Request
	loadedVars map[string]any
}

// vars returns the map that a request's handlers and matchers share.
func (r *request) vars() map[string]any {
	if r.loadedVars == nil {
		r.loadVars()
	}
	return r.loadedVars
}

func (r *request) loadVars() {
	var ok bool
	if r.loadedVars, ok = r.Context().Value(caddyhttp.VarsCtxKey).(map[string]any); !ok {
		r.loadedVars = map[string]any{}
	}
}

func (r *request) replacer() *caddy.Replacer {
	if repl, ok := r.Context().Value(caddy.ReplacerCtxKey).(*caddy.Replacer); ok {
		return repl
	}
	return caddy.NewEmptyReplacer()
}

func (r *request) userAgent() string {
	if lines := r.Header["User-Agent"]; len(lines) > 0 {
		return lines[0]
	}
	return ""
}

// rawTarget returns the path and query as the client sent them, before any rewrite.
func (r *request) rawTarget() string {
	uri, url := r.RequestURI, r.URL
	if original, ok := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request); ok {
		uri, url = original.RequestURI, original.URL
	}
	if strings.HasPrefix(uri, "/") {
		return uri
	}
	// The absolute form, "*", or an opaque URL such as x:private/a.
	return url.RequestURI()
}

// arrival returns when Caddy took the request up, which costs less than to read the clock.
func (r *request) arrival() time.Time {
	if start, ok := r.vars()["start_time"].(time.Time); ok {
		return start
	}
	return time.Now()
}

func (r *request) clientIP() string {
	ip, _ := r.vars()[caddyhttp.ClientIPVarKey].(string)
	return ip
}

func (r *request) isFromTrustedProxy() bool {
	trusted, _ := r.vars()[caddyhttp.TrustedProxyVarKey].(bool)
	return trusted
}

// scheme is the one that the client used, which a trusted proxy may have changed.
func (r *request) scheme() string {
	if forwarded := r.Header["X-Forwarded-Proto"]; len(forwarded) > 0 && r.isFromTrustedProxy() {
		first, _, _ := strings.Cut(forwarded[0], ",")
		for _, known := range [...]string{"https", "http"} {
			if strings.EqualFold(first, known) {
				return known
			}
		}
	}
	if r.TLS != nil {
		return "https"
	}
	return "http"
}
