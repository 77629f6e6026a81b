// Package enforce decides what a request gets. [Policy.Decide] is the one
// function that does: the handler, the commands, the console and the log replay
// all call it.
package enforce

import (
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/robots"
)

// Policy is a [Config] merged into a starting file: the robots.txt that is served,
// with all that is needed to enforce it. It is immutable and safe for concurrent use.
type Policy struct {
	*compiled
	catalogue *bots.Catalogue
	start     string
	file      *robots.File
	tagRules  []robots.TagRule
	tags      robots.Tags
	hasNames  bool
	open      openTargets
	// bindsNoOne holds the group that states a preference, and the starting file's groups for
	// catalogued tools. Block lists that sites copy from each other name Java and Wget, and mean no harm to them.
	bindsNoOne map[*robots.Group]bool
}

// With returns the policy that the same configuration makes of another starting file and catalogue.
func (s *compiled) With(start string, catalogue *bots.Catalogue) *Policy {
	add := s.additions(start, catalogue)
	return s.policy(start, robots.Merge(start, add), add.Groups, catalogue)
}

// Draft returns the policy that would hold if text were the served file.
func (p *Policy) Draft(text string) *Policy {
	return p.policy(text, text, p.additions("", p.catalogue).Groups, p.catalogue)
}

func (s *compiled) policy(start, served string, own []robots.NewGroup, catalogue *bots.Catalogue) *Policy {
	p := &Policy{compiled: s, catalogue: catalogue, start: start, file: robots.Parse(served), bindsNoOne: map[*robots.Group]bool{}}
	p.tagRules, p.tags = s.config.Tags, s.configTags
	if s.config.NoindexLines {
		p.tagRules = slices.Concat(p.tagRules, noindexRules(p.file))
		p.tags = robots.NewTags(p.tagRules)
	}
	p.hasNames = slices.ContainsFunc(p.file.Groups(), func(g *robots.Group) bool { return g != p.file.Group() })
	if p.hasNames && !s.bind.Has(bots.Tool) {
		for b := range catalogue.All() {
			if b.Purpose != bots.Tool {
				continue
			}
			if g := p.file.Named(b.Names[0]); g != nil {
				p.bindsNoOne[g] = true
			}
		}
		for _, g := range own {
			for _, name := range g.Names {
				delete(p.bindsNoOne, p.file.Named(name))
			}
		}
	}
	if g := p.file.Named(robots.TrainingToken); g != nil {
		p.bindsNoOne[g] = true
	}
	p.open = newOpenTargets(slices.Concat(p.file.Licenses(), s.config.Licenses))
	return p
}

// Noindex lines are honoured up to these limits, which keep a response's headers small.
const (
	maxNoindexRules = 100_000
	maxNoindexNames = 32
)

func noindexRules(f *robots.File) (rules []robots.TagRule) {
	names := 0
	for _, g := range f.Groups() {
		name, _, _ := strings.Cut(g.Name, "/")
		if g == f.Group() {
			name = ""
		} else if bots.CheckName(name) != nil || names == maxNoindexNames {
			continue
		}
		patterns := g.Noindex()
		if name != "" && len(patterns) > 0 {
			names++
		}
		for _, r := range patterns[:min(len(patterns), maxNoindexRules-len(rules))] {
			rules = append(rules, robots.TagRule{Pattern: r.Pattern, Directives: []string{"noindex"}, For: name})
		}
	}
	return rules
}

// Catalogue returns the catalogue that the policy was compiled with.
func (p *Policy) Catalogue() *bots.Catalogue { return p.catalogue }

// Start returns the text of the starting file.
func (p *Policy) Start() string { return p.start }

// File returns the served file, less the lines that depend on the host.
func (p *Policy) File() *robots.File { return p.file }

// TagRules returns the X-Robots-Tag rules, for reading only.
func (p *Policy) TagRules() []robots.TagRule { return p.tagRules }

// Served returns the robots.txt of an origin such as "https://example.com".
func (p *Policy) Served(origin string) string {
	text, separator := p.file.String(), "\n"
	if text == "" {
		separator = ""
	} else if !strings.HasSuffix(text, "\n") {
		separator = "\n\n"
	}
	add := func(key string, locations, known []string) {
		for _, location := range locations {
			if url := origin + location; location[0] == '/' && !slices.Contains(known, url) {
				known = append(known, url)
				text, separator = text+separator+key+url+"\n", ""
			}
		}
	}
	add("Sitemap: ", p.config.Sitemaps, p.file.Sitemaps())
	add("License: ", p.config.Licenses, p.file.Licenses())
	return text
}

// StartLines returns a function that gives, for a line of [Policy.File], its line in the starting file, or 0 if it was added.
func (p *Policy) StartLines() func(served int) int {
	_, moved := robots.MergeLines(p.start, p.additions(p.start, p.catalogue))
	return func(served int) int {
		if at, found := slices.BinarySearch(moved, served); found {
			return at + 1
		} else if moved == nil {
			return served
		}
		return 0
	}
}
