package enforce

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/gaissmai/bart"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/robots"
)

// exemptions is who is never refused.
type exemptions struct {
	networks *bart.Lite
	who      []bots.Who
	paths    robots.Patterns
}

// privateRanges is what "private_ranges" stands for throughout Caddy.
var privateRanges = []string{"192.168.0.0/16", "172.16.0.0/12", "10.0.0.0/8", "127.0.0.0/8", "fd00::/8", "::1/128"}

func parseExemptions(words []string) (e exemptions, err error) {
	var patterns []string
	e.networks = new(bart.Lite)
	err = each(words, func(word string) error {
		switch {
		case strings.HasPrefix(word, "/"), strings.HasPrefix(word, "*") && word != "*":
			patterns = append(patterns, word)
			return checkPattern(word)
		case strings.EqualFold(word, "private_ranges"):
			for _, network := range privateRanges {
				e.networks.Insert(netip.MustParsePrefix(network))
			}
			return nil
		case identity.LooksLikeAddress(word):
			network, err := identity.ParsePrefix(word)
			e.networks.Insert(network)
			return err
		}
		who, err := parseBots(word)
		e.who = append(e.who, who)
		return err
	})
	e.paths = robots.NewPatterns(patterns...)
	return e, cmp.Or(checkQuoting(words), err)
}

// covers reports whether the client is exempt. An impostor is not the bot that it names.
func (e *exemptions) covers(r *Request) bool {
	has := func(addr netip.Addr) bool { return addr.IsValid() && e.networks.Contains(addr) }
	return has(r.Address.IP) || has(r.Address.Translated) ||
		r.Identity != identity.Impostor && slices.ContainsFunc(e.who, func(who bots.Who) bool { return who.Selects(r.Client) })
}
