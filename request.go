package caddyrobots

import (
	"net/http"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// varsOf returns the map that a request's handlers and matchers share.
func varsOf(r *http.Request) map[string]any {
	if vars, ok := r.Context().Value(caddyhttp.VarsCtxKey).(map[string]any); ok {
		return vars
	}
	return map[string]any{}
}

func userAgent(r *http.Request) string {
	if lines := r.Header["User-Agent"]; len(lines) > 0 {
		return lines[0]
	}
	return ""
}

// rawTarget returns the path and query as the client sent them, before any rewrite.
func rawTarget(r *http.Request) string {
	original := r.Context().Value(caddyhttp.OriginalRequestCtxKey)
	if original == nil {
		original = *r
	}
	// Reading one field spares a copy of the whole request.
	if uri := original.(http.Request).RequestURI; strings.HasPrefix(uri, "/") {
		return uri
	}
	// The absolute form, "*", or an opaque URL such as x:private/a.
	return original.(http.Request).URL.RequestURI()
}

func clientIP(vars map[string]any) string {
	ip, _ := vars[caddyhttp.ClientIPVarKey].(string)
	return ip
}

func isFromTrustedProxy(vars map[string]any) bool {
	trusted, _ := vars[caddyhttp.TrustedProxyVarKey].(bool)
	return trusted
}

// scheme is the one that the client used, which a trusted proxy may have changed.
func scheme(r *http.Request, vars map[string]any) string {
	if forwarded := r.Header["X-Forwarded-Proto"]; len(forwarded) > 0 && isFromTrustedProxy(vars) {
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
