package enforce

import (
	"slices"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/robots"
)

// additions returns what the configuration writes into the starting file.
func (s *compiled) additions(start string, catalogue *bots.Catalogue) robots.Additions {
	c := &s.config
	add := robots.Additions{
		Rules:          s.withPresets(rulesOf(c.Allow, slices.Concat(c.Disallow, s.trapPatterns())), start),
		CrawlDelay:     time.Duration(c.CrawlDelay),
		Sitemaps:       absolute(c.Sitemaps),
		Licenses:       absolute(c.Licenses),
		ContentSignals: c.ContentSignals,
	}

	// A name that is spelled out in one place is not written again for its purpose
	// in another, so that "deny ai" and "group ChatGPT-User" make an exception. But
	// a group that only allows some paths means nothing alone: it opens those in the denial.
	spelled, excepted := map[string]bool{}, map[string]bool{}
	for _, word := range c.Deny {
		spelled[strings.ToLower(word)] = true
	}
	who := make([][]string, len(c.Groups))
	for i, g := range c.Groups {
		who[i] = g.Who
		if !g.opensPart() {
			who[i] = withoutNarrower(g.Who, c.Deny)
			for _, name := range namesOf(who[i], catalogue, nil) {
				excepted[strings.ToLower(name)] = true
			}
			if hasTraining(who[i]) {
				excepted[robots.TrainingToken] = true
			}
		}
		for _, word := range g.Who {
			spelled[strings.ToLower(word)] = true
		}
	}
	for i, g := range c.Groups {
		add.Groups = append(add.Groups, robots.NewGroup{
			Names: namesOf(who[i], catalogue, spelled), Rules: rulesOf(g.Allow, g.Disallow), CrawlDelay: time.Duration(g.CrawlDelay),
		})
	}
	add.Groups = append(add.Groups, robots.NewGroup{Names: namesOf(c.Deny, catalogue, excepted), Deny: true})
	if hasTraining(c.Deny) && !excepted[robots.TrainingToken] {
		add.Groups = append(add.Groups, robots.NewGroup{Names: []string{robots.TrainingToken}, Deny: true})
	}
	add.Groups = slices.DeleteFunc(add.Groups, func(g robots.NewGroup) bool { return len(g.Names) == 0 })
	return add
}

// absolute returns the URLs among locations. A path has to wait for a request's host.
func absolute(locations []string) []string {
	return slices.DeleteFunc(slices.Clone(locations), func(location string) bool { return location[0] == '/' })
}

// opensPart reports whether the group only allows some paths, less any that it disallows within them.
func (g Group) opensPart() bool {
	isOutside := func(disallow string) bool {
		return !slices.ContainsFunc(g.Allow, func(allow string) bool { return allow != disallow && strings.HasPrefix(disallow, allow) })
	}
	return len(g.Allow) > 0 && !slices.ContainsFunc(g.Disallow, isOutside) && !slices.Contains(g.Allow, "/")
}

func hasTraining(who []string) bool {
	return slices.ContainsFunc(who, func(word string) bool {
		set, _ := bots.ParsePurposes(word)
		return set.Has(bots.AITraining)
	})
}

// withoutNarrower takes out of "ai" the purposes that are denied by themselves.
func withoutNarrower(words, denied []string) (kept []string) {
	for _, word := range words {
		set, _ := bots.ParsePurposes(word)
		purposes := set.Names()
		if len(purposes) <= 1 {
			kept = append(kept, word)
			continue
		}
		for _, purpose := range purposes {
			if !hasWord(denied, purpose) {
				kept = append(kept, purpose)
			}
		}
	}
	return kept
}

// namesOf writes purposes out as their bots' names, less those to leave out.
func namesOf(words []string, catalogue *bots.Catalogue, leaveOut map[string]bool) []string {
	var names []string
	seen := map[string]bool{}
	for _, word := range words {
		isPurpose := bots.IsPurpose(word)
		for _, name := range catalogue.Expand(word) {
			if key := strings.ToLower(name); !seen[key] && (!isPurpose || !leaveOut[key]) {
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
