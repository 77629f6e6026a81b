// Package memo remembers what a function answered for short texts that come
// again and again, as User-Agents do.
package memo

import (
	"hash/maphash"
	"math/rand/v2"
	"strings"
	"sync/atomic"
)

const (
	slots      = 8192
	longestKey = 512
	// storeOneIn is the odds that an answer is stored. So a text that comes often is
	// soon known, and those that never repeat cost little and push little out.
	storeOneIn = 32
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
	slot := &t[maphash.String(seed, key)%slots]
	if e := slot.Load(); e != nil && e.key == key {
		return e.value
	}
	if len(key) > longestKey || rand.IntN(storeOneIn) != 0 {
		return compute(key)
	}
	// The copy keeps the table from holding on to a request or a line of a log.
	key = strings.Clone(key)
	value := compute(key)
	slot.Store(&entry[V]{key, value})
	return value
}
