package caddyrobots

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// server is what the handlers and matchers of one HTTP server share.
type server struct {
	*caddyhttp.Server
	// addresses tells this server from others, across reloads.
	addresses       string
	listeners       []caddy.NetworkAddress
	matchesIdentity bool
	handlers        int
	app             *App
	lookedAt        sync.Once
	isRevisited     bool
}

func (a *App) server(caddyServer *caddyhttp.Server) *server {
	s := a.servers[caddyServer]
	if s == nil {
		s = &server{Server: caddyServer, app: a}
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

// revisits reports whether a matcher or a second handler may look at a visit.
// It may be called only once the configuration is provisioned.
func (s *server) revisits() bool {
	s.lookedAt.Do(func() { s.isRevisited = s.app.hasMatchers || s.Server == nil || !hasLoneHandlers(s.Server, s.handlers) })
	return s.isRevisited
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
