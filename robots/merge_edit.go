package robots

import "slices"

// editBlocks works out the changes to the file's own groups. It gives up, and
// reports false, when it has copied too much in place.
func (m *merger) editBlocks() bool {
	m.survey()
	for i := range m.blocks {
		m.edit(&m.blocks[i])
		if m.layout == inPlace && m.copied > mostCopied {
			return false
		}
	}
	return true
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

// isShut reports whether they disallow it without exception.
func isShut(rules []Rule) bool {
	return closes(rules) && !slices.ContainsFunc(rules, func(r Rule) bool { return r.Allow })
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

// edit takes the replaced names out of a block, and sees to it that the others get the common lines.
func (m *merger) edit(b *block) {
	var kept []string
	meant := make([][]string, len(b.sections)) // the names that the author gave each section's lines
	isShared := !m.common.isEmpty() && slices.ContainsFunc(b.sections, func(s section) bool { return slices.ContainsFunc(s.names, m.isKeptCrawler) })
	for i := range b.sections {
		if isShared {
			m.partPreferences(&b.sections[i], m.rulesOf(b))
		}
		meant[i] = m.keptNames(&b.sections[i])
		kept = append(kept, meant[i]...)
		// Without their names, these lines would join the group above.
		for _, f := range b.sections[i].fields {
			m.dropped[f.line] = len(meant[i]) == 0
		}
	}
	rules, last := m.rulesOf(b), len(meant)-1
	if len(kept) == 0 {
		for _, r := range rules {
			m.dropped[r.Line] = true
		}
		return
	}
	if len(meant[last]) == 0 {
		// The rules must not pass to the sections above in the author's reading.
		m.insert(b.last().names[0].line, "User-agent: nobody")
	}
	var added []Rule
	// Whatever went into a preference's block would change it.
	if !slices.ContainsFunc(kept, isPreference) {
		for i := range b.sections {
			m.editFields(&b.sections[i], meant[i], i == last && isShut(rules))
		}
		m.unreached = append(m.unreached, slices.Concat(meant[:last]...)...)
		added = m.editRules(rules, kept, meant[last])
	}
	// A block needs a rule, or the next group would join it.
	if len(added) > 0 || len(rules) == 0 {
		m.insert(b.lastLine(rules), ruleLines(added)...)
	}
}

func (m *merger) isKeptCrawler(name field) bool {
	return !isPreference(name.value) && !m.isReplaced(name)
}

// partPreferences moves the preferences among a section's names to a group of their own, so that the rest can be edited.
func (m *merger) partPreferences(s *section, rules []Rule) {
	var names []string
	for _, name := range s.names {
		if isPreference(name.value) && !m.isReplaced(name) {
			m.dropped[name.line], names = true, append(names, name.value)
		}
	}
	if names != nil {
		m.parted = append(m.parted, NewGroup{Names: names, Rules: rules})
	}
}

func (b *block) lastLine(rules []Rule) int {
	s := b.last()
	switch {
	case len(rules) > 0:
		return rules[len(rules)-1].Line
	case len(s.fields) > 0:
		return s.fields[len(s.fields)-1].line
	}
	return s.names[len(s.names)-1].line
}

// editRules drops the rules that lose a tie with common ones, and returns those to add in place.
func (m *merger) editRules(rules []Rule, kept, meant []string) []Rule {
	allows := !slices.ContainsFunc(kept, func(name string) bool { return !m.takesAllow(name) })
	if !allows && m.common.hasAllow {
		m.unreached = append(m.unreached, slices.DeleteFunc(slices.Clone(meant), func(name string) bool { return !m.takesAllow(name) })...)
	}
	common := m.common.rulesFor(allows)
	if len(common) == 0 {
		return nil
	}
	own := make([]shapedRule, 0, len(rules))
	for _, r := range shaped(rules) {
		if m.common.overrules(r, allows) {
			m.dropped[r.Line] = true
		} else {
			own = append(own, r)
		}
	}
	// Operators look for their rules under "*", so it gets even those that change nothing.
	needed := neededOf(common, own, slices.ContainsFunc(kept, isWildcard) || len(own) < len(rules))
	if m.layout == inPlace {
		return needed
	}
	if len(needed) > 0 {
		m.unreached = append(m.unreached, meant...)
	}
	if len(own) == 0 && len(rules) > 0 {
		return []Rule{{}}
	}
	return nil
}

// keptNames drops the User-agent lines of replaced names, and returns the rest.
func (m *merger) keptNames(s *section) (kept []string) {
	for _, name := range s.names {
		if m.dropped[name.line] || m.isReplaced(name) {
			m.dropped[name.line] = true
			continue
		}
		whole, _ := namesOf(name.value)
		m.hasWildcard = m.hasWildcard || whole == "*"
		kept = append(kept, name.value)
	}
	return kept
}

// editFields puts the common Crawl-delay and content signals in place of the section's own.
func (m *merger) editFields(s *section, names []string, shut bool) {
	mayCrawl := m.mayCrawl(names)
	if len(names) == 0 || shut && !mayCrawl {
		return
	}
	var merged signals
	if mayCrawl {
		merged = slices.Clone(m.common.signals)
	}
	overrides := false
	for _, f := range s.fields {
		if f.kind == crawlDelay && m.add.CrawlDelay > 0 || f.kind == contentSignal && merged.absorb(f.value) {
			m.dropped[f.line], overrides = true, true
		}
	}
	lines := append(merged.lines(), delayLine(m.add.CrawlDelay)...)
	if m.layout == inPlace || overrides {
		m.insert(s.names[len(s.names)-1].line, lines...)
	} else if len(lines) > 0 {
		m.unreached = append(m.unreached, names...)
	}
}

func (m *merger) mayCrawl(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		whole, _ := namesOf(name)
		return !m.closed[whole] || whole == "*" && m.common.hasAllow
	})
}

func (m *merger) insert(after int, lines ...string) {
	for _, l := range lines {
		m.inserted[after] = append(m.inserted[after], l)
		m.copied += len(l) + 1
	}
}
