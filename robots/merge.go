package robots

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Additions is what [Merge] writes into a file. Patterns must pass
// [CheckPattern], and no value may hold a line end.
type Additions struct {
	// Groups replace whatever the file says to their names.
	Groups []NewGroup
	// Rules and CrawlDelay hold for "*" and every named group, since a named
	// group hides "*". They win a tie with the file. Allow rules stay out of a
	// named group that is closed by Deny or by the file's "Disallow: /".
	Rules      []Rule
	CrawlDelay time.Duration
	// ContentSignal and ContentSignals are values of Content-Signal lines, such as
	// "search=yes, ai-train=no" or "/paid/ ai-input=no". They hold for each group that
	// is not closed, and replace the file's own only for the same key and path.
	ContentSignal  string
	ContentSignals []string
	// Sitemaps and Licenses are absolute URLs. Those that the file has are not repeated.
	Sitemaps, Licenses []string
}

// NewGroup is a group to add to a file.
type NewGroup struct {
	Names []string
	// Deny adds "Disallow: /" and closes the group.
	Deny  bool
	Rules []Rule
	// CrawlDelay, if set, stands in place of the one in [Additions].
	CrawlDelay time.Duration
}

// layout is where a merge puts the lines that are for every crawler.
type layout uint8

const (
	// inPlace copies them into each group, where even a crawler that reads only its first group finds them.
	inPlace layout = iota
	// gathered writes them once, in a further group with all the names. RFC 9309 combines the two.
	gathered
	// onTop is gathered, with the new groups before the file's own, where Google reads them.
	onTop
)

const (
	// mostCopied is how many bytes a merge may copy in place.
	mostCopied = 64 << 10
	// namesOnTop is how many of the gathered names go before the file's own groups.
	namesOnTop = 500
)

// Merge returns the text of a file with additions written into it. No line is
// lost: one that the additions override is commented out. What the additions
// do not touch keeps its meaning, both by RFC 9309 and as its author read it.
// With nothing to add, the text is returned as it is.
//
// The result grows with the groups plus the rules, and not with their product. If
// it is longer than [GoogleReads], the new groups come first.
func Merge(text string, add Additions) string {
	merged, _ := MergeLines(text, add)
	return merged
}

// MergeLines is [Merge], and also says where each line of the text has gone: line n is
// line moved[n-1] of the result. moved is nil if the text is returned as it is.
func MergeLines(text string, add Additions) (merged string, moved []int) {
	c := newCommon(add)
	if c.isEmpty() && len(add.Groups)+len(add.Sitemaps)+len(add.Licenses) == 0 {
		return text, nil
	}
	o := parseOutline(text)
	for _, layout := range []layout{inPlace, gathered, onTop} {
		m := newMerger(o, add, c, layout)
		if layout != onTop && len(text) > GoogleReads || !m.editBlocks() {
			continue
		}
		merged, moved = m.write(text)
		if len(merged) <= GoogleReads {
			break
		}
	}
	return merged, moved
}

// merger is one attempt at a merge.
type merger struct {
	outline
	add    Additions
	common common
	layout layout

	replaced    map[string]bool // names that have a new group
	closed      map[string]bool // names that may crawl nothing
	hasWildcard bool
	unreached   []string         // names that need the common lines, and have not got them in their own block
	parted      []NewGroup       // preferences that have shared a block with crawlers
	dropped     map[int]bool     // lines to comment out
	inserted    map[int][]string // what to write after a line
	copied      int              // bytes in inserted
}

func newMerger(o outline, add Additions, c common, layout layout) *merger {
	return &merger{
		outline: o, add: add, common: c, layout: layout,
		replaced: map[string]bool{}, closed: map[string]bool{}, dropped: map[int]bool{}, inserted: map[int][]string{},
	}
}

// write returns the edited text, with the new groups and lines.
func (m *merger) write(text string) (merged string, moved []int) {
	first, last := m.newGroups()
	var out strings.Builder
	out.Grow(len(text))
	written, counted := 0, 0 // lines, and the bytes that have been searched for them
	for l := range lines(text) {
		// A rule that stands before any group must not join a new one.
		if l.kind == userAgent && first != nil {
			m.writeGroups(&out, first)
			out.WriteByte('\n')
			first = nil
		}
		written, counted = written+strings.Count(out.String()[counted:], "\n"), out.Len()
		moved = append(moved, written+1)
		if m.dropped[l.number] {
			out.WriteString("# overridden: ")
		}
		writeLines(&out, l.text)
		writeLines(&out, m.inserted[l.number]...)
	}
	m.writeGroups(&out, slices.Concat(first, last))
	writeParagraph(&out, slices.Concat(newURLs("Sitemap: ", m.add.Sitemaps, m.sitemaps), newURLs("License: ", m.add.Licenses, m.licenses)))
	return strings.Clone(out.String()), moved // without the builder's spare room
}

