package app

import (
	"maps"
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/fileserver"
	maphandler "github.com/caddyserver/caddy/v2/modules/caddyhttp/map"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/rewrite"
)

// trace follows a request through a server's routes as Caddy would, without
// serving it, to find the robots handlers that it meets.
type trace struct {
	server  *caddyhttp.Server
	request *http.Request
	groups  map[string]bool
	wanted  int // how many handlers there are to meet; the trace ends with the last

	sites []*Site
	// varies is set if more than the host has decided which handlers are met.
	varies bool
}

// follow reports whether the request ends within the routes.
func (t *trace) follow(routes caddyhttp.RouteList) (ends bool) {
	for _, route := range routes {
		if t.groups[route.Group] || !t.matches(route) {
			continue
		}
		t.groups[route.Group] = route.Group != ""
		if slices.ContainsFunc(route.Handlers, t.pass) || route.Terminal {
			return true
		}
	}
	return false
}

func (t *trace) matches(route caddyhttp.Route) bool {
	for _, matcher := range slices.Concat(route.MatcherSets...) {
		_, isHost := matcher.(*caddyhttp.MatchHost)
		t.varies = t.varies || !isHost
	}
	matches, err := route.MatcherSets.AnyMatchWithError(t.request)
	return matches && err == nil
}

// pass reports whether the request ends at a handler.
func (t *trace) pass(handler caddyhttp.MiddlewareHandler) (ends bool) {
	switch h := handler.(type) {
	case Handler:
		t.sites = append(t.sites, h.Site())
		return len(t.sites) == t.wanted
	case *caddyhttp.Subroute:
		return t.follow(h.Routes)
	case *caddyhttp.Invoke:
		route := t.server.NamedRoutes[h.Name]
		return route == nil || t.follow(caddyhttp.RouteList{*route})
	case *rewrite.Rewrite, *maphandler.Handler, *caddyhttp.VarsMiddleware:
		// These change nothing but what later matchers see.
		return h.ServeHTTP(nil, t.request, caddyhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error { return nil })) != nil
	case *fileserver.FileServer:
		return !h.PassThru
	case *reverseproxy.Handler:
		return h.Rewrite == nil || len(h.HandleResponse) == 0 // forward_auth has both, and goes on
	case *caddyhttp.StaticResponse, *caddyhttp.StaticError:
		return true
	}
	return false
}

// placement is a robots handler, and one of the hosts that lead to it.
type placement struct {
	site *Site
	host string // may hold wildcards, and is "" for any
}

// placements lists the handlers among some routes, in their order. Those in error routes are left out.
func placements(routes caddyhttp.RouteList, named map[string]*caddyhttp.Route, outerHosts []string) (found []placement) {
	for _, route := range routes {
		var hosts []string
		for _, matcher := range slices.Concat(route.MatcherSets...) {
			if byHost, ok := matcher.(*caddyhttp.MatchHost); ok {
				hosts = append(hosts, *byHost...)
			}
		}
		if hosts == nil {
			hosts = outerHosts
		}
		for _, handler := range route.Handlers {
			switch h := handler.(type) {
			case Handler:
				for _, host := range hosts {
					found = append(found, placement{h.Site(), host})
				}
			case *caddyhttp.Subroute:
				found = append(found, placements(h.Routes, named, hosts)...)
			case *caddyhttp.Invoke:
				if invoked := named[h.Name]; invoked != nil {
					others := maps.Clone(named)
					delete(others, h.Name)
					found = append(found, placements(caddyhttp.RouteList{*invoked}, others, hosts)...)
				}
			}
		}
	}
	return found
}
