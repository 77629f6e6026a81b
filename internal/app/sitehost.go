package app

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/caddyserver/certmagic"

	"github.com/caddyrobots/caddy-robots/internal/hostname"
)

// siteHost is a host as the configuration has it, or for a site with none its server's
// addresses. Unlike a Host header it is not the client's choice, so it can key a table.
type siteHost struct {
	name   string
	people *atomic.Uint64
}

// named returns the site's hosts, of which there is at least one.
func (s *Site) named() []siteHost {
	s.app.named.Do(s.app.nameSites)
	return s.hosts
}

// nameSites has to wait until all routes are provisioned, for which Caddy has no hook.
func (a *App) nameSites() {
	add := func(site *Site, name string) {
		name = cmp.Or(name, site.server.addresses)
		site.hosts = append(site.hosts, siteHost{name, a.Traffic.People(name)})
	}
	for _, address := range a.Addresses() {
		for _, site := range address.Sites {
			add(site, address.name)
		}
	}
	// Those in error routes have no address.
	for _, site := range a.sites {
		if site.hosts == nil {
			add(site, "")
		}
	}
}

// Name is the same for all of the site's hosts.
func (s *Site) Name() string { return s.named()[0].name }

// HostName returns the name under which the requests for a Host header are counted.
func (s *Site) HostName(host string) string { return s.hostFor(host).name }

func (s *Site) hostFor(host string) siteHost {
	hosts := s.named()
	if len(hosts) == 1 {
		return hosts[0]
	}
	name := hostname.Name(host)
	at := slices.IndexFunc(hosts, func(h siteHost) bool { return h.name == name })
	if at < 0 {
		at = slices.IndexFunc(hosts, func(h siteHost) bool { return certmagic.MatchWildcard(name, h.name) })
	}
	return hosts[max(at, 0)]
}

// HostNames returns the names under which requests are counted, in order.
func (a *App) HostNames() []string {
	names := []string{}
	for _, site := range a.sites {
		for _, host := range site.named() {
			names = append(names, host.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
