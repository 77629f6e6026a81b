package robots

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/spell"
)

var (
	plainDirectives = []string{
		"all", "index", "noindex", "follow", "nofollow", "none", "nosnippet", "indexifembedded", "notranslate",
		"noimageindex", "noarchive", "archive", "nocache", "nositelinkssearchbox", "noodp", "noyaca", "noai", "noimageai",
	}
	valuedDirectives = []string{"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after", "ai-training", "ai-grounding"}
	// directiveWords are the values of the directives that take a word.
	directiveWords = map[string][]string{
		"max-image-preview": {"none", "standard", "large"},
		"ai-training":       {"allow", "disallow"},
		"ai-grounding":      {"allow", "disallow", "disallowextended"},
	}

	dateLayouts = []string{
		time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2 Jan 2006 15:04:05 MST",
		time.RFC822, time.RFC822Z, time.RFC850, time.RFC1123, time.RFC1123Z,
	}
)

// CheckDirective returns an error that says what is wrong with an X-Robots-Tag
// directive, such as "noindex" or "max-snippet:20". Letter case is free.
func CheckDirective(directive string) error {
	name, value, hasValue := strings.Cut(directive, ":")
	name, value = strings.ToLower(name), strings.Trim(value, " ")
	switch name {
	case "max-snippet", "max-video-preview":
		if n, err := strconv.Atoi(value); err != nil || n < -1 {
			return fmt.Errorf("%q needs a number of -1 or more, as in %s:20", directive, name)
		}
	case "max-image-preview", "ai-training", "ai-grounding":
		if words, last := directiveWords[name], len(directiveWords[name])-1; !slices.Contains(words, strings.ToLower(value)) {
			return fmt.Errorf("%q needs %s or %s, as in %s:%[3]s", directive, strings.Join(words[:last], ", "), words[last], name)
		}
	case "unavailable_after":
		isDate := func(layout string) bool { _, err := time.Parse(layout, value); return err == nil }
		if !slices.ContainsFunc(dateLayouts, isDate) {
			return fmt.Errorf("%q needs a date, as in %s:2030-09-21", directive, name)
		}
	default:
		if !slices.Contains(plainDirectives, name) {
			return spell.Unknown("X-Robots-Tag directive", name, slices.Concat(plainDirectives, valuedDirectives))
		}
		if hasValue {
			return fmt.Errorf("%q takes no value", name)
		}
	}
	return nil
}

// Directive is one directive of an X-Robots-Tag header.
type Directive struct {
	// For is the crawler that it speaks to, or "" for all.
	For  string
	Text string
}

func (d Directive) equal(other Directive) bool {
	squeeze := func(s string) string { return strings.ReplaceAll(s, " ", "") }
	return strings.EqualFold(d.For, other.For) && strings.EqualFold(squeeze(d.Text), squeeze(other.Text))
}

// SpeaksTo reports whether the directive is for a crawler with these names.
func (d Directive) SpeaksTo(names ...string) bool {
	return d.For == "" || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, d.For) })
}

// Directives is the content of a response's X-Robots-Tag headers.
type Directives []Directive

// ParseDirectives reads X-Robots-Tag header lines. A name before a colon and a known
// directive is a crawler's, and holds for the rest of its line.
func ParseDirectives(lines []string) Directives {
	var all Directives
	for _, line := range lines {
		crawler := ""
		for text := range strings.SplitSeq(line, ",") {
			name, rest, ok := strings.Cut(text, ":")
			if name = trim(name); ok && !strings.Contains(name, " ") && !isDirective(name) && isDirective(rest) {
				crawler, text = name, rest
			}
			if text = trim(text); text != "" {
				all = append(all, Directive{crawler, text})
			}
		}
	}
	return all
}

// isDirective reports whether text starts with the name of a known directive.
func isDirective(text string) bool {
	name, _, _ := strings.Cut(text, ":")
	name = strings.ToLower(trim(name))
	return slices.Contains(plainDirectives, name) || slices.Contains(valuedDirectives, name)
}

// Without returns the directives that are not among others.
func (ds Directives) Without(others Directives) Directives {
	if len(others) == 0 {
		return ds
	}
	return slices.DeleteFunc(slices.Clone(ds), func(d Directive) bool { return slices.ContainsFunc(others, d.equal) })
}

// For returns the directives that speak to one crawler, joined by commas.
// The name "" gives those for all crawlers.
func (ds Directives) For(crawler string) string {
	joined := ""
	for _, d := range ds {
		if !strings.EqualFold(d.For, crawler) {
			continue
		}
		if joined != "" {
			joined += ", "
		}
		joined += d.Text
	}
	return joined
}

// AppendLines appends header lines: one for all crawlers, and one for each that is named.
func (ds Directives) AppendLines(lines []string) []string {
	for i, d := range ds {
		if slices.ContainsFunc(ds[:i], func(earlier Directive) bool { return strings.EqualFold(earlier.For, d.For) }) {
			continue
		}
		line := ds.For(d.For)
		if d.For != "" {
			line = d.For + ": " + line
		}
		lines = append(lines, line)
	}
	return lines
}

// Permits reports whether a crawler with these names may index the page, and
// follow its links. Restrictions add up, as they do for Google.
func (ds Directives) Permits(names ...string) (index, follow bool) {
	index, follow = true, true
	for _, d := range ds {
		if d.SpeaksTo(names...) {
			text := strings.ToLower(d.Text)
			index = index && text != "noindex" && text != "none"
			follow = follow && text != "nofollow" && text != "none"
		}
	}
	return index, follow
}
