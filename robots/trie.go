package robots

import (
	"slices"
	"strings"
	"sync"
)

// trie finds the patterns that match a target. It is a radix tree in which a
// wildcard is an edge of its own. For /a/, /a/b$ and /a/*.pdf:
//
//	"/a/" ─┬─ "b"
//	       └─ * ── ".pdf"
//
// A search follows the one path of labels that the target spells. At a
// wildcard it tries the labels below at each later offset, left to right. The
// first time that it reaches a wildcard is at the earliest possible offset,
// which leaves the most to match, so each wildcard is scanned at most once.
//
// The zero trie matches nothing.
type trie struct {
	nodes     []node // the root is first, and siblings are adjacent
	firsts    []byte // the first byte of each node's label
	labels    string
	wildcards []wildcard
	wildBytes int // label bytes below wildcards: the factor in the time bound
}

type node struct {
	prefix, exact score  // of the pattern that ends here, without and with $
	label         uint32 // offset in trie.labels
	child         uint32
	wildcard      uint32 // index in trie.wildcards, plus 1
	labelLen      uint16
	children      uint16
}

type wildcard struct {
	starts [4]uint64 // the set of bytes that start a label below it
	best   score     // of all patterns below it
	node   uint32
}

// best returns the best of floor and the scores of the patterns that match.
func (t *trie) best(target string, floor score) score {
	if t.rulesOut(target) {
		return floor
	}
	s := search{trie: t, target: target, best: floor}
	s.run()
	return s.best
}

// mostMatches bounds the work of adding up the tags of one target.
const mostMatches = 64

// all returns the scores of the patterns that match: the best, and the others in ascending order.
func (t *trie) all(target string) (best score, others []score) {
	if t.rulesOut(target) {
		return 0, nil
	}
	s := search{trie: t, target: target, collect: true}
	s.run()
	if len(s.others) > 1 {
		slices.Sort(s.others)
	}
	return s.best, s.others
}

// rulesOut reports whether the target lacks the root's label, which all patterns start with.
func (t *trie) rulesOut(target string) bool {
	return len(t.nodes) == 0 || !strings.HasPrefix(target, t.labels[:t.nodes[0].labelLen])
}

type search struct {
	trie    *trie
	target  string
	best    score
	collect bool
	others  []score // than the best, if collect is set
	// The set of wildcards that were scanned is in few if they fit there.
	few  [4]uint64
	many *[]uint64
}

var bitsets = sync.Pool{New: func() any { return new([]uint64) }}

func (s *search) run() {
	s.walk(&s.trie.nodes[0], 0)
	if s.many != nil {
		bitsets.Put(s.many)
	}
}

// walk matches n's label at an offset of the target, and goes on below it.
func (s *search) walk(n *node, at int) {
	t, target := s.trie, s.target
	for n != nil {
		// The caller has compared the first byte.
		end := at + int(n.labelLen)
		if end > len(target) || n.labelLen > 1 && target[at:end] != t.labels[n.label:n.label+uint32(n.labelLen)] {
			return
		}
		at = end
		s.note(n.prefix)
		if at == len(target) {
			s.note(n.exact)
			return
		}
		if n.wildcard != 0 {
			s.scan(n.wildcard-1, at)
		}
		n = t.childOf(n, target[at])
	}
}

func (t *trie) childOf(n *node, c byte) *node {
	firsts := t.firsts[n.child : n.child+uint32(n.children)]
	// Large files number their paths, and a run of digits needs no search.
	if len(firsts) > 4 {
		if i := int(c - firsts[0]); i < len(firsts) && firsts[i] == c {
			return &t.nodes[n.child+uint32(i)]
		}
	}
	for i, first := range firsts {
		if first == c {
			return &t.nodes[n.child+uint32(i)]
		}
	}
	return nil
}

func (s *search) note(found score) {
	if s.collect && found != 0 && s.best != 0 && found != s.best {
		s.keep(min(found, s.best))
	}
	s.best = max(s.best, found)
}

func (s *search) keep(other score) {
	if len(s.others) < mostMatches-1 && !slices.Contains(s.others, other) {
		s.others = append(s.others, other)
	}
}

// isPast reports whether nothing below a wildcard can change the answer.
func (s *search) isPast(w *wildcard) bool { return w.best <= s.best && !s.collect }

// scan tries what follows a wildcard at every offset from at on.
func (s *search) scan(index uint32, at int) {
	t, target := s.trie, s.target
	w := &t.wildcards[index]
	if s.isPast(w) || !s.firstVisit(index) {
		return
	}
	n := &t.nodes[w.node]
	for ; at < len(target); at++ {
		if n.children == 1 {
			skip := strings.IndexByte(target[at:], t.firsts[n.child])
			if skip < 0 {
				return
			}
			at += skip
		}
		if c := target[at]; w.starts[c>>6]&(1<<(c&63)) != 0 {
			if s.walk(t.childOf(n, c), at); s.isPast(w) {
				return
			}
		}
	}
}

func (s *search) firstVisit(index uint32) bool {
	set := s.few[:]
	if words := len(s.trie.wildcards)/64 + 1; words > len(set) {
		if s.many == nil {
			s.many = bitsets.Get().(*[]uint64)
			*s.many = slices.Grow((*s.many)[:0], words)[:words]
			clear(*s.many)
		}
		set = *s.many
	}
	before := set[index/64]
	set[index/64] |= 1 << (index % 64)
	return set[index/64] != before
}
