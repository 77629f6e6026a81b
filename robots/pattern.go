package robots

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
)

// score orders rules by precedence: by the pattern's length, then Allow before
// Disallow, then the earlier line. All three are packed into one number, so that
// the rule that wins is the one with the greatest score:
//
//	bits 33 to 63  the length of the pattern
//	bit  32        1 for Allow
//	bits 0 to 31   MaxInt32 less the rule's index in the file
//
// No pattern is empty, so the zero score is free to mean that no rule matches.
type score uint64

func newScore(length int, allows bool, index int) score {
	s := score(length)<<33 | score(math.MaxInt32-index)
	if allows {
		s |= 1 << 32
	}
	return s
}

func (s score) allows() bool { return s&(1<<32) != 0 }
func (s score) index() int   { return int(math.MaxInt32 - uint32(s)) }

// shape is what a pattern matches. Patterns that differ only in spelling have
// the same shape.
type shape struct {
	key      string // normalized, with no doubled or trailing wildcard
	anchored bool   // it must match to the end of the target
}

// everything is the shape of "/", "/*" and "*".
var everything = shape{key: "/"}

// shapeOf also returns the pattern's length for precedence. That is 0 for a
// pattern that can match nothing, since every target starts with a slash.
func shapeOf(pattern string) (shape, int) {
	if pattern == "" || pattern[0] != '/' && pattern[0] != '*' {
		return shape{}, 0
	}
	if isLiteral(pattern) {
		return shape{key: pattern}, len(pattern)
	}
	body, anchored := strings.CutSuffix(pattern, "$")
	key, length := encode(body, true)
	length += len(pattern) - len(body)
	for strings.Contains(key, "**") {
		key = strings.ReplaceAll(key, "**", "*")
	}
	key, open := strings.CutSuffix(key, "*")
	if key == "" {
		return everything, length
	}
	return shape{key, anchored && !open}, length
}

// entry is a pattern on its way into a trie.
type entry struct {
	shape
	score score
}

func appendRule(entries []entry, r Rule, index int) []entry {
	s, length := shapeOf(r.Pattern)
	if length == 0 {
		return entries
	}
	entries = append(entries, entry{s, newScore(length, r.Allow, index)})
	// For Google, to allow /dir/index.html is also to allow /dir/.
	if r.Allow {
		if at := strings.LastIndexByte(r.Pattern, '/'); at >= 0 && strings.HasPrefix(r.Pattern[at:], "/index.htm") {
			return appendRule(entries, Rule{Allow: true, Pattern: r.Pattern[:at] + "/$"}, index)
		}
	}
	return entries
}

// CheckPattern returns an error that says what is wrong with a pattern, if a
// robots.txt line cannot hold it or it can match nothing.
func CheckPattern(pattern string) error {
	switch {
	case len(pattern) > maxLine-len("Disallow: "):
		return errors.New("the pattern is longer than the 16,663 bytes that Google reads of a line")
	case strings.HasPrefix(pattern, "http://"), strings.HasPrefix(pattern, "https://"):
		return fmt.Errorf("pattern %q is a full URL: write only its path, %q", pattern, RequestTarget(pattern))
	case pattern == "" || pattern[0] != '/' && pattern[0] != '*':
		return fmt.Errorf("pattern %q must start with / or *", pattern)
	case strings.Contains(pattern, "#"):
		return fmt.Errorf("pattern %q holds #, which starts a comment in robots.txt: write %%23", pattern)
	case strings.ContainsFunc(pattern, unicode.IsControl), pattern != trim(pattern):
		return fmt.Errorf("pattern %q holds a control character or ends in a space: percent-encode it", pattern)
	}
	return nil
}

// Example returns a path that a pattern matches.
func Example(pattern string) string {
	return RequestTarget(strings.ReplaceAll(strings.TrimSuffix(pattern, "$"), "*", "~"))
}

// Patterns is a compiled list of robots.txt patterns. The zero value matches nothing.
type Patterns struct{ trie trie }

// NewPatterns compiles patterns.
func NewPatterns(patterns ...string) Patterns {
	var entries []entry
	for i, p := range patterns {
		entries = appendRule(entries, Rule{Pattern: p}, i)
	}
	return Patterns{newTrie(entries)}
}

// Find returns the index of the longest pattern that matches the target's
// cleaned spelling, or -1.
func (p *Patterns) Find(t Target) int {
	if best := p.trie.best(t.clean(), 0); best != 0 {
		return best.index()
	}
	return -1
}

// Covers reports whether one of the patterns matches all that another pattern does.
func (p *Patterns) Covers(pattern string) bool {
	s, _ := shapeOf(pattern)
	if !s.anchored {
		s.key += "*"
	}
	// No normal pattern has this byte, so only a wildcard matches it.
	return p.trie.best(strings.ReplaceAll(s.key, "*", "\x01"), 0) != 0
}
