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
	if err := first(each(c.Exempt, s.exempt.add), each(c.Rates, s.addRate)); err != nil {
		return nil, err
	}
	slices.SortStableFunc(s.rates, func(a, b rateLimits) int { return breadth(a.who) - breadth(b.who) })
	words := slices.Clone(c.Deny)
	for _, g := range c.Groups {
		words = append(words, g.Who...)
	}
	for _, r := range c.Rates {
		words = append(words, r.Who)
	}
	s.names = slices.DeleteFunc(words, func(word string) bool { who, _ := bots.ParseWho(word); return who.Name == "" })
	s.exemptPaths = robots.NewPatterns(s.exempt.patterns...)
	s.trapPaths = robots.NewPatterns(s.trapPatterns()...)
	return s, nil
}

// Config returns the configuration, for reading only.
func (s *Settings) Config() *Config { return &s.config }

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

// additions returns what the configuration writes into the starting file.
func (s *Settings) additions(catalogue *bots.Catalogue) robots.Additions {
	c := &s.config
	add := robots.Additions{
		Rules:         rulesOf(c.Allow, slices.Concat(c.Disallow, s.trapPatterns())),
		CrawlDelay:    time.Duration(c.CrawlDelay),
		ContentSignal: strings.Join(c.ContentSignals, ", "),
	}
	for _, location := range c.Sitemaps {
		if location[0] != '/' {
			add.Sitemaps = append(add.Sitemaps, location)
		}
	}

	// A name that is spelled out in one place is not written again for its purpose
	// in another, so that "deny ai" and "group ChatGPT-User" make an exception. But
	// a group that only allows some paths means nothing alone: it opens those in the denial.
	spelled, excepted := map[string]bool{}, map[string]bool{}
	for _, word := range c.Deny {
		spelled[strings.ToLower(word)] = true
	}
	for _, g := range c.Groups {
		opensPart := len(g.Allow) > 0 && len(g.Disallow) == 0 && !slices.Contains(g.Allow, "/")
		for _, word := range g.Who {
			spelled[strings.ToLower(word)] = true
			if !opensPart {
				for _, name := range namesOf([]string{word}, catalogue, nil) {
					excepted[strings.ToLower(name)] = true
				}
			}
		}
	}
	denied := namesOf(c.Deny, catalogue, excepted)
	if at := slices.Index(denied, "*"); at >= 0 {
		// On its own, since the common Allow rules are for "*" and not for named groups.
		denied = slices.Delete(denied, at, at+1)
		add.Groups = append(add.Groups, robots.NewGroup{Names: []string{"*"}, Deny: true})
	}
	for _, g := range c.Groups {
		add.Groups = append(add.Groups, robots.NewGroup{
			Names: namesOf(g.Who, catalogue, spelled), Rules: rulesOf(g.Allow, g.Disallow), CrawlDelay: time.Duration(g.CrawlDelay),
		})
	}
	add.Groups = append(add.Groups, robots.NewGroup{Names: denied, Deny: true})
	add.Groups = slices.DeleteFunc(add.Groups, func(g robots.NewGroup) bool { return len(g.Names) == 0 })
	return add
}

// namesOf writes purposes out as their bots' names, less those to leave out.
func namesOf(words []string, catalogue *bots.Catalogue, leaveOut map[string]bool) []string {
	var names []string
	seen := map[string]bool{}
	for _, word := range words {
		expanded := []string{word}
		set, err := bots.ParsePurposes(word)
		if err == nil {
			expanded = catalogue.NamesFor(set)
		} else if b := catalogue.Lookup(word); b != nil && !slices.Contains(b.Names, b.Name) {
			expanded = b.Names[:1] // it answers to another name than the one it sends
		}
		for _, name := range expanded {
			if key := strings.ToLower(name); !seen[key] && (err != nil || !leaveOut[key]) {
				seen[key] = true
				names = append(names, name)
			}
		}
	}
	return names
}

func rulesOf(allow, disallow []string) []robots.Rule {
	var rules []robots.Rule
	seen := map[robots.Rule]bool{}
	for i, pattern := range slices.Concat(allow, disallow) {
		if r := (robots.Rule{Allow: i < len(allow), Pattern: pattern}); !seen[r] {
			seen[r] = true
			rules = append(rules, r)
		}
	}
	return rules
}
