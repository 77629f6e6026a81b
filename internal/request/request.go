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

// Request is one that Caddy has prepared.
type Request struct {
	*http.Request
	// Vars is what its handlers and matchers share.
	Vars map[string]any

	target string
}

// Of looks into the request's context once.
func Of(r *http.Request) Request {
	return Request{r, r.Context().Value(caddyhttp.VarsCtxKey).(map[string]any), targetOf(r)}
}

// Replacer returns the request's placeholders.
func (r Request) Replacer() *caddy.Replacer {
	return r.Context().Value(caddy.ReplacerCtxKey).(*caddy.Replacer)
}

// UserAgent returns the first User-Agent line, which is the one that a proxy sends on.
func (r Request) UserAgent() string {
	if lines := r.Header["User-Agent"]; len(lines) > 0 {
		return lines[0]
	}
	return ""
}

// Target returns the path and query as the client sent them, before any rewrite.
func (r Request) Target() string { return r.target }

func targetOf(r *http.Request) string {
	original := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
	if strings.HasPrefix(original.RequestURI, "/") {
		return original.RequestURI
	}
	// The absolute form, "*", or an opaque URL such as x:private/a.
	return original.URL.RequestURI()
}

// IsFromTrustedProxy reports whether trusted_proxies lists the other end of the connection.
func (r Request) IsFromTrustedProxy() bool {
	trusted, _ := r.Vars[caddyhttp.TrustedProxyVarKey].(bool)
	return trusted
}

// IsIncluded reports whether a template's httpInclude has made the request. A client can copy its header
// and its address, but not its lack of a connection.
func (r Request) IsIncluded() bool {
	return r.RemoteAddr == "127.0.0.1:10000" && r.Context().Value(http.LocalAddrContextKey) == nil
}

// Address returns where the request came from.
func (r Request) Address() identity.Address {
	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	client, _ := r.Vars[caddyhttp.ClientIPVarKey].(string)
	return identity.AddressOf(peer, client, r.IsFromTrustedProxy(), r.Header)
}

// Scheme returns the one that the client used, which a trusted proxy may have changed.
func (r Request) Scheme() string {
	if forwarded := r.Header["X-Forwarded-Proto"]; len(forwarded) > 0 && r.IsFromTrustedProxy() {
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
