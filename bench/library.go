package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	medama "github.com/medama-io/go-useragent"
	mileusna "github.com/mileusna/useragent"
	"github.com/temoto/robotstxt"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/robots"
)

// nanosEach returns a contender that calls fn on each input in turn for a while.
func nanosEach[T any](inputs []T, fn func(T)) func() float64 {
	return func() float64 {
		runtime.GC()
		calls, start := 0, time.Now()
		for ; time.Since(start) < 150*time.Millisecond; calls += len(inputs) {
			for _, input := range inputs {
				fn(input)
			}
		}
		return float64(time.Since(start)) / float64(calls)
	}
}

// recipe is the regular expression that operators build from ai.robots.txt's names.
func recipe() string {
	var list map[string]any
	check(json.Unmarshal([]byte(corpus("bot-lists/ai-robots.json")), &list))
	names := slices.Sorted(maps.Keys(list))
	for i, name := range names {
		names[i] = regexp.QuoteMeta(name)
	}
	return "(" + strings.Join(names, "|") + ")"
}

func library() {
	table("Classifying a User-Agent", "list", "medama-io/go-useragent", "mileusna/useragent", "the regexp recipe")
	catalogue, parser, pattern := bots.Builtin(), medama.NewParser(), regexp.MustCompile(recipe())
	for _, list := range []string{"browsers-common", "browsers-devices", "automated"} {
		agents := corpusLines("user-agents/" + list + ".txt")
		ns := interleave(
			nanosEach(agents, func(ua string) { catalogue.Classify(ua) }), nanosEach(agents, func(ua string) { parser.Parse(ua) }),
			nanosEach(agents, func(ua string) { mileusna.Parse(ua) }), nanosEach(agents[:500], func(ua string) { pattern.MatchString(ua) }))
		row("%s | %.1fx | %.0fx | %.0fx", list, ns[1]/ns[0], ns[2]/ns[0], ns[3]/ns[0])
	}

	table("Against temoto/robotstxt", "file", "matching a path", "compiling")
	small := slices.DeleteFunc(slices.Clone(realSites()), func(s realSite) bool { n := countRules(s); return n == 0 || n > 30 })
	matchAndCompile(fmt.Sprintf("the %d files of up to 30 rules", len(small)), small...)
	for _, name := range []string{"github.com", "www.uber.com", "www.linkedin.com", "docs.oracle.com"} {
		matchAndCompile(fmt.Sprintf("%s, %d rules", name, countRules(siteNamed(name))), siteNamed(name))
	}
}

var ruleLine = regexp.MustCompile(`(?im)^\s*(dis)?allow\s*:`)

func countRules(s realSite) int { return len(ruleLine.FindAllString(s.Robots, -1)) }

// matchAndCompile gives both libraries their group ready, and the corpus's probes as paths.
func matchAndCompile(title string, sites ...realSite) {
	type probe struct {
		ours *robots.Group
		peer *robotstxt.Group
		path string
	}
	var probes []probe
	var texts []string
	for _, s := range sites {
		peer, err := robotstxt.FromString(s.Robots)
		if err != nil {
			continue // the peer rejects some real files
		}
		texts = append(texts, s.Robots)
		ours := robots.Parse(s.Robots)
		if len(s.Probes) == 0 && len(sites) == 1 {
			for _, path := range pathsOf(ours.Group()) {
				probes = append(probes, probe{ours.Group(), peer.FindGroup("*"), path})
			}
		}
		for _, p := range s.Probes {
			probes = append(probes, probe{ours.Group(p.Agent), peer.FindGroup(p.Agent), p.Path})
		}
	}
	probes = slices.Repeat(probes, 200/len(probes)+1)
	ns := interleave(
		nanosEach(probes, func(p probe) { p.ours.Match(p.path) }), nanosEach(probes, func(p probe) { p.peer.Test(p.path) }),
		nanosEach(texts, func(text string) { robots.Parse(text) }), nanosEach(texts, func(text string) { must(robotstxt.FromString(text)) }))
	row("%s | %.1fx | %.1fx", title, ns[1]/ns[0], ns[3]/ns[2])
}

// pathsOf returns pages from all over a group's rules.
func pathsOf(g *robots.Group) (paths []string) {
	rules := g.Rules()
	for i := range 1000 {
		paths = append(paths, rules[i*7919%len(rules)].Pattern+"index.html")
	}
	return paths
}
