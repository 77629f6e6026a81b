// Package lint finds what is wrong with a policy: in its file, and in what the configuration adds to that.
package lint

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
	"github.com/caddyrobots/caddy-robots/internal/spell"
	"github.com/caddyrobots/caddy-robots/robots"
)

// Finding is a problem, and the file that it is in.
type Finding struct {
	File string `json:"file"`
	robots.Problem
}

// Served is the name by which findings refer to the merged file.
const Served = "served robots.txt"

// Policy returns the problems of a policy whose starting file has this name. One
// that the starting file has by itself is reported at its line there.
func Policy(p *enforce.Policy, name string) []Finding {
	found, host := []Finding{}, ""
	if u, err := url.Parse(name); err == nil {
		host = hostname.Name(u.Host)
	}
	problems := lintPolicy(p, host)
	if len(problems) == 0 || p.Start() == p.File().String() {
		for _, problem := range problems {
			found = append(found, Finding{name, problem})
		}
		return found
	}
	// The merge moves lines, so a problem is told from its twin by its message up to any line number.
	gist := func(p robots.Problem) string { before, _, _ := strings.Cut(p.Message, " line "); return before }
	original := map[string][]robots.Problem{}
	for _, problem := range lintPolicy(p.Draft(p.Start()), host) {
		original[gist(problem)] = append(original[gist(problem)], problem)
	}
	for _, problem := range problems {
		if twins := original[gist(problem)]; len(twins) > 0 {
			found, original[gist(problem)] = append(found, Finding{name, twins[0]}), twins[1:]
		} else {
			found = append(found, Finding{Served, problem})
		}
	}
	return found
}

// FileName returns the problem of a file whose name is a near miss of robots.txt.
func FileName(path string) []Finding {
	name := filepath.Base(path)
	lower := strings.ToLower(name)
	if name == "robots.txt" || !slices.Contains([]string{"robots.txt.txt", "robots"}, lower) &&
		(spell.Nearest(lower, []string{"robots.txt"}) == "" || strings.ContainsAny(lower, "0123456789-_")) {
		return nil
	}
	return []Finding{{path, robots.Problem{
		Line: 1, Message: fmt.Sprintf("the file is named %q, and crawlers ask only for /robots.txt", name), Fix: "rename it to robots.txt, in lower case",
	}}}
}

func lintPolicy(p *enforce.Policy, host string) []robots.Problem {
	found := slices.Concat(robots.Lint(p.File()), lintSearch(p), lintNames(p), lintNoindex(p), lintSitemaps(p, host), lintSize(p), lintConfig(p))
	slices.SortStableFunc(found, func(a, b robots.Problem) int { return a.Line - b.Line })
	return found[:min(len(found), robots.MaxProblems)]
}

// searchEngines are those that a site can hardly mean to lose.
var searchEngines = []string{"Googlebot", "bingbot"}

func lintSearch(p *enforce.Policy) (found []robots.Problem) {
	f := p.File()
	var groups []*robots.Group
	for _, name := range searchEngines {
		g := f.Group(p.Catalogue().Lookup(name).Names...)
		if g == nil || slices.Contains(groups, g) {
			continue
		}
		groups = append(groups, g)
		rules := g.Rules()
		home, other := g.Match("/"), g.Match("/any-page")
		if !home.Allowed && !other.Allowed && !slices.ContainsFunc(rules, func(r robots.Rule) bool { return r.Allow && r.Pattern != "" }) {
			found = append(found, robots.Problem{
				Line: home.Rule.Line, Message: fmt.Sprintf("%q shuts search engines out of the whole site, %s among them", home.Rule, name),
				Fix: "remove it, unless the site must not be crawled; to keep pages out of search, use noindex instead",
			})
		} else if lost := droppedRule(f.Group(), g); lost != "" && f.Group().Match("/").Allowed {
			found = append(found, robots.Problem{
				Line: g.Line, Advice: true, Fix: "repeat in this group the rules that it should obey too",
				Message: fmt.Sprintf("a group that names %s hides the group for *, so it may crawl what that disallows, such as %.60q", g.Name, lost),
			})
		}
	}
	return found
}

// droppedRule returns a pattern that one group disallows and another does not mention, or "".
func droppedRule(before, after *robots.Group) string {
	if before == nil || before == after {
		return ""
	}
	rules := before.Rules()
	for _, r := range rules[:min(len(rules), sampledRules)] {
		if !r.Allow && !before.Match(robots.Example(r.Pattern)).Allowed {
			if result := after.Match(robots.Example(r.Pattern)); result.Allowed && (result.Rule == nil || result.Rule.Pattern == "/") {
				return r.Pattern
			}
		}
	}
	return ""
}

