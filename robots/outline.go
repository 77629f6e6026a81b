package robots

import "strings"

// outline is the structure of a file, before anything is compiled.
type outline struct {
	blocks             []block
	rules              []Rule // of all blocks, in order
	sitemaps, licenses []string
}

// block is a group as RFC 9309 reads it: User-agent lines, then rules.
//
// Only a rule ends the list of names, so these two paragraphs are one block:
//
//	User-agent: bingbot
//	Crawl-delay: 2
//
//	User-agent: ZebraBot
//	Disallow: /
//
// Their author meant two. Each is a section, and in the author's reading the
// rules belong to the last section alone.
type block struct {
	sections   []section
	start, end int // its part of outline.rules
}

type section struct {
	names  []field
	fields []field // Crawl-delay and the like
}

type field struct {
	value string
	line  int
	kind  kind
}

func (b *block) last() *section { return &b.sections[len(b.sections)-1] }

func (o *outline) rulesOf(b *block) []Rule { return o.rules[b.start:b.end] }

func parseOutline(text string) outline {
	// No rule line is shorter than "allow:\n".
	o := outline{rules: make([]Rule, 0, min(strings.Count(text, "\n")+1, len(text)/7))}
	var b *block
	for l := range lines(text) {
		f := field{l.value, l.number, l.kind}
		switch {
		case l.kind == sitemap:
			o.sitemaps = append(o.sitemaps, l.value)
		case l.kind == license:
			o.licenses = append(o.licenses, l.value)
		case l.kind == userAgent:
			if b == nil || b.end > b.start {
				o.blocks = append(o.blocks, block{start: len(o.rules), end: len(o.rules)})
				b = &o.blocks[len(o.blocks)-1]
			}
			if len(b.sections) == 0 || len(b.last().fields) > 0 {
				b.sections = append(b.sections, section{})
			}
			b.last().names = append(b.last().names, f)
		case b == nil:
		case l.kind.isRule():
			o.rules = append(o.rules, Rule{Allow: l.kind == allow, Pattern: l.value, Line: l.number})
			b.end++
		case l.kind.isGroupField():
			b.last().fields = append(b.last().fields, f)
		}
	}
	return o
}

// Cut returns, in lower case, the other name that Google reads in a User-agent
// value, such as "googlebot" in "Googlebot 2", or "" if there is none.
func Cut(value string) string {
	_, cut := namesOf(value)
	return cut
}

// namesOf returns, in lower case, the crawlers that a User-agent value names:
// the whole of it, and Google's cut at the first byte that RFC 9309 does not
// allow in a name. Either may be empty.
func namesOf(value string) (whole, cut string) {
	if value == "*" || len(value) > 1 && value[0] == '*' && isSpace(value[1]) {
		return "*", ""
	}
	whole = strings.ToLower(value)
	end := strings.IndexFunc(whole, func(r rune) bool { return (r < 'a' || r > 'z') && r != '-' && r != '_' })
	if end < 0 {
		return whole, ""
	}
	return whole, whole[:end]
}
