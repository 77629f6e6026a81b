package inspect

import (
	"cmp"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
)

// mostSites is how many of a log's hosts are counted apart. They are the clients' choice.
const mostSites = 1000

// OnePolicy gives all of a log's hosts the same policy.
type OnePolicy struct {
	Policy *enforce.Policy
	sites  map[string]*Site
}

// Prepare implements [Sites].
func (*OnePolicy) Prepare([]string) {}

// Find implements [Sites].
func (o *OnePolicy) Find(host, _, _ string) (*Site, error) {
	name := cmp.Or(hostname.Name(host), "the site")
	if o.sites[name] == nil && len(o.sites) >= mostSites {
		name = "other sites"
	}
	if o.sites == nil {
		o.sites = map[string]*Site{}
	}
	if o.sites[name] == nil {
		name = strings.Clone(name)
		o.sites[name] = &Site{Name: name, Budget: name, Policies: enforce.Chain{o.Policy}}
	}
	return o.sites[name], nil
}
