package enforce

import (
	"cmp"
	"slices"
	"strings"
)

// Add makes one configuration of c and a later one. Lists add up, a later single
// value wins, and of a group and a denial for the same word, the later stands.
func (c *Config) Add(later Config) {
	for _, g := range later.Groups {
		if !g.opensPart() {
			c.Deny = slices.DeleteFunc(c.Deny, func(denied string) bool { return hasWord(g.Who, denied) })
		}
	}
	for i := range c.Groups {
		c.Groups[i].Who = slices.DeleteFunc(c.Groups[i].Who, func(who string) bool { return hasWord(later.Deny, who) })
	}
	c.Groups = slices.DeleteFunc(c.Groups, func(g Group) bool { return len(g.Who) == 0 })
	c.ContentSignals = slices.DeleteFunc(c.ContentSignals, func(earlier string) bool {
		subject, _ := cutSignal(earlier)
		return slices.ContainsFunc(later.ContentSignals, func(signal string) bool { return strings.HasPrefix(signal, subject+"=") })
	})
	// A dry run refuses nothing, whatever an import has said of some bots.
	if later.Action.Tag {
		c.Actions = nil
	}
	c.Presets, c.Actions = append(c.Presets, later.Presets...), append(c.Actions, later.Actions...)
	c.Allow, c.Disallow = append(c.Allow, later.Allow...), append(c.Disallow, later.Disallow...)
	c.Deny, c.Groups = append(c.Deny, later.Deny...), append(c.Groups, later.Groups...)
	c.Sitemaps, c.Licenses = append(c.Sitemaps, later.Sitemaps...), append(c.Licenses, later.Licenses...)
	c.ContentSignals, c.Tags = append(c.ContentSignals, later.ContentSignals...), append(c.Tags, later.Tags...)
	c.Bind, c.Exempt = append(c.Bind, later.Bind...), append(c.Exempt, later.Exempt...)
	c.Rates, c.Traps = append(c.Rates, later.Rates...), append(c.Traps, later.Traps...)
	if earlier, added := c.Challenge, later.Challenge; earlier != nil && added != nil {
		later.Challenge = &Challenge{slices.Concat(earlier.Patterns, added.Patterns), cmp.Or(added.Budget, earlier.Budget), cmp.Or(added.Page, earlier.Page)}
	}
	c.Challenge = cmp.Or(later.Challenge, c.Challenge)

	c.CrawlDelay, c.Verify = cmp.Or(later.CrawlDelay, c.CrawlDelay), cmp.Or(later.Verify, c.Verify)
	c.Action, c.NoindexLines = cmp.Or(later.Action, c.Action), later.NoindexLines || c.NoindexLines
}

func hasWord(words []string, word string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(w, word) })
}
