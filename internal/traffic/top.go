package traffic

import (
	"cmp"
	"slices"
)

// topKept is how many keys a top table is sure to keep. It holds at most four times as many.
const topKept = 512

// top counts the commonest of unboundedly many keys. When it is full it forgets
// the rarest, so a count is a lower bound, and exact for a key that was never forgotten.
type top[K comparable] map[K]*tally

// entry returns the tally of a key. own copies a key that is new, so that the
// table keeps no request or log line alive.
func (t top[K]) entry(key K, own func(K) K) *tally {
	if found := t[key]; found != nil {
		return found
	}
	if len(t) >= 4*topKept {
		for _, rare := range t.ranked()[topKept:] {
			delete(t, rare)
		}
	}
	created := new(tally)
	t[own(key)] = created
	return created
}

func (t top[K]) ranked() []K {
	type counted struct {
		key      K
		requests uint64
	}
	all := make([]counted, 0, len(t))
	for key, tally := range t {
		all = append(all, counted{key, tally.requests})
	}
	slices.SortFunc(all, func(a, b counted) int { return cmp.Compare(b.requests, a.requests) })
	keys := make([]K, len(all))
	for i, c := range all {
		keys[i] = c.key
	}
	return keys
}
