package caddyrobots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/certmagic"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// site is an address of the configuration that has a robots handler. The
// commands and the console use it to reach the policy that requests would.
type site struct {
	handler *Handler // the first on its routes
	scheme  string
	name    string // may hold wildcards, and is "" for any host
	port    string
}

// sitesOf returns the sites of a provisioned configuration, in the order that they match.
func sitesOf(ctx caddy.Context) (sites []site) {
	seen := map[[2]string]bool{}
	for _, p := range placements(ctx) {
		s := site{handler: p.handler, scheme: "http", name: p.host}
		server := p.handler.server
		if key := [2]string{server.addresses, s.name}; !seen[key] && server.Server != nil {
			if seen[key] = true; len(server.TLSConnPolicies) > 0 {
				s.scheme = "https"
			}
			if len(server.listeners) > 0 && server.listeners[0].StartPort > 0 {
				s.port = strconv.Itoa(int(server.listeners[0].StartPort))
			}
			sites = append(sites, s)
		}
	}
	return sites
}

// host returns a Host header that reaches the site.
func (s site) host() string {
	name := cmp.Or(strings.ReplaceAll(s.name, "*", "www"), "localhost")
	if s.port == "" {
		return name
	}
	return identity.Authority(s.scheme, net.JoinHostPort(name, s.port))
}

func (s site) origin() string { return s.scheme + "://" + s.host() }

// isPartOf reports whether two addresses come from one site block, which has a handler on each of its servers.
func (s site) isPartOf(other site) bool {
	return s.handler == other.handler || s.name != "" && s.name == other.name && s.handler.policies == other.handler.policies
}

var errNoSites = errors.New("no site of the configuration has the robots directive")

// findSite returns the site for a host, which may have a scheme and a port,
// under that name. With no host, it returns the only site.
func findSite(sites []site, host string) (site, error) {
	if len(sites) == 0 {
		return site{}, errNoSites
	}
	if host == "" && !slices.ContainsFunc(sites, func(s site) bool { return !s.isPartOf(sites[0]) }) {
		return sites[0], nil
	}
	if !strings.Contains(host, "://") {
		host = "//" + host
	}
	u, err := url.Parse(host)
	if err != nil {
		return site{}, err
	}
	// The port and scheme only break ties, since a proxy in front may change them.
	best, bestRank := site{}, 0
	for _, s := range sites {
		rank := 0
		if name := strings.ToLower(u.Hostname()); u.Host != "" && (s.name == "" || certmagic.MatchWildcard(name, s.name)) {
			for _, agrees := range []bool{s.port == u.Port(), s.name == name, s.name != "", s.scheme == u.Scheme, true} {
				if rank *= 2; agrees {
					rank++
				}
			}
			s.name = cmp.Or(name, s.name)
		}
		if rank > bestRank {
			best, bestRank = s, rank
		}
	}
	if bestRank > 0 {
		return best, nil
	}
	hosts := make([]string, min(len(sites), 10))
	for i := range hosts {
		hosts[i] = sites[i].host()
	}
	if u.Host == "" {
		return site{}, fmt.Errorf("there are several sites: choose one with --host, such as %s", strings.Join(hosts, ", "))
	}
	return site{}, fmt.Errorf("no site with the robots directive answers for %q: there is %s", u.Host, strings.Join(hosts, ", "))
}

// start returns what a bot's request to the site would find. note says why, if
// that is not the site's file.
func (s site) start(ctx context.Context) (found *start, note string) {
	h := s.handler
	if h.From != fromSite {
		return h.policies.own(), ""
	}
	r := (&http.Request{Host: s.host()}).WithContext(context.WithValue(ctx, caddyhttp.ServerCtxKey, h.server.Server))
	found = h.siteStart(r, s.scheme, nil, time.Now(), true)
	if why := map[answer]string{
		unavailable: "is unavailable", redirected: "redirects to " + found.location, tooLarge: "is too large",
	}[found.answer]; why != "" {
		note = fmt.Sprintf("%s/robots.txt %s, so these are the Caddyfile's rules alone", s.origin(), why)
	}
	return found, note
}

// fileName is what findings call the site's starting file.
func (s site) fileName() string { return cmp.Or(s.handler.File, s.origin()+"/robots.txt") }