// sampledRules is how many of a list of rules are tried against a group, each of which costs a match.
const sampledRules = 1000

func lintNames(p *enforce.Policy) (found []robots.Problem) {
	catalogue, words := p.Catalogue(), slices.Clone(p.Config().Deny)
	for _, g := range p.Config().Groups {
		words = append(words, g.Who...)
	}
	var byPurpose bots.Purposes
	for _, word := range words {
		set, _ := bots.ParsePurposes(word)
		byPurpose |= set
	}
	// Googlebot-News is never sent either, but no one expects it to stop a request.
	for _, g := range p.File().Groups() {
		if b := catalogue.Lookup(g.Name); b != nil && b.Control && b.Purpose != bots.Search && !byPurpose.Has(b.Purpose) {
			found = append(found, robots.Problem{
				Line: g.Line, Advice: true, Fix: "keep it: " + b.Operator + " reads it from the file",
				Message: b.Name + " cannot be enforced, since no request carries that name",
			})
		}
	}
	return found
}

func lintNoindex(p *enforce.Policy) (found []robots.Problem) {
	google := p.File().Group(p.Catalogue().Lookup("Googlebot").Names...)
	hidden := func(pattern string) bool {
		result := google.Match(robots.Example(pattern))
		if !result.Allowed {
			found = append(found, robots.Problem{
				Line: result.Rule.Line, Fix: "drop the Disallow, so that crawlers can fetch the pages and see the noindex",
				Message: fmt.Sprintf("%.80q hides the noindex of %.60q, and search engines may list those URLs all the same", result.Rule, pattern),
			})
		}
		return !result.Allowed
	}
	for _, r := range p.Config().Tags {
		if index, _ := robots.ParseDirectives(r.Directives).Permits(); !index && (r.For == "" || strings.EqualFold(r.For, "Googlebot")) {
			hidden(r.Pattern)
		}
	}
	if google != nil {
		lines := google.Noindex()
		if slices.ContainsFunc(lines[:min(len(lines), sampledRules)], func(r robots.Rule) bool { return hidden(r.Pattern) }) {
			found[len(found)-1].Advice = !p.Config().NoindexLines // without it, no one acts on those lines
		}
	}
	if p.Config().NoindexLines {
		return found
	}
	for _, g := range p.File().Groups() {
		if lines := g.Noindex(); len(lines) > 0 {
			return append(found, robots.Problem{
				Line: lines[0].Line, Advice: true, Message: "Google has ignored Noindex lines since 2019",
				Fix: "add noindex_lines to the Caddyfile, which sends them as X-Robots-Tag headers",
			})
		}
	}
	return found
}

// lintSitemaps reports those that a search engine is told of, and may not fetch.
func lintSitemaps(p *enforce.Policy, host string) (found []robots.Problem) {
	locations := slices.Concat(p.File().Sitemaps(), p.Config().Sitemaps)
	slices.Sort(locations)
	for _, location := range slices.Compact(locations[:min(len(locations), sampledRules)]) {
		u, err := url.Parse(location)
		if err != nil || host != "" && u.Host != "" && hostname.Name(u.Host) != host {
			continue
		}
		for _, name := range searchEngines {
			if result := p.File().Group(p.Catalogue().Lookup(name).Names...).Match(u.RequestURI()); !result.Allowed {
				found = append(found, robots.Problem{
					Line: result.Rule.Line, Fix: fmt.Sprintf("add %.80q", "Allow: "+u.RequestURI()+"$"),
					Message: fmt.Sprintf("%.80q disallows the Sitemap %.80q, so %s may not fetch it", result.Rule, location, name),
				})
				break
			}
		}
	}
	return found
}

// lintSize reports a mark that the starting file is within, and the merged one is not.
func lintSize(p *enforce.Policy) (found []robots.Problem) {
	before, after := len(p.Start()), len(p.File().String())
	for _, mark := range []struct {
		size int
		name string
	}{{robots.GoogleReads, "the 500 KiB that Google reads"}, {robots.MaxSize, "the limit of 8 MiB"}} {
		if before <= mark.size && mark.size < after {
			found = append(found, robots.Problem{
				Line: 1, Fix: "shorten the site's file, or the Caddyfile's rules",
				Message: fmt.Sprintf("merging the Caddyfile's rules into %d groups takes the file from %d to %d KiB, past %s: they come first, and the end of the site's own may go unread",
					len(p.File().Groups()), before>>10, after>>10, mark.name),
			})
		}
	}
	return found
}
