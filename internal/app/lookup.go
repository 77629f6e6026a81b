package app

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
	"github.com/caddyrobots/caddy-robots/internal/sitefile"
	"github.com/caddyrobots/caddy-robots/robots"
)

// lookupClient is the address that a looked-up request comes from. It is kept for documentation (RFC 5737).
const lookupClient = "192.0.2.2:1"

// Route is the robots handlers that a request meets.
type Route struct {
	// Stops holds them, the outermost first. It is empty if the request meets none.
	Stops []Stop
	// Served holds the policies of other files that the site has given to the same crawler.
	Served []*enforce.Policy
	// Varies is set if another request to the same host may meet others.
	Varies bool
}

// Stop is a handler on a route, with the policy that it has for the request's host.
type Stop struct {
	*Site
	Policy *enforce.Policy
	// Note says why, if the site's own file is not in the policy.
	Note string
}

// Lookup returns the policies that a GET of a target would meet at the address.
// It is how the commands, the admin API and the console learn the server's answer:
// it follows Caddy's routes, and finds each handler's policy as a bot's request does.
//
// With a draft, they are those that it would meet if that were the site's own file.
func (a Address) Lookup(ctx context.Context, target, userAgent string, draft Draft) Route {
	t := a.trace(ctx, http.MethodGet, target, userAgent)
	route := Route{Varies: t.varies}
	for _, site := range t.sites {
		stop, v := Stop{Site: site, Policy: site.Own()}, site.Begin(t.request)
		if draft != nil {
			stop.Policy = cmp.Or(draft[site], stop.Policy)
		} else if site.From == FromSite {
			visitor := v.visitor(new(v.Read()))
			file, served := site.files.Get(ctx, &visitor, sitefile.Insist)
			stop.Policy, stop.Note = file.Policy, file.Note(visitor.Origin)
			route.Served = append(route.Served, served...)
		}
		route.Stops = append(route.Stops, stop)
	}
	return route
}

func (a Address) trace(ctx context.Context, method, target, userAgent string) *trace {
	target = robots.ParseTarget(target).String()
	// A target in its normal form is a valid one.
	u, _ := url.ParseRequestURI(target)
	r := &http.Request{
		Method: method, Host: a.Host(), URL: u, RequestURI: target, RemoteAddr: lookupClient,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: http.Header{"User-Agent": {userAgent}}, Body: http.NoBody,
	}
	if a.scheme == "https" {
		r.TLS = sitefile.FinishedHandshake(hostname.Name(r.Host))
	}
	r = caddyhttp.PrepareRequest(r.WithContext(ctx), caddy.NewReplacer(), nil, a.server.Server)
	t := &trace{server: a.server.Server, request: r, groups: map[string]bool{}, wanted: len(a.Sites)}
	t.follow(a.server.Routes)
	return t
}

// Draft holds each handler's policy for a starting file that is not live.
type Draft map[*Site]*enforce.Policy

// Draft puts a text in place of the site's own file. Each handler that /robots.txt passes adds to it, the innermost first.
func (a Address) Draft(text string) Draft {
	draft := Draft{}
	for _, site := range slices.Backward(a.publishers()) {
		draft[site] = site.Own().With(text, site.Own().Catalogue())
		text = draft[site].File().String()
	}
	// Any other handler fetches what those serve, or has a file of its own.
	for _, site := range a.Sites {
		if draft[site] == nil && site.From == FromSite {
			draft[site] = site.Own().With(text, site.Own().Catalogue())
		}
		draft[site] = cmp.Or(draft[site], site.Own())
	}
	return draft
}

// publishers returns the handlers that have a part in the answer to /robots.txt.
func (a Address) publishers() []*Site {
	reached := a.trace(context.Background(), http.MethodGet, enforce.RobotsPath, "").sites
	// A handler with a file of its own answers without asking those after it.
	if at := slices.IndexFunc(reached, func(s *Site) bool { return s.From != FromSite }); at >= 0 {
		return reached[:at+1]
	}
	return reached
}

// Publishers returns their stops, the outermost first. That one's policy is what is served, and the last one's starting file is the site's own.
func (a Address) Publishers(ctx context.Context, draft Draft) ([]Stop, error) {
	stops := a.Lookup(ctx, enforce.RobotsPath, "", draft).Stops
	if len(stops) == 0 {
		return nil, fmt.Errorf("%s/robots.txt reaches no robots directive, so the site serves it as it is: move the directive to the top of the site", a.Origin())
	}
	return stops[:len(a.publishers())], nil
}

// Policies returns those of the route's stops.
func (r Route) Policies() enforce.Chain {
	chain := make(enforce.Chain, len(r.Stops))
	for i, stop := range r.Stops {
		chain[i] = stop.Policy
	}
	return chain
}
