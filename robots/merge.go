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
	// Rules and CrawlDelay go into "*" and every named group, since a named
	// group hides "*". They win a tie with the file. Allow rules stay out of a
	// named group that is closed by Deny or by the file's "Disallow: /".
	Rules      []Rule
	CrawlDelay time.Duration
	// ContentSignal goes into each group that is not closed.
	ContentSignal string
	// Sitemaps are absolute URLs. Those that the file has are not repeated.
	Sitemaps []string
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

// Merge returns the text of a file with additions written into it. No line is
// lost: one that the additions override is commented out. What the additions
// do not touch keeps its meaning, both by RFC 9309 and as its author read it.
// With nothing to add, the text is returned as it is.
func Merge(text string, add Additions) string {
	common := len(add.Rules) > 0 || add.CrawlDelay > 0 || add.ContentSignal != ""
	if !common && len(add.Groups) == 0 && len(add.Sitemaps) == 0 {
		return text
	}
	m := merger{
		outline: parseOutline(text), add: add,
		replaced: map[string]bool{}, closed: map[string]bool{},
		dropped: map[int]bool{}, inserted: map[int][]string{},
	}
	m.survey()
	for i := range m.blocks {
		m.edit(&m.blocks[i])
	}
	groups := slices.Clone(add.Groups)
	if common && !m.hasWildcard {
		groups = append(groups, NewGroup{Names: []string{"*"}})
	}
	if common && len(m.unreached) > 0 {
		groups = append(groups, NewGroup{Names: m.unreached})
	}

	var out strings.Builder
	out.Grow(len(text))
	for l := range lines(text) {
		if m.dropped[l.number] {
			out.WriteString("# overridden: ")
		}
		writeLines(&out, l.text)
		writeLines(&out, m.inserted[l.number]...)
	}
	for _, g := range groups {
		for _, part := range m.split(g) {
			writeParagraph(&out, m.render(part))
		}
	}
	var sitemaps []string
	for _, url := range add.Sitemaps {
		if !slices.Contains(m.sitemaps, url) {
			m.sitemaps = append(m.sitemaps, url)
			sitemaps = append(sitemaps, "Sitemap: "+url)
		}
	}
	writeParagraph(&out, sitemaps)
	return strings.Clone(out.String()) // without the builder's spare room
}

type merger struct {
	outline
	add         Additions
	replaced    map[string]bool // names that have a new group
	closed      map[string]bool // names that may crawl nothing
	hasWildcard bool
	unreached   []string         // names whose own block cannot take the common rules
	dropped     map[int]bool     // lines to comment out
	inserted    map[int][]string // what to write after a line
}

func (m *merger) survey() {
	for _, g := range m.add.Groups {
		for _, name := range g.Names {
			whole, _ := namesOf(name)
			m.replaced[whole] = true
			m.closed[whole] = m.closed[whole] || g.Deny
		}
	}
	m.hasWildcard = m.replaced["*"]
	for i := range m.blocks {
		if b := &m.blocks[i]; closes(m.rulesOf(b)) {
			for _, name := range b.last().names {
				if whole, _ := namesOf(name.value); !m.isReplaced(name) {
					m.closed[whole] = true
				}
			}
		}
	}
}

// closes reports whether the rules disallow the whole site, but for exceptions.
func closes(rules []Rule) bool {
	var best score
	for i, r := range rules {
		if s, length := shapeOf(r.Pattern); s == everything {
			best = max(best, newScore(length, r.Allow, i))
		}
	}
	return best != 0 && !best.allows()
}

func (m *merger) isReplaced(name field) bool {
	whole, cut := namesOf(name.value)
	return m.replaced[whole] || m.replaced[cut]
}

// takesAllow reports whether the common Allow rules are for this name.
func (m *merger) takesAllow(name string) bool {
	whole, _ := namesOf(name)
	return whole == "*" || !m.closed[whole]
}

