package robots

import (
	"slices"
	"strings"
)

// TagRule gives the paths that match a pattern some X-Robots-Tag directives.
type TagRule struct {
	Pattern    string   `json:"pattern"`
	Directives []string `json:"directives"`
	// For is the one crawler that the directives speak to. Default: all.
	For string `json:"for,omitempty"`
}

// Tags is a compiled list of tag rules. The zero value gives no directives.
type Tags struct {
	trie   trie
	shapes []tagShape
}

// tagShape holds all the rules whose patterns match the same targets.
type tagShape struct {
	ranked []rankedDirective
	alone  Directives // the answer when no other shape matches
}

type rankedDirective struct {
	Directive
	length int // of its pattern
}

// NewTags compiles rules.
func NewTags(rules []TagRule) Tags {
	var t Tags
	var entries []entry
	indexes := map[shape]int{}
	for _, r := range rules {
		s, length := shapeOf(r.Pattern)
		if length == 0 {
			continue
		}
		i, ok := indexes[s]
		if !ok {
			i, indexes[s] = len(t.shapes), len(t.shapes)
			t.shapes = append(t.shapes, tagShape{})
			entries = append(entries, entry{s, newScore(length, false, i)})
		}
		for _, text := range r.Directives {
			d := Directive{r.For, text}
			if !slices.ContainsFunc(t.shapes[i].ranked, func(known rankedDirective) bool { return known.Directive == d }) {
				t.shapes[i].ranked = append(t.shapes[i].ranked, rankedDirective{d, length})
			}
		}
	}
	for i := range t.shapes {
		t.shapes[i].alone = addUp(t.shapes[i].ranked)
	}
	t.trie = newTrie(entries)
	return t
}

// Empty reports whether there are no rules.
func (t *Tags) Empty() bool { return len(t.shapes) == 0 }

// Match returns the directives for a target, which the caller must not change.
// Rules that match add up, but "index" or "follow" on a longer pattern lifts
// "noindex" or "nofollow" of a shorter one.
func (t *Tags) Match(target Target) Directives {
	best, others := t.trie.all(t.trie.affordable(target.clean()))
	if best == 0 && target.odd != nil {
		best, others = t.trie.all(t.trie.affordable(target.sent))
	}
	switch {
	case best == 0:
		return nil
	case len(others) == 0:
		return t.shapes[best.index()].alone
	}
	var ranked []rankedDirective
	for _, s := range append(others, best) {
		ranked = append(ranked, t.shapes[s.index()].ranked...)
	}
	return addUp(ranked)
}

func addUp(ranked []rankedDirective) Directives {
	// says reports whether a pattern of at least this length says one of the
	// words, to d's crawler or to all.
	says := func(d rankedDirective, length int, words ...string) bool {
		return slices.ContainsFunc(ranked, func(o rankedDirective) bool {
			return o.length >= length && (o.For == "" || strings.EqualFold(o.For, d.For)) &&
				slices.Contains(words, strings.ToLower(o.Text))
		})
	}
	var sum Directives
	for _, d := range ranked {
		lifted := func(word string) bool { return says(d, d.length+1, word) }
		keep := true
		switch word := strings.ToLower(d.Text); word {
		case "noindex", "nofollow":
			keep = !lifted(word[2:])
		case "index", "follow":
			// Yandex lets the permissive word win, so it must not be sent beside its opposite.
			keep = !says(d, d.length, "no"+word, "none")
		case "none":
			switch index, follow := lifted("index"), lifted("follow"); {
			case index && follow:
				keep = false
			case index:
				d.Text = "nofollow"
			case follow:
				d.Text = "noindex"
			}
		}
		if keep && !slices.ContainsFunc(sum, d.equal) {
			sum = append(sum, d.Directive)
		}
	}
	return sum
}
