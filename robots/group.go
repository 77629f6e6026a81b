package robots

import (
	"slices"
	"strings"
	"time"
)

// Group is all that a file says to one name: RFC 9309 combines the groups that
// repeat it. A nil Group allows everything. The fields are for reading only.
type Group struct {
	// Name and Line are those of the first User-agent line that has the name.
	Name string
	Line int
	// Spelled is false if the name is only a fragment that Google's cut leaves:
	// "Microsoft" of "Microsoft URL Control", or "MJ" of "MJ12bot".
	Spelled bool

	whole bool // some line has the name as its whole value
	owner bool // of the body, which no other group shares
	*body
}

// body is what a group says. Long lists of names share one.
type body struct {
	file    *File
	tries   []*trie // by RFC 9309
	meant   []*trie // by the author's reading: see block
	delay   time.Duration
	noindex [][]Rule
	// absorbed is the last section that was added, which may repeat the name.
	absorbed *body
}

// Result is the answer for one target.
type Result struct {
	Allowed bool
	// Rule decided it. It is nil if no rule matches.
	Rule *Rule
}

// absorb adds what a further section says to the group.
func (g *Group) absorb(more *body) {
	if !g.owner {
		g.owner, g.body = true, &body{g.file, slices.Clone(g.tries), slices.Clone(g.meant), g.delay, slices.Clone(g.noindex), nil}
	}
	g.absorbed = more
	g.tries, g.meant = appendNew(g.tries, more.tries), appendNew(g.meant, more.meant)
	g.delay, g.noindex = shorter(g.delay, more.delay), append(g.noindex, more.noindex...)
}

// appendNew skips a trie that was added last, as it is for a name that a block repeats.
func appendNew(tries, more []*trie) []*trie {
	if len(tries) > 0 && len(more) > 0 && tries[len(tries)-1] == more[0] {
		return tries
	}
	return append(tries, more...)
}

// CrawlDelay is 0 if the group has none, and the shortest if it has several.
func (g *Group) CrawlDelay() time.Duration {
	if g == nil {
		return 0
	}
	return g.delay
}

// Noindex returns the patterns and numbers of the group's Noindex lines.
func (g *Group) Noindex() []Rule {
	if g == nil {
		return nil
	}
	return slices.Concat(g.noindex...)
}

// Rules returns the group's rules that can decide anything, in order of line.
func (g *Group) Rules() []Rule {
	if g == nil {
		return nil
	}
	var indexes []int
	for _, t := range g.tries {
		for i := range t.nodes {
			e := t.endingOf(&t.nodes[i])
			indexes = append(indexes, e.prefix.index(), e.exact.index())
		}
	}
	slices.Sort(indexes)
	var rules []Rule
	for _, i := range slices.Compact(indexes) {
		if i != score(0).index() {
			rules = append(rules, g.file.rules[i])
		}
	}
	return rules
}

// Match answers as a crawler does, for a path with its query: the longest
// pattern that matches decides, and Allow wins a tie.
func (g *Group) Match(target string) Result {
	if g == nil {
		return Result{Allowed: true}
	}
	return g.match(g.tries, normalize(target))
}

func (g *Group) match(tries []*trie, target string) Result {
	var best score
	for _, t := range tries {
		best = t.best(target, best)
	}
	if best == 0 {
		return Result{Allowed: true}
	}
	return Result{Allowed: best.allows(), Rule: &g.file.rules[best.index()]}
}

// Judge answers as a server must before it refuses a request. It departs from
// [Group.Match] in two ways. Where groups are joined by accident, a target is
// disallowed only if RFC 9309's reading and the author's both say so. And
// another spelling of a disallowed path, such as //private/x, is disallowed.
func (g *Group) Judge(t Target) Result {
	if g == nil {
		return Result{Allowed: true}
	}
	sent := g.bothReadings(t.sent)
	if !sent.Allowed || t.odd == nil {
		return sent
	}
	// "Allow: /a%2Fb" allows that very spelling, whatever holds for /a/b. It
	// excuses no quirk of another kind.
	if sent.Rule != nil && t.quirks()&dotSegment == 0 && t.quirks()&^ParseTarget(strings.TrimSuffix(sent.Rule.Pattern, "$")).quirks() == 0 {
		return sent
	}
	if clean := g.bothReadings(t.clean()); !clean.Allowed {
		return clean
	}
	return sent
}

func (g *Group) bothReadings(target string) Result {
	r := g.match(g.tries, target)
	if r.Allowed || slices.Equal(g.meant, g.tries) {
		return r
	}
	return g.match(g.meant, target)
}

// Affords reports whether judging t is cheap enough for a server to do for any
// client. It always is for a target of up to [AlwaysAffordable] bytes, and for
// a group without wildcards.
func (g *Group) Affords(t Target) bool {
	if g == nil || len(t.sent) <= AlwaysAffordable {
		return true
	}
	wild := 0
	for _, trie := range g.tries {
		wild += trie.wildBytes
	}
	return len(t.sent) <= longestAffordable(wild)
}

// AlwaysAffordable is the length of target that every group affords.
const AlwaysAffordable = 8 << 10

// longestAffordable keeps the worst case of a match, the target's length times
// the pattern bytes after wildcards, within 2^27 steps.
func longestAffordable(wildBytes int) int {
	return max(AlwaysAffordable, 1<<27/max(wildBytes, 1))
}

// affordable returns as much of a target as can be matched within that bound.
func (t *trie) affordable(target string) string {
	if len(target) <= AlwaysAffordable {
		return target
	}
	return target[:min(len(target), longestAffordable(t.wildBytes))]
}
