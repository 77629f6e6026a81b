package enforce

import (
	"cmp"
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

func parseExemptions(words []string) (e exemptions, err error) {
	var patterns []string
	e.networks = new(bart.Lite)
	err = each(words, func(word string) error {
		switch {
		case strings.HasPrefix(word, "/"), strings.HasPrefix(word, "*") && word != "*":
			patterns = append(patterns, word)
			return checkPattern(word)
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
	return r.Address.IP.IsValid() && e.networks.Contains(r.Address.IP) ||
		r.Identity != identity.Impostor && slices.ContainsFunc(e.who, func(who bots.Who) bool { return who.Selects(r.Client) })
}
