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
	"strings"
	"time"
)

// MaxCrawlDelay is the longest Crawl-delay that is taken seriously.
const MaxCrawlDelay = 24 * time.Hour

// GoogleReads is how many bytes of a file Google reads, and all that RFC 9309 demands.
const GoogleReads = 500 << 10

// TrainingToken is the name of the group that says whether content may train models.
// It states a preference, and addresses no crawler.
const TrainingToken = "__usage_ai-training"

// File is a compiled robots.txt. It is immutable and safe for concurrent use.
type File struct {
	text               string
	rules              []Rule
	sitemaps, licenses []string
	groups             map[uint64]*Group // by nameKey, which takes less room than the name
	wildcard           *Group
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

// ClosesSite reports whether the rule disallows every URL.
func (r Rule) ClosesSite() bool {
	s, _ := shapeOf(r.Pattern)
	return !r.Allow && s == everything
}

// String returns the text that the file was parsed from, comments and all.
func (f *File) String() string { return f.text }

// Sitemaps returns the values of the Sitemap lines.
func (f *File) Sitemaps() []string { return slices.Clone(f.sitemaps) }

// Licenses returns the values of the License lines.
func (f *File) Licenses() []string { return slices.Clone(f.licenses) }

// Groups returns a group for each name in the file, in order of appearance.
func (f *File) Groups() []*Group {
	var groups []*Group
	for _, g := range f.groups {
		if g.whole {
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, func(a, b *Group) int { return a.Line - b.Line })
	return groups
}

// Named returns the group of the crawler with this name in any letter case, or
// nil if no User-agent line names it.
func (f *File) Named(name string) *Group { return f.groups[nameKey(name)] }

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
