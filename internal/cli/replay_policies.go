package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
	"github.com/caddyrobots/caddy-robots/internal/inspect"
)

// maxReplayHosts is how many hosts of a log have a policy of their own. Hosts
// are the clients' choice. Past it, a site's first host stands for its others.
const maxReplayHosts = 4096

// logHosts finds the policies for the hosts of a log, in a config.
type logHosts struct {
	cmd  *cobra.Command
	from *policyFlags
	// chosen is the site of --host, or the only one. If there is neither, noChoice says so.
	chosen   app.Address
	noChoice error

	byName map[string]*logHost
	bySite map[*app.Site]*logHost
}

// logHost is nil for a host to leave out.
type logHost struct {
	*source
	fixed *inspect.Site // is set if all its requests meet the same policies
}

func replaySites(cmd *cobra.Command, from *policyFlags) (inspect.Sites, error) {
	if from.config+from.file+from.url == "" {
		return &inspect.OnePolicy{Policy: inspect.Plain("")}, nil
	}
	if from.config == "" {
		s, err := from.load(cmd, "")
		if err != nil {
			return nil, err
		}
		return &inspect.OnePolicy{Policy: s.file}, nil
	}
	if err := from.loadConfig(); err != nil {
		return nil, err
	}
	hosts := &logHosts{cmd: cmd, from: from, byName: map[string]*logHost{}, bySite: map[*app.Site]*logHost{}}
	hosts.chosen, hosts.noChoice = from.addresses.Find(from.host)
	if hosts.noChoice != nil && (from.host != "" || len(from.addresses) == 0) {
		return nil, hosts.noChoice
	}
	return hosts, nil
}

// fetchesAtOnce is how many hosts' files are fetched side by side.
const fetchesAtOnce = 32

// Prepare implements inspect.Sites.
func (l *logHosts) Prepare(names []string) {
	var fetches errgroup.Group
	fetches.SetLimit(fetchesAtOnce)
	for _, name := range names {
		if _, known := l.byName[name]; known || len(l.byName) >= maxReplayHosts {
			continue
		}
		// Find reports any error.
		if h, _ := l.host(name); h != nil && h.draft == nil {
			fetches.Go(func() error {
				h.address.Lookup(l.cmd.Context(), enforce.RobotsPath, "", nil)
				return nil
			})
		}
	}
	_ = fetches.Wait()
}

// Find implements inspect.Sites.
func (l *logHosts) Find(name, target, userAgent string) (*inspect.Site, error) {
	h, err := l.host(name)
	if h == nil || err != nil {
		return nil, err
	}
	if h.fixed != nil {
		return h.fixed, nil
	}
	route := h.lookup(target, userAgent)
	if len(route.Stops) == 0 {
		return nil, nil
	}
	site := &inspect.Site{Name: route.Stops[0].HostName(h.address.Host()), Budget: route.Stops[0].Name(), Policies: route.Policies()}
	if !route.Varies {
		h.fixed = site
	}
	return site, nil
}

func (l *logHosts) host(name string) (*logHost, error) {
	if h, known := l.byName[name]; known {
		return h, nil
	}
	h, err := l.find(strings.Clone(name))
	if err == nil && len(l.byName) < maxReplayHosts && len(name) <= 2*hostname.Longest {
		l.byName[strings.Clone(name)] = h
	}
	return h, err
}

func (l *logHosts) find(name string) (*logHost, error) {
	address, found := l.chosen, l.noChoice == nil
	if name != "" {
		named, err := l.from.addresses.Find(name)
		address, found = named, err == nil && (l.from.host == "" || named.IsPartOf(l.chosen))
	} else if !found {
		return nil, fmt.Errorf("the log names no host, and %w", l.noChoice)
	}
	if !found {
		return nil, nil
	}
	if first := l.bySite[address.Sites[0]]; first != nil && len(l.byName) >= maxReplayHosts {
		return first, nil
	}
	s, err := l.from.load(l.cmd, address.Origin())
	h := &logHost{source: s}
	l.bySite[address.Sites[0]] = cmp.Or(l.bySite[address.Sites[0]], h)
	return h, err
}
