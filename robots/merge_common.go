package robots

import (
	"slices"
	"strings"
)

// common is the part of the additions that is for every crawler.
type common struct {
	rules, disallows   []shapedRule
	verdicts           map[shape]bool // whether a rule of this shape allows
	hasAllow, hasDelay bool
	signals            signals
}

func newCommon(add Additions) common {
	c := common{rules: shaped(add.Rules), verdicts: map[shape]bool{}, hasDelay: add.CrawlDelay > 0}
	for _, r := range c.rules {
		c.verdicts[r.shape] = c.verdicts[r.shape] || r.Allow
		c.hasAllow = c.hasAllow || r.Allow
		if !r.Allow {
			c.disallows = append(c.disallows, r)
		}
	}
	for _, value := range append([]string{add.ContentSignal}, add.ContentSignals...) {
		c.signals.add(value)
	}
	return c
}

func (c *common) isEmpty() bool { return len(c.rules) == 0 && len(c.signals) == 0 && !c.hasDelay }

func (c *common) rulesFor(withAllows bool) []shapedRule {
	if withAllows {
		return c.rules
	}
	return c.disallows
}

// overrules reports whether a common rule has the same pattern as a file's, and the opposite verdict.
func (c *common) overrules(r shapedRule, withAllows bool) bool {
	allows, tied := c.verdicts[r.shape]
	if allows && !withAllows {
		return r.Allow && slices.ContainsFunc(c.disallows, func(d shapedRule) bool { return d.shape == r.shape })
	}
	return tied && allows != r.Allow
}

type shapedRule struct {
	Rule
	shape
	// start is what every target that it matches starts with.
	start string
}

func shaped(rules []Rule) []shapedRule {
	all := make([]shapedRule, len(rules))
	for i, r := range rules {
		s, _ := shapeOf(r.Pattern)
		start, _, _ := strings.Cut(s.key, "*")
		all[i] = shapedRule{r, s, start}
	}
	return all
}

func rulesOnly(all []shapedRule) (rules []Rule) {
	for _, r := range all {
		rules = append(rules, r.Rule)
	}
	return rules
}

func (r shapedRule) unnumbered() Rule { return Rule{Allow: r.Allow, Pattern: r.Pattern} }

// mayOverlap is false only if no target matches both rules.
func (r shapedRule) mayOverlap(other shapedRule) bool {
	return other.key != "" && (strings.HasPrefix(r.start, other.start) || strings.HasPrefix(other.start, r.start))
}

// covers is true only if r matches every target that the other rule does.
func (r shapedRule) covers(other shapedRule) bool {
	return r.shape == everything || r.key != "" && r.key == r.start && !r.anchored && strings.HasPrefix(other.start, r.key)
}

// mostPairs is how many pairs of rules are worth comparing to leave some out of a group.
const mostPairs = 4 << 20

// neededOf returns the added rules that a group lacks. Unless all are wanted, it
// leaves out those that can change no answer there.
func neededOf(added, own []shapedRule, all bool) (needed []Rule) {
	all = all || len(added)*(len(added)+len(own)) > mostPairs
	lacks := make(map[Rule]bool, len(added))
	for _, r := range added {
		lacks[r.unnumbered()] = true
	}
	for _, r := range own {
		delete(lacks, r.unnumbered())
	}
	for _, r := range added {
		covers := func(other shapedRule) bool { return !other.Allow && other.covers(r) }
		opposes := func(other shapedRule) bool { return other.Allow != r.Allow && r.mayOverlap(other) }
		if !lacks[r.unnumbered()] {
			continue
		}
		if all || !r.Allow && !slices.ContainsFunc(own, covers) || slices.ContainsFunc(own, opposes) || slices.ContainsFunc(added, opposes) {
			needed = append(needed, r.Rule)
		}
	}
	return needed
}
