package app

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/certmagic"

	"github.com/caddyrobots/caddy-robots/internal/hostname"
)

// Address is one at which the configuration serves a site with the robots directive.
type Address struct {
	// Sites holds its robots handlers, in the order of its routes.
	Sites []*Site

	server *server
	scheme string
	name   string // may hold wildcards, and is "" for any host
	port   string
	// taken is what all servers of the configuration listen on.
	taken listeners
}

// Addresses is those of a configuration, in the order that they match.
type Addresses []Address

// Addresses may be called once the whole configuration is provisioned.
func (a *App) Addresses() (all Addresses) {
	servers := slices.SortedFunc(maps.Values(a.servers), func(a, b *server) int { return strings.Compare(a.Name(), b.Name()) })
	taken := a.allListeners()
	for _, s := range servers {
		at := map[string]int{}
		for _, p := range placements(s.Routes, s.NamedRoutes, []string{""}) {
			if _, seen := at[p.host]; !seen {
				at[p.host], all = len(all), append(all, s.address(p.host))
				all[at[p.host]].taken = taken
			}
			all[at[p.host]].Sites = append(all[at[p.host]].Sites, p.site)
		}
	}
	return all
}

func (s *server) address(name string) Address {
	a := Address{server: s, scheme: "http", name: name}
	if len(s.TLSConnPolicies) > 0 {
		a.scheme = "https"
	}
	if len(s.listeners) > 0 && s.listeners[0].StartPort > 0 {
		a.port = strconv.Itoa(int(s.listeners[0].StartPort))
	}
	return a
}

// Host returns a Host header that reaches the address.
func (a Address) Host() string {
	name := cmp.Or(strings.ReplaceAll(a.name, "*", "www"), "localhost")
	if a.port == "" {
		return name
	}
	return hostname.Authority(a.scheme, net.JoinHostPort(name, a.port))
}

// Origin returns "https://example.com", say.
func (a Address) Origin() string { return a.scheme + "://" + a.Host() }

// OwnOrigin is Origin with the scheme and port of the configuration, whichever were asked for.
func (a Address) OwnOrigin() string { return a.server.address(a.name).Origin() }

// IsPartOf reports whether two addresses come from one site block, which has a handler on each of its servers.
func (a Address) IsPartOf(other Address) bool {
	ours, theirs := a.Sites[0], other.Sites[0]
	return ours == theirs || a.name != "" && a.name == other.name && ours.compiler == theirs.compiler
}

// ErrNoSites is the error for a configuration that does not use the module.
var ErrNoSites = errors.New("no site of the configuration has the robots directive")

// Find returns the address for a host, which may have a scheme and a port,
// under that name. With no host, it returns that of the only site.
func (all Addresses) Find(host string) (Address, error) {
	if len(all) == 0 {
		return Address{}, ErrNoSites
	}
	if host == "" && !slices.ContainsFunc(all, func(a Address) bool { return !a.IsPartOf(all[0]) }) {
		return all[0], nil
	}
	if !strings.Contains(host, "://") {
		host = "//" + host
	}
	u, err := url.Parse(host)
	if err != nil {
		return Address{}, err
	}
	name := strings.Trim(hostname.Name(u.Host), "[]")
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	best, bestFit := Address{}, 0
	for _, a := range all {
		if fit := a.fit(u.Scheme, name, port); fit > bestFit && u.Host != "" && !a.isAnothers(u.Port()) {
			best, bestFit = a, fit
		}
	}
	if bestFit > 0 {
		// A proxy or a port mapping in front may give it another scheme or port.
		if u.Scheme == "https" && best.scheme != u.Scheme {
			best.scheme, best.port = u.Scheme, ""
		}
		best.name, best.port = cmp.Or(name, best.name), cmp.Or(u.Port(), best.port)
		return best, nil
	}
	hosts := make([]string, min(len(all), 10))
	for i := range hosts {
		hosts[i] = all[i].Host()
	}
	if u.Host == "" {
		return Address{}, fmt.Errorf("there are several sites: choose one with --host, such as %s", strings.Join(hosts, ", "))
	}
	return Address{}, fmt.Errorf("no site with the robots directive answers for %q: there is %s", u.Host, strings.Join(hosts, ", "))
}

// Names reports whether a site has the host among its names. One that answers for any host has none.
func (all Addresses) Names(host string) bool {
	return slices.ContainsFunc(all, func(a Address) bool { return a.name != "" && certmagic.MatchWildcard(hostname.Name(host), a.name) })
}

// isAnothers reports whether a port leads to another server. Any that none listens on may be mapped to this one.
func (a Address) isAnothers(port string) bool {
	number, _ := strconv.ParseUint(port, 10, 16)
	return a.taken.has(uint(number)) && !a.server.listeners.has(uint(number))
}

// fit is 0 if the address does not answer for the name, and else the greater, the
// more of it agrees. The port and scheme only break ties, since a proxy in front may change them.
func (a Address) fit(scheme, name, port string) (fit int) {
	if a.name != "" && !certmagic.MatchWildcard(name, a.name) {
		return 0
	}
	for _, agrees := range []bool{a.port == port, a.name == name, a.name != "", a.scheme == scheme, true} {
		fit *= 2
		if agrees {
			fit++
		}
	}
	return fit
}
