package lint

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/internal/spell"
	"github.com/caddyrobots/caddy-robots/robots"
)

// lintConfig advises on what the configuration may say, but likely does not mean.
func lintConfig(p *enforce.Policy) (found []robots.Problem) {
	advise := func(name, fix, format string, args ...any) {
		problem := robots.Problem{Line: 1, Advice: true, Message: fmt.Sprintf(format, args...), Fix: fix}
		if g := p.File().Group(name); g != nil {
			problem.Line = g.Line
		}
		found = append(found, problem)
	}
	var known []string
	for _, name := range p.Names() {
		if p.Catalogue().Lookup(name) != nil {
			continue
		}
		if known == nil {
			known = p.Catalogue().NamesFor(^bots.Purposes(0))
		}
		fix := "check its spelling against the bot's User-Agent"
		if meant := likelyName(name, known); meant != "" {
			fix = fmt.Sprintf("write %q if you meant that", meant)
		} else if slices.Contains([]string{".php", ".html", ".xml", ".json", ".txt"}, path.Ext(name)) {
			fix = fmt.Sprintf("write %q if you meant a path", "/"+name)
		}
		advise(name, fix, "no known bot is named %q", name)
	}

	config := p.Config()
	patterns := slices.Concat(config.Allow, config.Disallow)
	var start *robots.File
	for _, g := range config.Groups {
		patterns = append(patterns, slices.Concat(g.Allow, g.Disallow)...)
		// A group that is empty, or only allows "/", is there to allow everything.
		if len(g.Disallow) == 0 && g.CrawlDelay == 0 && (len(g.Allow) == 0 || slices.Contains(g.Allow, "/")) {
			continue
		}
		if start == nil {
			start = robots.Parse(p.Start())
		}
		if name, lost := lostToGroup(p, start, g.Who); lost != "" {
			advise(name, "repeat in the group the rules that it should keep, or use rate to slow a bot",
				"the Caddyfile's group for %s replaces its rules in the starting file, so it may now crawl %.60q", name, lost)
		}
	}
	for _, r := range config.Tags {
		patterns = append(patterns, r.Pattern)
	}
	for _, pattern := range patterns {
		if strings.HasSuffix(pattern, ",") || strings.Contains(pattern, `\`) {
			advise("*", "separate patterns by spaces alone; only * and a final $ are special", "the comma or backslash in %.80q is part of the path", pattern)
		}
	}
	return found
}

// lostToGroup returns one of a group's names, and a pattern that the starting file alone disallows it.
func lostToGroup(p *enforce.Policy, start *robots.File, who []string) (name, pattern string) {
	tried := map[*robots.Group]bool{}
	for _, word := range who {
		for _, name := range p.Catalogue().Expand(word) {
			before, after := start.Group(name), p.File().Named(name)
			if after == nil || tried[before] || !after.Match("/").Allowed {
				continue
			}
			tried[before] = true
			if lost := droppedRule(before, after); lost != "" {
				return name, lost
			}
		}
	}
	return "", ""
}

func likelyName(word string, known []string) string {
	at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, word+"bot") })
	if at >= 0 {
		return known[at]
	}
	return spell.Nearest(word, known)
}
