// Package request reads what Caddy knows of an HTTP request.
package request

import (
	"net"
	"net/http"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// Vars returns the map that a request's handlers and matchers share.
func Vars(r *http.Request) map[string]any {
	return r.Context().Value(caddyhttp.VarsCtxKey).(map[string]any)
}

// Replacer returns the request's placeholders.
func Replacer(r *http.Request) *caddy.Replacer {
	return r.Context().Value(caddy.ReplacerCtxKey).(*caddy.Replacer)
}

// UserAgent returns the first User-Agent line, which is the one that a proxy sends on.
func UserAgent(r *http.Request) string {
	if lines := r.Header["User-Agent"]; len(lines) > 0 {
		return lines[0]
	}
	return ""
}

// Target returns the path and query as the client sent them, before any rewrite.
func Target(r *http.Request) string {
	original := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
	if strings.HasPrefix(original.RequestURI, "/") {
		return original.RequestURI
	}
	// The absolute form, "*", or an opaque URL such as x:private/a.
	return original.URL.RequestURI()
}

// IsFromTrustedProxy reports whether trusted_proxies lists the other end of the connection.
func IsFromTrustedProxy(r *http.Request) bool {
	trusted, _ := Vars(r)[caddyhttp.TrustedProxyVarKey].(bool)
	return trusted
}

// Address returns where the request came from.
func Address(r *http.Request) identity.Address {
	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	client, _ := Vars(r)[caddyhttp.ClientIPVarKey].(string)
	return identity.AddressOf(peer, client, IsFromTrustedProxy(r), r.Header)
}

// Scheme returns the one that the client used, which a trusted proxy may have changed.
func Scheme(r *http.Request) string {
	if forwarded := r.Header["X-Forwarded-Proto"]; len(forwarded) > 0 && IsFromTrustedProxy(r) {
		first, _, _ := strings.Cut(forwarded[0], ",")
		if scheme := strings.ToLower(first); scheme == "https" || scheme == "http" {
			return scheme
		}
	}
	if r.TLS != nil {
		return "https"
	}
	return "http"
}
