package enforce

import (
	"cmp"
	"slices"
	"strings"
)

// Add makes one configuration of c and a later one. Lists add up, a later single
// value wins, and a later group makes an exception to an earlier denial of its name.
func (c *Config) Add(later Config) {
	for _, g := range later.Groups {
		if !g.opensPart() {
			c.Deny = slices.DeleteFunc(c.Deny, func(denied string) bool {
				return slices.ContainsFunc(g.Who, func(who string) bool { return strings.EqualFold(who, denied) })
			})
		}
	}
	c.ContentSignals = slices.DeleteFunc(c.ContentSignals, func(earlier string) bool {
		subject, _ := cutSignal(earlier)
		return slices.ContainsFunc(later.ContentSignals, func(signal string) bool { return strings.HasPrefix(signal, subject+"=") })
	})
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
