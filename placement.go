package caddyrobots

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/inspect"
	"github.com/caddyrobots/caddy-robots/robots"
)

// placement is where a robots handler stands in a server's routes.
type placement struct {
	handler *Handler
	host    string // may hold wildcards, and is "" for any
	// missesRobots is set under a path matcher that /robots.txt does not pass.
	missesRobots bool
}

// placements returns those of a provisioned configuration, in the order that they run.
func placements(ctx caddy.Context) (all []placement) {
	if app, err := ctx.AppIfConfigured("http"); err == nil {
		servers := app.(*caddyhttp.App).Servers
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			all = append(all, walkRoutes(servers[name].Routes, servers[name].NamedRoutes, []string{""}, false)...)
		}
	}
	return all
}

func walkRoutes(routes caddyhttp.RouteList, named map[string]*caddyhttp.Route, outerHosts []string, outerMisses bool) (found []placement) {
	for _, route := range routes {
		var hosts []string
		misses := outerMisses
		for _, matcher := range slices.Concat(route.MatcherSets...) {
			switch matcher := matcher.(type) {
			case *caddyhttp.MatchHost:
				hosts = append(hosts, *matcher...)
			case *caddyhttp.MatchPath:
				misses = misses || !slices.ContainsFunc(*matcher, mayMatchRobots)
			}
		}
		if hosts == nil {
			hosts = outerHosts
		}
		for _, handler := range route.Handlers {
			switch handler := handler.(type) {
			case *Handler:
				for _, host := range hosts {
					found = append(found, placement{handler, host, misses})
				}
			case *caddyhttp.Subroute:
				found = append(found, walkRoutes(handler.Routes, named, hosts, misses)...)
			case *caddyhttp.Invoke:
				if invoked := named[handler.Name]; invoked != nil {
					found = append(found, walkRoutes(caddyhttp.RouteList{*invoked}, nil, hosts, misses)...)
				}
			}
		}
	}
	return found
}

// hasLoneHandlers reports whether no request passes the server's handlers twice:
// each is alone in a route, none but the last leads on to later routes, and no
// route is run again. Handlers in named or error routes leave it in doubt.
func hasLoneHandlers(s *caddyhttp.Server, handlers int) bool {
	for i, route := range s.Routes {
		if len(walkRoutes(s.Routes[i:i+1], nil, []string{""}, false)) == 0 {
			continue
		}
		if handlers--; handlers > 0 && !route.Terminal {
			return false
		}
	}
	for _, named := range s.NamedRoutes {
		if runsAgain(*named) {
			return false
		}
	}
	return handlers == 0 && !slices.ContainsFunc(s.Routes, runsAgain)
}

// runsAgain reports whether a route has a subroute with error routes, which lead on to what failed.
func runsAgain(route caddyhttp.Route) bool {
	return slices.ContainsFunc(route.Handlers, func(h caddyhttp.MiddlewareHandler) bool {
		sub, ok := h.(*caddyhttp.Subroute)
		return ok && (sub.Errors != nil || slices.ContainsFunc(sub.Routes, runsAgain))
	})
}

func mayMatchRobots(pattern string) bool {
	prefix, _, _ := strings.Cut(pattern, "*")
	return strings.HasPrefix(enforce.RobotsPath, prefix) //nolint:gocritic // the constant is the longer one
}

// unpublished reports the handlers whose rules cannot reach the served robots.txt.
func unpublished(ctx caddy.Context) (found []inspect.Finding) {
	answered, reported := map[[2]string]bool{}, map[*Handler]bool{}
	for _, p := range placements(ctx) {
		h := p.handler
		key := [2]string{h.server.addresses, p.host}
		hidden := p.missesRobots || answered[key]
		answered[key] = answered[key] || !p.missesRobots && h.From != fromSite
		if !hidden || reported[h] || h.policies.own().policy.File().String() == "" {
			continue
		}
		reported[h] = true
		at := strings.LastIndexByte(h.DeclaredAt, ':')
		line, _ := strconv.Atoi(h.DeclaredAt[at+1:])
		found = append(found, inspect.Finding{File: cmp.Or(h.DeclaredAt[:max(at, 0)], "the config"), Problem: robots.Problem{
			Line:    line,
			Message: "this robots directive never answers /robots.txt, so its rules are not published; where one before it allows a request, they are not enforced either",
			Fix:     "move its options into one robots directive at the top of the site",
		}})
	}
	return found
}
