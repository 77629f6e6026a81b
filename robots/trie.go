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

func newTrie(entries []entry) trie {
	if len(entries) == 0 {
		return trie{}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	size := len(entries) * 3 / 2
	b := builder{trie: trie{nodes: make([]node, 0, size), firsts: make([]byte, 0, size)}}
	b.fill(b.reserve(1), entries, 0, sharedEnd(entries, 0), false)
	b.labels = string(b.text)
	return b.trie
}

type builder struct {
	trie
	text []byte
}

func (b *builder) reserve(n int) uint32 {
	at := len(b.nodes)
	b.nodes = append(b.nodes, make([]node, n)...)
	b.firsts = append(b.firsts, make([]byte, n)...)
	return uint32(at)
}

// sharedEnd returns where the label ends that sorted entries share from depth on.
func sharedEnd(entries []entry, depth int) int {
	first, last := entries[0].key, entries[len(entries)-1].key
	for depth < len(first) && depth < len(last) && first[depth] == last[depth] && first[depth] != '*' {
		depth++
	}
	return depth
}

// fill builds the node whose label is key[from:to] of all the sorted entries,
// and returns the best score among them.
func (b *builder) fill(at uint32, entries []entry, from, to int, wild bool) score {
	n := node{label: uint32(len(b.text)), labelLen: uint16(to - from)}
	b.text = append(b.text, entries[0].key[from:to]...)
	if wild {
		b.wildBytes += to - from
	}
	for ; len(entries) > 0 && len(entries[0].key) == to; entries = entries[1:] {
		if entries[0].anchored {
			n.exact = max(n.exact, entries[0].score)
		} else {
			n.prefix = max(n.prefix, entries[0].score)
		}
	}
	for i, e := range entries {
		if c := e.key[to]; c != '*' && (i == 0 || c != entries[i-1].key[to]) {
			n.children++
		}
	}
	n.child = b.reserve(int(n.children))
	best, child := max(n.prefix, n.exact), n.child
	for len(entries) > 0 {
		c, end := entries[0].key[to], 1
		for end < len(entries) && entries[end].key[to] == c {
			end++
		}
		if c == '*' {
			w := b.fillWildcard(entries[:end], to+1)
			b.wildcards = append(b.wildcards, w)
			n.wildcard, best = uint32(len(b.wildcards)), max(best, w.best)
		} else {
			b.firsts[child] = c
			best = max(best, b.fill(child, entries[:end], to, sharedEnd(entries[:end], to), wild))
			child++
		}
		entries = entries[end:]
	}
	b.nodes[at] = n
	return best
}

func (b *builder) fillWildcard(entries []entry, depth int) wildcard {
	w := wildcard{node: b.reserve(1)}
	w.best = b.fill(w.node, entries, depth, depth, true)
	for _, e := range entries {
		w.starts[e.key[depth]>>6] |= 1 << (e.key[depth] & 63)
	}
	return w
}

// best returns the best of floor and the scores of the patterns that match.
func (t *trie) best(target string, floor score) score {
	s := search{trie: t, target: target, best: floor}
	s.run()
	return s.best
}

// all returns the scores of the patterns that match, in ascending order.
func (t *trie) all(target string) []score {
	s := search{trie: t, target: target, collect: true}
	s.run()
	slices.Sort(s.found)
	return slices.Compact(s.found)
}

type search struct {
	trie    *trie
	target  string
	best    score
	collect bool
	found   []score
	// The set of wildcards that were scanned is in few if they fit there.
	few  [4]uint64
	many *[]uint64
}

var bitsets = sync.Pool{New: func() any { return new([]uint64) }}

func (s *search) run() {
	if len(s.trie.nodes) == 0 {
		return
	}
	s.walk(&s.trie.nodes[0], 0)
	if s.many != nil {
		bitsets.Put(s.many)
	}
}

// walk matches n's label at an offset of the target, and goes on below it.
func (s *search) walk(n *node, at int) {
	t, target := s.trie, s.target
	for n != nil {
		// The caller has compared the first byte, except at the root.
		end := at + int(n.labelLen)
		if end > len(target) || (n.labelLen > 1 || at == 0) && target[at:end] != t.labels[n.label:n.label+uint32(n.labelLen)] {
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
	for i, first := range t.firsts[n.child : n.child+uint32(n.children)] {
		if first == c {
			return &t.nodes[n.child+uint32(i)]
		}
	}
	return nil
}

func (s *search) note(found score) {
	if !s.collect {
		s.best = max(s.best, found)
	} else if found != 0 && !slices.Contains(s.found, found) {
		s.found = append(s.found, found)
	}
}

// scan tries what follows a wildcard at every offset from at on.
func (s *search) scan(index uint32, at int) {
	t, target := s.trie, s.target
	w := &t.wildcards[index]
	if w.best <= s.best || !s.firstVisit(index) {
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
			if s.walk(t.childOf(n, c), at); w.best <= s.best {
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
