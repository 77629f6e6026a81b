package caddyrobots

import (
	"fmt"
	"net"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// server is what the handlers and matchers of one HTTP server share.
type server struct {
	*caddyhttp.Server
	logger *zap.Logger
	// addresses tells this server from others, across reloads.
	addresses       string
	matchesIdentity bool
	warnProxy       sync.Once
}

// serverOf returns the server that is being provisioned.
func (a *App) serverOf(ctx caddy.Context) *server {
	caddyServer, _ := ctx.Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	s := a.servers[caddyServer]
	if s == nil {
		s = &server{Server: caddyServer, logger: a.logger}
		if caddyServer != nil {
			s.addresses = strings.Join(caddyServer.Listen, " ")
		}
		a.servers[caddyServer] = s
	}
	return s
}

// requireStrictProxies fails if clients can choose their own address, which a feature relies on.
func (s *server) requireStrictProxies(feature string) error {
	if s.Server == nil || s.TrustedProxiesStrict > 0 {
		return nil
	}
	// By now Caddy has cleared the exported field, and keeps the ranges to itself.
	ranges := reflect.ValueOf(s.Server).Elem().FieldByName("trustedProxies")
	if s.TrustedProxiesUnix || ranges.IsValid() && !ranges.IsZero() {
		return fmt.Errorf("%s needs the server option trusted_proxies_strict: with trusted_proxies alone, a client can choose its own address", feature)
	}
	return nil
}

// address returns where a request came from, and warns once of a proxy that hides that.
func (s *server) address(r *http.Request, vars map[string]any) identity.Address {
	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	trusted := isFromTrustedProxy(vars)
	a := identity.AddressOf(peer, clientIP(vars), trusted, r.Header)
	if a.Proxy && (!trusted || clientIP(vars) != peer) {
		s.warnProxy.Do(func() {
			s.logger.Warn("a request has forwarding headers from a proxy that Caddy does not trust; "+
				"no one behind it can be verified or banned until trusted_proxies lists it", zap.Stringer("proxy", a.IP))
		})
	}
	return a
}
