package app

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/internal/private"
)

// server is what the handlers and matchers of one HTTP server share.
type server struct {
	*caddyhttp.Server
	// addresses tells this server from others, across reloads.
	addresses       string
	listeners       listeners
	matchesIdentity bool
	tapped          sync.Once
}

func (a *App) server(caddyServer *caddyhttp.Server) *server {
	if a.servers[caddyServer] == nil {
		a.servers[caddyServer] = &server{Server: caddyServer, addresses: strings.Join(caddyServer.Listen, " "), listeners: listenersOf(caddyServer)}
	}
	return a.servers[caddyServer]
}

type listeners []caddy.NetworkAddress

func listenersOf(s *caddyhttp.Server) (all listeners) {
	for _, address := range s.Listen {
		// Caddy reports an address that it cannot read.
		if listener, err := caddy.ParseNetworkAddress(caddy.NewReplacer().ReplaceKnown(address, "")); err == nil {
			all = append(all, listener)
		}
	}
	return all
}

// allListeners includes those of the servers that do not use the module.
func (a *App) allListeners() (all listeners) {
	if httpApp, err := a.ctx.AppIfConfigured("http"); err == nil {
		for _, s := range httpApp.(*caddyhttp.App).Servers {
			all = append(all, listenersOf(s)...)
		}
	}
	return all
}

func (all listeners) has(port uint) bool {
	return port != 0 && slices.ContainsFunc(all, func(l caddy.NetworkAddress) bool { return l.StartPort <= port && port <= l.EndPort })
}

// serverInProvision returns the server that Caddy is provisioning, or nil.
func serverInProvision(ctx caddy.Context) *caddyhttp.Server {
	s, _ := ctx.Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	return s
}

// VerifyForMatcher turns verification on for the server of an identity matcher that is being provisioned.
func (a *App) VerifyForMatcher(ctx caddy.Context) (err error) {
	a.verifies = true
	for _, caddyServer := range serversOfMatcher(ctx) {
		s := a.server(caddyServer)
		s.matchesIdentity = true
		err = cmp.Or(err, s.requireStrictProxies("matching on identity"))
	}
	return err
}

func serversOfMatcher(ctx caddy.Context) (found []*caddyhttp.Server) {
	if s := serverInProvision(ctx); s != nil {
		return append(found, s)
	}
	// Caddy loads the matchers of top-level routes before it takes up any
	// server. Their JSON is still in place then, and shows whose they are.
	for _, ancestor := range ctx.Modules() {
		httpApp, ok := ancestor.(*caddyhttp.App)
		if !ok {
			continue
		}
		for _, s := range httpApp.Servers {
			if slices.ContainsFunc(s.Routes, func(route caddyhttp.Route) bool { return matchOnIdentity(route.MatcherSetsRaw) }) {
				found = append(found, s)
			}
		}
	}
	return found
}

// matchOnIdentity reports whether matcher sets hold a bot matcher with an identity, also under "not".
func matchOnIdentity(sets []caddy.ModuleMap) bool {
	return slices.ContainsFunc(sets, func(set caddy.ModuleMap) bool {
		var bot struct{ Identity []string }
		var negated []caddy.ModuleMap
		return json.Unmarshal(set["bot"], &bot) == nil && len(bot.Identity) > 0 ||
			json.Unmarshal(set["not"], &negated) == nil && matchOnIdentity(negated)
	})
}

// requireStrictProxies fails if clients can choose their own address, which a feature relies on.
func (s *server) requireStrictProxies(feature string) error {
	if s.TrustedProxiesStrict > 0 {
		return nil
	}
	// Once Caddy has loaded the ranges, it clears the exported field.
	ranges, err := private.Field(s.Server, "trustedProxies")
	if err == nil && (s.TrustedProxiesUnix || s.TrustedProxiesRaw != nil || !ranges.IsZero()) {
		err = fmt.Errorf("%s needs the server option trusted_proxies_strict: with trusted_proxies alone, a client can choose its own address", feature)
	}
	return err
}