// newGroups returns those to write before the file's own, and those to write after.
func (m *merger) newGroups() (first, last []NewGroup) {
	groups := slices.Concat(m.add.Groups, m.parted)
	var names, googles []string
	seen := map[string]bool{}
	for _, name := range m.unreached {
		switch whole, _ := namesOf(name); {
		case seen[whole]:
		case strings.Contains(whole, "google") && m.layout == onTop:
			googles, seen[whole] = append(googles, name), true
		default:
			names, seen[whole] = append(names, name), true
		}
	}
	names = slices.DeleteFunc(append(googles, names...), isWildcard)
	if m.common.isEmpty() {
		names = nil
	} else if !m.hasWildcard || seen["*"] {
		groups = append(groups, NewGroup{Names: []string{"*"}})
	}
	if m.layout != onTop {
		return nil, append(groups, NewGroup{Names: names})
	}
	n := min(len(names), namesOnTop)
	return append(groups, NewGroup{Names: names[:n]}), []NewGroup{{Names: names[n:]}}
}

func isWildcard(name string) bool {
	whole, _ := namesOf(name)
	return whole == "*"
}

// isPreference reports whether a group's name is [TrainingToken] or another of its kind.
func isPreference(name string) bool { return strings.HasPrefix(strings.ToLower(name), "__usage_") }

func (m *merger) writeGroups(out *strings.Builder, groups []NewGroup) {
	for _, g := range groups {
		// Names that take different common lines cannot share a group.
		var closed, open, preferences []string
		for _, name := range g.Names {
			switch {
			case isPreference(name):
				preferences = append(preferences, name)
			case m.takesAllow(name):
				open = append(open, name)
			default:
				closed = append(closed, name)
			}
		}
		for _, g.Names = range [][]string{open, closed, preferences} {
			if len(g.Names) > 0 {
				writeParagraph(out, m.render(g))
			}
		}
	}
}

func (m *merger) render(g NewGroup) []string {
	var out []string
	for _, name := range g.Names {
		out = append(out, "User-agent: "+name)
	}
	rules := slices.Clone(g.Rules)
	if g.Deny {
		rules = append(rules, Rule{Pattern: "/"})
	}
	shut := g.Deny && len(g.Rules) == 0 && !slices.Contains(g.Names, "*")
	if !shut && !isPreference(g.Names[0]) {
		if !closes(rules) || len(rules) > 1 || !g.Deny && len(m.add.Rules) > 0 {
			out = append(out, m.common.signals.lines()...)
		}
		out = append(out, delayLine(cmp.Or(g.CrawlDelay, m.add.CrawlDelay))...)
		rules = append(rules, rulesOnly(m.common.rulesFor(m.takesAllow(g.Names[0])))...)
	}
	return append(out, ruleLines(rules)...)
}

func delayLine(delay time.Duration) []string {
	if delay == 0 {
		return nil
	}
	return []string{"Crawl-delay: " + strconv.FormatFloat(delay.Seconds(), 'f', -1, 64)}
}

// newURLs returns a line for each URL that is not known yet.
func newURLs(key string, urls, known []string) (out []string) {
	for i, url := range urls {
		if !slices.Contains(known, url) && !slices.Contains(urls[:i], url) {
			out = append(out, key+url)
		}
	}
	return out
}

// ruleLines writes Allow rules first, for the crawlers that take the first match.
func ruleLines(rules []Rule) []string {
	var allows, disallows []string
	for _, r := range rules {
		if r.Allow {
			allows = append(allows, r.String())
		} else {
			disallows = append(disallows, r.String())
		}
	}
	if len(rules) == 0 {
		return []string{"Disallow:"}
	}
	return append(allows, disallows...)
}

func writeParagraph(out *strings.Builder, lines []string) {
	if len(lines) > 0 && out.Len() > 0 && !strings.HasSuffix(out.String(), "\n\n") {
		out.WriteByte('\n')
	}
	writeLines(out, lines...)
}

func writeLines(out *strings.Builder, lines ...string) {
	for _, l := range lines {
		out.WriteString(l)
		out.WriteByte('\n')
	}
}
