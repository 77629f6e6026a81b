package challenge

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"net"
	"net/http"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddytls"

	"github.com/caddyrobots/caddy-robots/enforce/browser"
)

func init() {
	caddy.RegisterModule(tap{})
}

// tap matches every TLS handshake, and notes who seems to have made it. The
// robots handler adds it to its server's connection policies. It is not for use in a config.
type tap struct{}

// CaddyModule returns the Caddy module information.
func (tap) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "tls.handshake_match.robots", New: func() caddy.Module { return new(tap) }}
}

// slotKey is that of a connection's *browser.Handshake. HTTP/3 connections have none.
type slotKey struct{}

// Match implements caddytls.ConnectionMatcher.
func (tap) Match(hello *tls.ClientHelloInfo) bool {
	if ctx := hello.Context(); ctx != nil {
		if slot, ok := ctx.Value(slotKey{}).(*browser.Handshake); ok {
			*slot = browser.HandshakeOf(hello.CipherSuites, hello.Extensions)
		}
	}
	return true
}

// Tap has a server's handshakes noted. It relies on Caddy's provisioning the
// connection policies after the handlers, which a test pins.
func Tap(server *caddyhttp.Server) {
	if len(server.TLSConnPolicies) == 0 {
		return
	}
	server.RegisterConnContext(func(ctx context.Context, _ net.Conn) context.Context {
		return context.WithValue(ctx, slotKey{}, new(browser.Handshake))
	})
	// Each needs it, since with many policies Caddy tries only those for the name.
	for _, policy := range server.TLSConnPolicies {
		if policy.MatchersRaw == nil {
			policy.MatchersRaw = caddy.ModuleMap{}
		}
		policy.MatchersRaw["robots"] = json.RawMessage("{}")
	}
}

// HandshakeOf returns that of a request's connection.
func HandshakeOf(r *http.Request) browser.Handshake {
	if slot, ok := r.Context().Value(slotKey{}).(*browser.Handshake); ok {
		return *slot
	}
	return browser.Unseen
}

var _ caddytls.ConnectionMatcher = tap{}
