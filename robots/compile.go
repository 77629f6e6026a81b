package robots

import (
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Parse compiles a robots.txt. Every text is one: lines that mean nothing are
// ignored, as crawlers ignore them. [Lint] reports those.
func Parse(text string) *File {
	o := parseOutline(text)
	f := &File{text: text, rules: o.rules, sitemaps: o.sitemaps, licenses: o.licenses, groups: map[uint64]*Group{}}
	if len(f.rules) < cap(f.rules)/2 {
		f.rules = slices.Clone(f.rules)
	}

	// Blocks for the same names share one trie, and a name that is in several
	// unlike blocks has a trie for each. So no rule is compiled twice.
	type audience struct {
		trie    *trie
		entries []entry
	}
	audiences := map[string]*audience{}
	for i := range o.blocks {
		b := &o.blocks[i]
		key := b.audienceKey()
		a, known := audiences[key]
		if !known {
			a = &audience{new(trie), make([]entry, 0, b.end-b.start)}
			audiences[key] = a
		}
		for index := b.start; index < b.end; index++ {
			a.entries = appendRule(a.entries, f.rules[index], index)
		}
		for j, s := range b.sections {
			says := s.extensions(f)
			if !known {
				says.tries = []*trie{a.trie}
				if j == len(b.sections)-1 {
					says.meant = says.tries
				}
			}
			for _, name := range s.names {
				f.address(name, says)
			}
		}
	}
	entries := make(map[*trie][]entry, len(audiences))
	for _, a := range audiences {
		*a.trie, entries[a.trie] = newTrie(a.entries), a.entries
	}
	if len(audiences) > fewTries {
		f.consolidate(entries)
	}
	f.wildcard = f.Named("*")
	return f
}

func (b *block) audienceKey() string {
	var key strings.Builder
	for _, s := range b.sections {
		for _, name := range s.names {
			key.WriteString(name.value)
			key.WriteByte('\n')
		}
		key.WriteByte('\r')
	}
	return key.String()
}

const fewTries = 4

// consolidate gives a name that is in many unlike blocks a single trie. That
// compiles rules again, so it is done for the worst names first, within a budget.
func (f *File) consolidate(entries map[*trie][]entry) {
	scattered := slices.DeleteFunc(slices.Collect(maps.Values(f.groups)), func(g *Group) bool { return len(g.tries) <= fewTries })
	slices.SortFunc(scattered, func(a, b *Group) int { return len(b.tries) - len(a.tries) })
	budget := 4 * len(f.rules)
	single := func(tries []*trie) []*trie {
		var all []entry
		for _, t := range tries {
			all = append(all, entries[t]...)
		}
		budget -= len(all)
		return []*trie{new(newTrie(all))}
	}
	for _, g := range scattered {
		if budget <= 0 {
			return
		}
		oneReading := slices.Equal(g.tries, g.meant)
		g.tries = single(g.tries)
		if oneReading {
			g.meant = g.tries
		} else {
			g.meant = single(g.meant)
		}
	}
}

// address gives what a section says to the crawlers that one of its lines names.
func (f *File) address(name field, says *body) {
	whole, cut := namesOf(name.value)
	for _, lower := range [...]string{whole, cut} {
		if lower == "" {
			continue
		}
		key := nameKey(lower)
		g := f.groups[key]
		if g == nil {
			g = &Group{Name: name.value, Line: name.line, body: says}
			f.groups[key] = g
		} else if g.body != says && g.absorbed != says {
			g.absorb(says)
		}
		if lower == whole && !g.whole {
			g.Name, g.Line, g.whole = name.value, name.line, true
		}
		g.Spelled = g.Spelled || g.whole || whole[len(cut)] == '/' || whole[len(cut):] == "*"
	}
}

var seed = maphash.MakeSeed()

// nameKey hashes a name in lower case. With 64 bits and a secret seed, no two collide.
func nameKey(name string) uint64 {
	var buf [64]byte
	for i := range len(name) {
		c := name[i]
		if c >= 0x80 || i == len(buf) {
			return maphash.String(seed, strings.ToLower(name))
		}
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		buf[i] = c
	}
	return maphash.Bytes(seed, buf[:len(name)])
}

// extensions returns a body with the section's shortest Crawl-delay and its Noindex lines.
func (s section) extensions(file *File) *body {
	b := &body{file: file}
	var patterns []Rule
	for _, f := range s.fields {
		if d, _ := parseDelay(f.value); f.kind == crawlDelay {
			b.delay = shorter(b.delay, d)
		} else if f.kind == noindex && f.value != "" {
			patterns = append(patterns, Rule{Pattern: f.value, Line: f.line})
		}
	}
	if patterns != nil {
		b.noindex = [][]Rule{patterns}
	}
	return b
}

// shorter returns the lesser of two delays, of which 0 is none.
func shorter(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

func parseDelay(value string) (time.Duration, bool) {
	seconds, err := strconv.ParseFloat(value, 64)
	if err == nil && seconds >= 0 && seconds <= MaxCrawlDelay.Seconds() {
		return time.Duration(seconds * float64(time.Second)), true
	}
	return 0, false
}
