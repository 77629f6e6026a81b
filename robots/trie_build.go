package robots

import (
	"math/bits"
	"slices"
	"strings"
)

func newTrie(entries []entry) trie {
	if len(entries) == 0 {
		return trie{}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	size := len(entries) * 3 / 2
	b := builder{trie: trie{nodes: make([]node, 0, size)}}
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
	return uint32(at)
}

// sharedEnd returns where the label ends that sorted entries share from depth on.
func sharedEnd(entries []entry, depth int) int {
	first, last := entries[0].key, entries[len(entries)-1].key
	for depth < len(first) && first[depth] == last[depth] && first[depth] != '*' {
		depth++
	}
	return depth
}

// fill builds the node whose label is key[from:to] of all the entries,
// and returns the best score among them.
func (b *builder) fill(at uint32, entries []entry, from, to int, wild bool) score {
	n := node{label: uint32(len(b.text)), labelLen: uint32(to - from)}
	var ends ending
	b.text = append(b.text, entries[0].key[from:to]...)
	if wild {
		b.wildBytes += to - from
	}
	for ; len(entries) > 0 && len(entries[0].key) == to; entries = entries[1:] {
		if entries[0].anchored {
			ends.exact = max(ends.exact, entries[0].score)
		} else {
			ends.prefix = max(ends.prefix, entries[0].score)
		}
	}
	if len(entries) == 0 {
		n.edges = [2]uint64{uint64(ends.prefix), uint64(ends.exact)}
		b.nodes[at] = n
		return max(ends.prefix, ends.exact)
	}
	for _, e := range entries {
		if c := e.key[to]; c != '*' {
			n.edges[c>>6] |= 1 << (c & 63)
		}
	}
	n.child = b.reserve(bits.OnesCount64(n.edges[0]) + bits.OnesCount64(n.edges[1]))
	best, child := max(ends.prefix, ends.exact), n.child
	for len(entries) > 0 {
		c, end := entries[0].key[to], 1
		for end < len(entries) && entries[end].key[to] == c {
			end++
		}
		if c == '*' {
			w := b.fillWildcard(entries[:end], to+1)
			b.wildcards = append(b.wildcards, w)
			ends.wildcard, best = uint32(len(b.wildcards)), max(best, w.best)
		} else {
			if wild {
				b.wildBytes++
			}
			best = max(best, b.fill(child, entries[:end], to+1, sharedEnd(entries[:end], to+1), wild))
			child++
		}
		entries = entries[end:]
	}
	if ends != (ending{}) {
		b.endings = append(b.endings, ends)
		n.ending = uint32(len(b.endings))
	}
	b.nodes[at] = n
	return best
}

func (b *builder) fillWildcard(entries []entry, depth int) wildcard {
	w := wildcard{node: b.reserve(1)}
	w.best = b.fill(w.node, entries, depth, depth, true)
	if c := entries[0].key[depth]; c == entries[len(entries)-1].key[depth] {
		w.only = c
	}
	return w
}
