package caddyrobots

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// server is what the handlers and matchers of one HTTP server share.
type server struct {
	*caddyhttp.Server
	// addresses tells this server from others, across reloads.
	addresses       string
	listeners       []caddy.NetworkAddress
	matchesIdentity bool
}

func (a *App) server(caddyServer *caddyhttp.Server) *server {
	s := a.servers[caddyServer]
	if s == nil {
		s = &server{Server: caddyServer}
		if caddyServer != nil {
			s.addresses = strings.Join(caddyServer.Listen, " ")
			for _, address := range caddyServer.Listen {
				if listener, err := caddy.ParseNetworkAddress(caddy.NewReplacer().ReplaceKnown(address, "")); err == nil {
					s.listeners = append(s.listeners, listener)
				}
			}
		}
		a.servers[caddyServer] = s
	}
	return s
}

// listensOn reports whether a port, in its plain spelling, is one of the server's.
func (s *server) listensOn(port string) bool {
	n, err := strconv.ParseUint(port, 10, 16)
	return err == nil && port[0] != '0' &&
		slices.ContainsFunc(s.listeners, func(l caddy.NetworkAddress) bool { return l.StartPort <= uint(n) && uint(n) <= l.EndPort })
}

// provisioning returns the server that is being provisioned, or nil.
func provisioning(ctx caddy.Context) *caddyhttp.Server {
	s, _ := ctx.Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	return s
}

// serversMatchingIdentity returns the server of an identity matcher that is being provisioned.
func serversMatchingIdentity(ctx caddy.Context) (found []*caddyhttp.Server) {
	if s := provisioning(ctx); s != nil {
		return append(found, s)
	}
	// Caddy loads the matchers of top-level routes before it takes up any
	// server. Their JSON is still in place then, and shows whose they are.
	for _, ancestor := range ctx.Modules() {
		app, ok := ancestor.(*caddyhttp.App)
		if !ok {
			continue
		}
		for _, s := range app.Servers {
			if slices.ContainsFunc(s.Routes, func(route caddyhttp.Route) bool {
				matchers, _ := json.Marshal(route.MatcherSetsRaw)
				return bytes.Contains(matchers, []byte(`"identity":[`))
			}) {
				found = append(found, s)
			}
		}
	}
	return found
}

// requireStrictProxies fails if clients can choose their own address, which a feature relies on.
func (s *server) requireStrictProxies(feature string) error {
	if s.Server == nil || s.TrustedProxiesStrict > 0 {
		return nil
	}
	// Once Caddy has loaded the ranges, it clears the exported field.
	ranges := reflect.ValueOf(s.Server).Elem().FieldByName("trustedProxies")
	if s.TrustedProxiesUnix || s.TrustedProxiesRaw != nil || ranges.IsValid() && !ranges.IsZero() {
		return fmt.Errorf("%s needs the server option trusted_proxies_strict: with trusted_proxies alone, a client can choose its own address", feature)
	}
	return nil
}

// address returns where a request came from, and warns once of a proxy that hides that.
func (a *App) address(r *http.Request, vars map[string]any) identity.Address {
	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	trusted := isFromTrustedProxy(vars)
	from := identity.AddressOf(peer, clientIP(vars), trusted, r.Header)
	if from.Proxy && (!trusted || clientIP(vars) != peer) {
		a.warnProxy.Do(func() {
			a.logger.Warn("a request has forwarding headers from a proxy that Caddy does not trust; "+
				"no one behind it can be verified or banned until trusted_proxies lists it", zap.Stringer("proxy", from.IP))
		})
	}
	return from
}
