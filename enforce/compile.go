package enforce

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/robots"
)

// compiled is the part of a policy that depends on neither the starting file nor
// the catalogue. The policies of one configuration share it.
type compiled struct {
	config        Config
	bind          bots.Purposes
	exempt        exemptions
	trapPaths     robots.Patterns
	checkedPaths  robots.Patterns
	budget        pace.Limits // of the challenge
	configTags    robots.Tags
	presetRules   []robots.Rule
	ownAllows     robots.Patterns
	defaultAction actionFor
	actions       []actionFor  // the most specific first
	rates         []rateLimits // the most specific first
	names         []string     // those that the configuration spells out
}

type rateLimits struct {
	who    bots.Who
	limits pace.Limits // the first is left for Crawl-delay
}

// Compile returns the policy of a configuration, with an empty starting file and
// the built-in catalogue. The configuration must not change afterwards.
func Compile(c Config) (*Policy, error) {
	s, err := compile(c)
	if err != nil {
		return nil, err
	}
	return s.With("", bots.Builtin()), nil
}

// Validate returns the error that [Compile] would, at less cost.
func (c *Config) Validate() error {
	_, err := compile(*c)
	return err
}

// compile reads each value once, and stops at the first mistake.
func compile(c Config) (*compiled, error) {
	exempt, err := parseExemptions(c.Exempt)
	s := &compiled{config: c, exempt: exempt}
	if err := cmp.Or(c.checkWritten(), err, each(c.Bind, s.addBind), each(c.Rates, s.addRate), s.compileChallenge(),
		each(c.Presets, s.addPreset), each(c.Actions, s.addAction)); err != nil {
		return nil, err
	}
	slices.SortStableFunc(s.rates, func(a, b rateLimits) int { return breadth(a.who) - breadth(b.who) })
	slices.SortStableFunc(s.actions, func(a, b actionFor) int { return breadth(a.who) - breadth(b.who) })
	s.defaultAction = newActionFor(bots.Who{}, c.Action)
	s.ownAllows = robots.NewPatterns(c.Allow...)
	s.names = c.spelledNames()
	s.configTags = robots.NewTags(c.Tags)
	s.trapPaths = robots.NewPatterns(s.trapPatterns()...)
	return s, nil
}

func (c *Config) spelledNames() []string {
	words := slices.Concat(c.Deny, c.Exempt)
	for _, g := range c.Groups {
		words = append(words, g.Who...)
	}
	for _, a := range c.Actions {
		words = append(words, a.For...)
	}
	for _, r := range c.Rates {
		words = append(words, r.Who)
	}
	return slices.DeleteFunc(words, func(word string) bool {
		who, err := bots.ParseWho(word)
		return err != nil || who.Name == "" || word == "*"
	})
}

func (s *compiled) addBind(word string) error {
	set, err := bots.ParsePurposes(word)
	s.bind |= set
	if set.Has(bots.Human) {
		return errPeople
	}
	return err
}

// Config returns the configuration, for reading only.
func (s *compiled) Config() *Config { return &s.config }

// Names returns the bots' names that the configuration spells out, for reading only.
func (s *compiled) Names() []string { return s.names }

// Label returns the client's name as the catalogue or the configuration has it.
// It is "" for a name that is the client's own choice, and so unfit to key a table.
func (s *compiled) Label(c bots.Client) string {
	if c.Bot != nil {
		return c.Bot.Name
	}
	for _, name := range s.names {
		if strings.EqualFold(name, c.Name) {
			return name
		}
	}
	return ""
}

func (s *compiled) addRate(r Rate) error {
	limit, err := limitOf(r.Count, r.Per)
	if err != nil {
		return err
	}
	who, err := parseBots(r.Who)
	if err != nil {
		return err
	}
	who.Name = strings.ToLower(who.Name)
	at := slices.IndexFunc(s.rates, func(known rateLimits) bool { return known.who == who })
	if at < 0 {
		at, s.rates = len(s.rates), append(s.rates, rateLimits{who: who})
	}
	limits := s.rates[at].limits[1:]
	free := slices.IndexFunc(limits, func(l pace.Limit) bool { return l == limit || l.Burst == 0 })
	if free < 0 {
		return fmt.Errorf("%s has more than %d rates", r.Who, len(limits))
	}
	limits[free] = limit
	return nil
}

func limitOf(count int, per Duration) (pace.Limit, error) {
	if count < 1 || per > year || per/Duration(count) < Duration(time.Microsecond) {
		return pace.Limit{}, errors.New("a rate needs a count of at least 1, a period of up to a year, and at most a million requests a second")
	}
	return pace.Limit{Interval: time.Duration(per) / time.Duration(count), Burst: count}, nil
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

func (s *compiled) trapPatterns() []string {
	patterns := make([]string, len(s.config.Traps))
	for i, t := range s.config.Traps {
		patterns[i] = t.Pattern
	}
	return patterns
}
