package enforce

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/robots"
)

// Settings is a compiled [Config]: all of a policy that depends on neither the
// starting file nor the catalogue. It is immutable.
type Settings struct {
	config      Config
	status      int
	bind        bots.Purposes
	exempt      exemptions
	exemptPaths robots.Patterns
	trapPaths   robots.Patterns
	tags        robots.Tags
	rates       []rateLimits // the most specific first
	names       []string     // those that the configuration spells out
}

type rateLimits struct {
	who    bots.Who
	limits pace.Limits // the first is left for Crawl-delay
}

// Compile checks a configuration, which must not change afterwards.
func Compile(c Config) (*Settings, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	s := &Settings{config: c, status: cmp.Or(c.Action.Status, http.StatusForbidden)}
	for _, word := range c.Bind {
		set, _ := bots.ParsePurposes(word)
		s.bind |= set
	}
	if err := cmp.Or(each(c.Exempt, s.exempt.add), each(c.Rates, s.addRate)); err != nil {
		return nil, err
	}
	slices.SortStableFunc(s.rates, func(a, b rateLimits) int { return breadth(a.who) - breadth(b.who) })
	words := slices.Concat(c.Deny, c.Exempt)
	for _, g := range c.Groups {
		words = append(words, g.Who...)
	}
	for _, r := range c.Rates {
		words = append(words, r.Who)
	}
	s.names = slices.DeleteFunc(words, func(word string) bool {
		who, err := bots.ParseWho(word)
		return err != nil || who.Name == "" || word == "*"
	})
	s.tags = robots.NewTags(c.Tags)
	s.exemptPaths = robots.NewPatterns(s.exempt.patterns...)
	s.trapPaths = robots.NewPatterns(s.trapPatterns()...)
	return s, nil
}

// Config returns the configuration, for reading only.
func (s *Settings) Config() *Config { return &s.config }

// ForPeople returns the configuration's tags, and whether they are all that
// [Policy.Decide] can have for a person, whatever the starting file.
func (s *Settings) ForPeople() (tags robots.Tags, onlyTags bool) {
	return s.tags, len(s.config.Traps) == 0 && !s.config.NoindexLines
}

// Names returns the bots' names that the configuration spells out, for reading only.
func (s *Settings) Names() []string { return s.names }

// Label returns the client's name as the catalogue or the configuration has it.
// It is "" for a name that is the client's own choice, and so unfit to key a table.
func (s *Settings) Label(c bots.Client) string {
	if c.Bot != nil {
		return c.Bot.Name
	}
	for _, name := range s.names {
		if len(name) == len(c.Name) && strings.EqualFold(name, c.Name) {
			return name
		}
	}
	return ""
}

func (s *Settings) addRate(r Rate) error {
	who, _ := bots.ParseWho(r.Who)
	who.Name = strings.ToLower(who.Name)
	at := slices.IndexFunc(s.rates, func(known rateLimits) bool { return known.who == who })
	if at < 0 {
		at, s.rates = len(s.rates), append(s.rates, rateLimits{who: who})
	}
	limits, limit := s.rates[at].limits[1:], pace.Limit{Interval: time.Duration(r.Per) / time.Duration(r.Count), Burst: r.Count}
	free := slices.IndexFunc(limits, func(l pace.Limit) bool { return l == limit || l.Burst == 0 })
	if free < 0 {
		return fmt.Errorf("%s has more than %d rates", r.Who, len(limits))
	}
	limits[free] = limit
	return nil
}

// breadth orders a name before one purpose, that before "ai", and "*" last.
func breadth(who bots.Who) int {
	switch {
	case who.Name == "*":
		return 3
	case who.Name != "":
		return 0
	case who.Purposes&(who.Purposes-1) == 0:
		return 1
	}
	return 2
}

func (s *Settings) trapPatterns() []string {
	patterns := make([]string, len(s.config.Traps))
	for i, t := range s.config.Traps {
		patterns[i] = t.Pattern
	}
	return patterns
}