// edit takes the replaced names out of a block, and writes the common lines into it.
func (m *merger) edit(b *block) {
	var kept, meant []string // names: all, and those that the author gave the rules
	for i := range b.sections {
		s := &b.sections[i]
		meant = m.keptNames(s)
		kept = append(kept, meant...)
		for _, f := range s.fields {
			// Without their names, these lines would join the group above.
			m.dropped[f.line] = len(meant) == 0
		}
		if s != b.last() {
			m.editFields(s, meant)
			m.unreached = append(m.unreached, meant...)
		}
	}
	rules := m.rulesOf(b)
	if len(kept) == 0 {
		for _, r := range rules {
			m.dropped[r.Line] = true
		}
		return
	}
	last := b.last()
	if len(meant) == 0 {
		// The rules must not pass to the sections above in the author's reading.
		m.insert(last.names[0].line, "User-agent: nobody")
	}
	m.editFields(last, meant)

	allows := !slices.ContainsFunc(kept, func(name string) bool { return !m.takesAllow(name) })
	if !allows && slices.ContainsFunc(m.add.Rules, func(r Rule) bool { return r.Allow }) {
		m.unreached = append(m.unreached, slices.DeleteFunc(meant, func(name string) bool { return !m.takesAllow(name) })...)
	}
	added := m.commonRules(allows)
	end := last.names[len(last.names)-1].line
	if n := len(last.fields); n > 0 {
		end = last.fields[n-1].line
	}
	if len(rules) > 0 {
		end = rules[len(rules)-1].Line
	}
	m.insert(end, m.reconcile(rules, added)...)
}

// keptNames drops the User-agent lines of replaced names, and returns the rest.
func (m *merger) keptNames(s *section) (kept []string) {
	for _, name := range s.names {
		if m.isReplaced(name) {
			m.dropped[name.line] = true
			continue
		}
		whole, _ := namesOf(name.value)
		m.hasWildcard = m.hasWildcard || whole == "*"
		kept = append(kept, name.value)
	}
	return kept
}

// editFields puts the common Crawl-delay and Content-Signal in place of the section's own.
func (m *merger) editFields(s *section, names []string) {
	if len(names) == 0 {
		return
	}
	open := m.mayCrawl(names)
	for _, f := range s.fields {
		if f.kind == crawlDelay && m.add.CrawlDelay > 0 || f.kind == contentSignal && m.add.ContentSignal != "" && open {
			m.dropped[f.line] = true
		}
	}
	m.insert(s.names[len(s.names)-1].line, m.fieldLines(m.add.CrawlDelay, open)...)
}

func (m *merger) mayCrawl(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		whole, _ := namesOf(name)
		return !m.closed[whole] || whole == "*" && slices.ContainsFunc(m.add.Rules, func(r Rule) bool { return r.Allow })
	})
}

// reconcile drops the rules that lose a tie with added ones, and returns the
// lines to add. They include a rule if the block has none, or the next group
// would join it.
func (m *merger) reconcile(rules, added []Rule) []string {
	if len(rules) > 0 && len(added) == 0 {
		return nil
	}
	verdicts := map[shape]bool{}
	for _, r := range added {
		s, _ := shapeOf(r.Pattern)
		verdicts[s] = verdicts[s] || r.Allow
	}
	has := map[Rule]bool{}
	for _, r := range rules {
		s, _ := shapeOf(r.Pattern)
		if allows, tied := verdicts[s]; tied && allows != r.Allow {
			m.dropped[r.Line] = true
		} else if tied {
			has[Rule{Allow: r.Allow, Pattern: r.Pattern}] = true
		}
	}
	added = slices.DeleteFunc(added, func(r Rule) bool { return has[r] })
	if len(added) == 0 && len(rules) > 0 {
		return nil
	}
	return ruleLines(added)
}

func (m *merger) commonRules(withAllows bool) []Rule {
	return slices.DeleteFunc(slices.Clone(m.add.Rules), func(r Rule) bool { return r.Allow && !withAllows })
}

func (m *merger) insert(after int, lines ...string) {
	m.inserted[after] = append(m.inserted[after], lines...)
}

// split parts the names of a new group that take the common Allow rules from those that do not.
func (m *merger) split(g NewGroup) []NewGroup {
	open, closed := g, g
	open.Names = slices.DeleteFunc(slices.Clone(g.Names), func(name string) bool { return !m.takesAllow(name) })
	closed.Names = slices.DeleteFunc(slices.Clone(g.Names), m.takesAllow)
	return slices.DeleteFunc([]NewGroup{open, closed}, func(part NewGroup) bool { return len(part.Names) == 0 })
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
	if !shut {
		open := !closes(rules) || len(rules) > 1 || !g.Deny && len(m.add.Rules) > 0
		out = append(out, m.fieldLines(cmp.Or(g.CrawlDelay, m.add.CrawlDelay), open)...)
		rules = append(rules, m.commonRules(m.takesAllow(g.Names[0]))...)
	}
	return append(out, ruleLines(rules)...)
}

func (m *merger) fieldLines(delay time.Duration, open bool) (out []string) {
	if m.add.ContentSignal != "" && open {
		out = append(out, "Content-Signal: "+m.add.ContentSignal)
	}
	if delay > 0 {
		out = append(out, "Crawl-delay: "+strconv.FormatFloat(delay.Seconds(), 'f', -1, 64))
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
