package enforce

import (
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/caddyrobots/caddy-robots/internal/spell"
	"github.com/caddyrobots/caddy-robots/internal/text"
	"github.com/caddyrobots/caddy-robots/robots"
)

// Preset disallows an application's endless and costly URLs, and leaves what readers and search engines need.
type Preset struct {
	// "mediawiki", "dokuwiki", "wordpress", "gitea", "forgejo", "cgit" or "gitweb".
	App string `json:"app"`
	// The path below which the application is. Default: the whole site.
	Prefix string `json:"prefix,omitempty"`
}

// Each line of a preset's file is "kind | values". See patternsOf for the kinds.
//
//go:embed presets/*.txt
var presetFiles embed.FS

var presetApps = []string{"mediawiki", "dokuwiki", "wordpress", "gitea", "forgejo", "cgit", "gitweb"}

func (s *compiled) addPreset(p Preset) error {
	at, err := spell.Index("preset", p.App, presetApps)
	if err != nil {
		return err
	}
	prefix := strings.TrimSuffix(strings.TrimSuffix(p.Prefix, "*"), "/")
	if prefix != "" && (prefix[0] != '/' || strings.ContainsAny(prefix, "*$?") || checkPattern(prefix) != nil) {
		return fmt.Errorf("a preset's prefix is the path of the application, such as /wiki, and %q is none", p.Prefix)
	}
	// Forgejo is a fork of Gitea, with the same URLs.
	data, err := presetFiles.ReadFile("presets/" + strings.Replace(presetApps[at], "forgejo", "gitea", 1) + ".txt")
	for row := range text.Rows(string(data)) {
		for value := range strings.FieldsSeq(row[1]) {
			for _, pattern := range below(prefix, patternsOf(row[0], value)) {
				s.presetRules = append(s.presetRules, robots.Rule{Allow: row[0] == "allow", Pattern: pattern})
			}
		}
	}
	return err
}

func patternsOf(kind, value string) (patterns []string) {
	switch kind {
	case "query": // disallows the URLs that have this parameter
		return []string{"/*?" + value + "=", "/*&" + value + "="}
	case "namespace": // disallows a wiki's pages whose titles start with this and a colon
		return []string{"/" + value + ":", "/*/" + value + ":", "/*=" + value + ":"}
	case "number": // disallows those in which it is a number other than 0
		for _, first := range "-123456789" {
			patterns = append(patterns, "/*"+value+"="+string(first))
		}
		return patterns
	default: // "allow" or "disallow"
		return []string{value}
	}
}

// below moves patterns under a prefix. Those for a query also get a form for the prefix itself, as in /blog?s=a.
func below(prefix string, patterns []string) (moved []string) {
	if prefix == "" {
		return patterns
	}
	for _, pattern := range patterns {
		moved = append(moved, prefix+pattern)
		rest := strings.TrimPrefix(pattern, "/*")
		switch rest[0] {
		case '?':
			moved = append(moved, prefix+rest)
		case '&', ';', '=':
			moved = append(moved, prefix+"?*"+rest)
		}
	}
	return moved
}

// withPresets returns the operator's rules together with those of the presets, which yield to them.
func (s *compiled) withPresets(own []robots.Rule, start string) []robots.Rule {
	if len(s.presetRules) == 0 {
		return own
	}
	// A preset's Allow is an exception to its own Disallow, and opens nothing that the site has closed.
	closed := sync.OnceValue(func() *robots.Group { return robots.Parse(robots.Merge(start, robots.Additions{Rules: own})).Group() })
	rules, longest := slices.Clone(own), 0
	for _, r := range s.presetRules {
		if slices.Contains(rules, r) || r.Allow && !closed().Match(robots.Example(r.Pattern)).Allowed || !r.Allow && s.ownAllows.Covers(r.Pattern) {
			continue
		}
		rules = append(rules, r)
		if !r.Allow {
			longest = max(longest, len(r.Pattern))
		}
	}
	return append(rules, outranking(own, longest)...)
}

// outranking returns copies of the Allow rules that are too short to win against a pattern of some length.
// Wildcards make them longer, and match nothing more. A Disallow that wins against one of them gets a longer copy too.
func outranking(own []robots.Rule, length int) (copies []robots.Rule) {
	shortestAllow, isOwn := length, map[robots.Rule]bool{}
	for _, r := range own {
		isOwn[r] = true
		if r.Allow {
			shortestAllow = min(shortestAllow, len(r.Pattern))
		}
	}
	for _, r := range own {
		if shortestAllow < length && (r.Allow || len(r.Pattern) > shortestAllow) {
			r.Pattern = lengthen(r.Pattern, length-shortestAllow)
			if !isOwn[r] {
				copies = append(copies, r)
			}
		}
	}
	return copies
}

// lengthen adds wildcards where a pattern has one, as each has at its end unless that is "$". With neither, it cannot.
func lengthen(pattern string, by int) string {
	stars := strings.Repeat("*", by)
	if strings.HasSuffix(pattern, "$") {
		return strings.Replace(pattern, "*", "*"+stars, 1)
	}
	return pattern + stars
}
