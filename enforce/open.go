package enforce

import (
	"net/url"
	"slices"

	"github.com/caddyrobots/caddy-robots/internal/hostname"
	"github.com/caddyrobots/caddy-robots/robots"
)

// openTargets are the URLs that a policy points clients to, and so cannot refuse
// them. The key is the path and query, and the value the host names, of which "" is any.
type openTargets map[string][]string

func newOpenTargets(locations []string) openTargets {
	if len(locations) == 0 {
		return nil
	}
	open := openTargets{}
	for _, location := range locations {
		if u, err := url.Parse(location); err == nil && location != "" {
			target := robots.ParseTarget(u.RequestURI()).String()
			open[target] = append(open[target], hostname.Name(u.Host))
		}
	}
	return open
}

func (open openTargets) has(r *Request) bool {
	return slices.ContainsFunc(open[r.Target.String()], func(name string) bool { return name == "" || name == hostname.Name(r.Host) })
}
