package enforce

import (
	"slices"
	"strings"

	"github.com/gaissmai/bart"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// exemptions is who is never refused.
type exemptions struct {
	networks *bart.Lite
	who      []bots.Who
	patterns []string
}

func (e *exemptions) add(word string) error {
	switch {
	case strings.HasPrefix(word, "/"), strings.HasPrefix(word, "*") && word != "*":
		e.patterns = append(e.patterns, word)
		return checkPattern(word)
	case identity.LooksLikeAddress(word):
		network, err := identity.ParsePrefix(word)
		if e.networks == nil {
			e.networks = new(bart.Lite)
		}
		e.networks.Insert(network)
		return err
	}
	who, err := parseBots(word)
	e.who = append(e.who, who)
	return err
}

// covers reports whether the client is exempt. An impostor is not the bot that it names.
func (e *exemptions) covers(r *Request) bool {
	return e.networks != nil && r.Address.IP.IsValid() && e.networks.Contains(r.Address.IP) ||
		r.Identity != identity.Impostor && slices.ContainsFunc(e.who, func(who bots.Who) bool { return who.Selects(r.Client) })
}
