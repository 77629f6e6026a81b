// Package robots implements the Robots Exclusion Protocol: it parses, matches,
// merges and lints robots.txt files, and composes X-Robots-Tag headers.
//
// Files are read by RFC 9309 with the leniency of Google's parser: common
// typos, a missing colon, a byte-order mark and any line end are accepted.
//
// # Cost
//
// Parsing takes time and memory in proportion to the file.
// Matching a target of n bytes against a group takes O(n) without
// wildcards and at most O(n × w) with them, where w is the number of pattern
// bytes that follow a wildcard. It never backtracks, and allocates only for a
// target that needs re-encoding.
package robots

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxCrawlDelay is the longest Crawl-delay that is taken seriously.
const MaxCrawlDelay = 24 * time.Hour

// File is a compiled robots.txt. It is immutable and safe for concurrent use.
type File struct {
	outline
	text     string
	groups   map[string]*Group // by name in lower case
	wildcard *Group
}

// Rule is an Allow or Disallow line.
type Rule struct {
	Allow   bool   `json:"allow"`
	Pattern string `json:"pattern"`
	// Line counts from 1. It is 0 for a rule that is in no file.
	Line int `json:"line"`
}

// String returns the rule as a robots.txt line.
func (r Rule) String() string {
	key := "Disallow: "
	if r.Allow {
		key = "Allow: "
	}
	return strings.TrimSuffix(key+r.Pattern, " ")
}

// Parse compiles a robots.txt. Every text is one: lines that mean nothing are
// ignored, as crawlers ignore them. [Lint] reports those.
func Parse(text string) *File {
	f := &File{outline: parseOutline(text), text: text, groups: map[string]*Group{}}

	// Blocks for the same names share one trie, and a name that is in several
	// unlike blocks has a trie for each. So no rule is compiled twice.
	type audience struct {
		trie    trie
		entries []entry
	}
	audiences := map[string]*audience{}
	for i := range f.blocks {
		b := &f.blocks[i]
		key := b.audienceKey()
		a, known := audiences[key]
		if !known {
			a = &audience{entries: make([]entry, 0, b.end-b.start)}
			audiences[key] = a
		}
		for index := b.start; index < b.end; index++ {
			a.entries = appendRule(a.entries, f.rules[index], index)
		}
		for j, s := range b.sections {
			delay, patterns := s.extensions()
			for _, g := range f.groupsOf(s) {
				g.extend(delay, patterns)
				if !known {
					g.add(&a.trie, j == len(b.sections)-1)
				}
			}
		}
	}
	for _, a := range audiences {
		a.trie = newTrie(a.entries)
	}
	f.wildcard = f.groups["*"]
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

// groupsOf returns the group of each name in s, creating those that are new.
func (f *File) groupsOf(s section) []*Group {
	groups := make([]*Group, 0, len(s.names))
	for _, name := range s.names {
		whole, cut := namesOf(name.value)
		for _, key := range [...]string{whole, cut} {
			if key == "" {
				continue
			}
			g := f.groups[key]
			if g == nil {
				g = &Group{Name: name.value, Line: name.line, file: f}
				f.groups[key] = g
			}
			g.Spelled = g.Spelled || key == whole || whole[len(cut)] == '/' || whole[len(cut):] == "*"
			groups = append(groups, g)
		}
	}
	return groups
}

// extensions returns the section's shortest Crawl-delay and its Noindex lines.
func (s section) extensions() (delay time.Duration, patterns []Rule) {
	for _, f := range s.fields {
		if d, _ := parseDelay(f.value); f.kind == crawlDelay {
			delay = shorter(delay, d)
		} else if f.kind == noindex && f.value != "" {
			patterns = append(patterns, Rule{Pattern: f.value, Line: f.line})
		}
	}
	return delay, patterns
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

// String returns the text that the file was parsed from, comments and all.
func (f *File) String() string { return f.text }

// Sitemaps returns the values of the Sitemap lines.
func (f *File) Sitemaps() []string { return slices.Clone(f.sitemaps) }

// Groups returns a group for each name in the file, in order of appearance.
func (f *File) Groups() []*Group {
	var groups []*Group
	for key, g := range f.groups {
		if whole, _ := namesOf(g.Name); key == whole {
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, func(a, b *Group) int { return a.Line - b.Line })
	return groups
}

// Named returns the group of the crawler with this name in any letter case, or
// nil if no User-agent line names it.
func (f *File) Named(name string) *Group {
	var buf [64]byte
	if len(name) > len(buf) {
		return f.groups[strings.ToLower(name)]
	}
	for i := range len(name) {
		c := name[i]
		if c >= 0x80 {
			return f.groups[strings.ToLower(name)]
		}
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		buf[i] = c
	}
	return f.groups[string(buf[:len(name)])]
}

// Group returns the group of the first of the names that has one, or else that
// of "*". It is nil, which allows everything, if the file has neither.
func (f *File) Group(names ...string) *Group {
	for _, name := range names {
		if g := f.Named(name); g != nil {
			return g
		}
	}
	return f.wildcard
}

// Allowed reports whether the crawler with this name may fetch a URL or path.
// A crawler without a name is allowed everything.
func (f *File) Allowed(name, url string) bool {
	return name == "" || f.Group(name).Match(RequestTarget(url)).Allowed
}
