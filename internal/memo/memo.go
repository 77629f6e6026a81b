// Package memo remembers what a function answered for short texts that come
// again and again, as User-Agents do.
package memo

import (
	"cmp"
	"hash/maphash"
	"math/rand/v2"
	"strings"
	"sync/atomic"
)

const (
	slots      = 8192
	longestKey = 512
	// replaceOneIn is the odds that an answer takes another's place. So a text that comes
	// often is soon known, and those that never repeat cost little and push little out.
	replaceOneIn = 32
)

// Table has a fixed size, and is safe for concurrent use. The zero value is ready.
type Table[V any] [slots]atomic.Pointer[entry[V]]

type entry[V any] struct {
	key   string
	value V
}

var seed = maphash.MakeSeed()

// Get returns compute(key), which must always be the same.
func (t *Table[V]) Get(key string, compute func(string) V) V {
	// A key may be in either of two slots, so that two common ones do not keep pushing each other out.
	first := maphash.String(seed, key) % slots
	var slot *atomic.Pointer[entry[V]]
	for _, at := range [...]uint64{first, first ^ 1} {
		if e := t[at].Load(); e == nil {
			slot = cmp.Or(slot, &t[at])
		} else if e.key == key {
			return e.value
		}
	}
	if slot == nil && rand.IntN(replaceOneIn) == 0 {
		slot = &t[first^rand.Uint64N(2)]
	}
	if slot == nil || len(key) > longestKey {
		return compute(key)
	}
	// The copy keeps the table from holding on to a request or a line of a log.
	key = strings.Clone(key)
	value := compute(key)
	slot.Store(&entry[V]{key, value})
	return value
}
