package robots

import (
	"math/bits"
	"slices"
	"strings"
	"sync"
)

// trie finds the patterns that match a target. It is a radix tree in which a
// wildcard is an edge of its own. Any other edge is a byte, and a node's label
// is the bytes that follow it. For /a/, /a/bcd$ and /a/*.pdf:
//
//	"/a/" ─┬─ b ─ "cd"
//	       └─ * ─ "" ─ . ─ "pdf"
//
// A search follows the one path that the target spells. At a
// wildcard it tries the edges below at each later offset, left to right. The
// first time that it reaches a wildcard is at the earliest possible offset,
// which leaves the most to match, so each wildcard is scanned at most once.
//
// The zero trie matches nothing.
type trie struct {
	nodes     []node // the root is first, and siblings are adjacent, in order
	endings   []ending
	labels    string
	wildcards []wildcard
	wildBytes int // bytes below wildcards: the factor in the time bound
}

// node holds all that a step down needs, in half a cache line.
type node struct {
	// edges is the set of bytes that lead to its children, which are ASCII. A
	// leaf has none, and keeps its scores here, which spares most matches a cache miss.
	edges    [2]uint64
	child    uint32 // 0 for a leaf
	label    uint32 // offset in trie.labels
	labelLen uint32
	ending   uint32 // index in trie.endings, plus 1
}

// ending is what patterns do at the end of a label, other than go on to a child.
type ending struct {
	prefix, exact score  // of the pattern that ends here, without and with $
	wildcard      uint32 // index in trie.wildcards, plus 1
}

func (t *trie) endingOf(n *node) ending {
	switch {
	case n.child == 0:
		return ending{prefix: score(n.edges[0]), exact: score(n.edges[1])}
	case n.ending != 0:
		return t.endings[n.ending-1]
	}
	return ending{}
}

type wildcard struct {
	best score // of all patterns below it
	node uint32
	only byte // the one edge below it, or 0 if there are several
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
	return len(t.nodes) == 0 || !strings.HasPrefix(target, t.labelOf(&t.nodes[0]))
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
		// In a large trie most labels are empty, and the processor can go on before it knows.
		if n.labelLen != 0 {
			if !strings.HasPrefix(target[at:], t.labelOf(n)) {
				return
			}
			at += int(n.labelLen)
		}
		if n.child == 0 || n.ending != 0 {
			s.reach(t.endingOf(n), at)
		}
		if n.child == 0 || at == len(target) {
			return
		}
		n, at = t.childOf(n, target[at]), at+1
	}
}

func (t *trie) labelOf(n *node) string { return t.labels[n.label : n.label+n.labelLen] }

func (s *search) reach(e ending, at int) {
	s.note(e.prefix)
	if at == len(s.target) {
		s.note(e.exact)
	} else if e.wildcard != 0 {
		s.scan(e.wildcard-1, at)
	}
}

func (n *node) has(c byte) bool { return n.edges[c>>6&1]>>(c&63)&1 != 0 }

func (t *trie) childOf(n *node, c byte) *node {
	if !n.has(c) {
		return nil
	}
	before := bits.OnesCount64(n.edges[c>>6&1]&(1<<(c&63)-1)) + int(c>>6)*bits.OnesCount64(n.edges[0])
	return &t.nodes[int(n.child)+before]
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
		if w.only != 0 {
			skip := strings.IndexByte(target[at:], w.only)
			if skip < 0 {
				return
			}
			at += skip
		}
		if c := target[at]; n.has(c) {
			s.walk(t.childOf(n, c), at+1)
			if s.isPast(w) {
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
