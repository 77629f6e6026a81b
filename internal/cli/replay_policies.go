package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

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
	fixed enforce.Chain // is set if all its requests meet the same policies
}

func replayPolicies(cmd *cobra.Command, from *policyFlags) (inspect.Policies, error) {
	if from.config == "" {
		chain := enforce.Chain{inspect.Plain("")}
		if from.file+from.url != "" {
			s, err := from.load(cmd, "")
			if err != nil {
				return nil, err
			}
			chain[0] = s.file
		}
		return func(_, _, _ string) (enforce.Chain, error) { return chain, nil }, nil
	}
	if err := from.loadConfig(); err != nil {
		return nil, err
	}
	hosts := &logHosts{cmd: cmd, from: from, byName: map[string]*logHost{}, bySite: map[*app.Site]*logHost{}}
	hosts.chosen, hosts.noChoice = from.addresses.Find(from.host)
	if hosts.noChoice != nil && (from.host != "" || len(from.addresses) == 0) {
		return nil, hosts.noChoice
	}
	return hosts.policies, nil
}

func (l *logHosts) policies(name, target, userAgent string) (enforce.Chain, error) {
	h, known := l.byName[name]
	if !known {
		var err error
		if h, err = l.find(name); err != nil {
			return nil, err
		}
		if len(l.byName) < maxReplayHosts && len(name) <= 2*hostname.Longest {
			l.byName[strings.Clone(name)] = h
		}
	}
	switch {
	case h == nil:
		return nil, nil
	case h.fixed != nil:
		return h.fixed, nil
	}
	route := h.lookup(target, userAgent)
	if !route.Varies {
		h.fixed = route.Policies()
	}
	return route.Policies(), nil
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
	if first := l.bySite[address.Sites[0]]; first != nil && (len(l.byName) >= maxReplayHosts || l.from.file != "") {
		return first, nil
	}
	s, err := l.from.load(l.cmd, address.Origin())
	h := &logHost{source: s}
	l.bySite[address.Sites[0]] = cmp.Or(l.bySite[address.Sites[0]], h)
	return h, err
}
