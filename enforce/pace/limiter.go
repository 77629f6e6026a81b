// Package pace holds the state behind Crawl-delay, rate limits and traps: each
// crawler's budget, and the list of banned addresses. Both are bounded.
package pace

import (
	"hash/maphash"
	"sync"
	"time"
)

// Limit allows one request in each Interval, and Burst of them at once.
type Limit struct {
	Interval time.Duration
	Burst    int
}

// Limits all apply to a request. Zero ones are unused.
type Limits [4]Limit

// Key says whose budget a request spends.
type Key struct {
	Site, Bot string
	// Network is zero where all of the bot's addresses share the budget.
	Network  [16]byte
	Verified bool
}

// Limiter keeps budgets.
type Limiter interface {
	// Take spends one request of every limit and returns 0. If any has none
	// left, it spends nothing and returns the time until all have one.
	Take(key Key, limits Limits, now time.Time) time.Duration
}

const (
	stripes          = 64
	bucketsPerStripe = 512
	slotsPerBucket   = 8
)

// Memory is a [Limiter] in a table of fixed size: 262,144 budgets in 4 MiB.
//
// A budget is one time, that at which it will be full again (the generic cell
// rate algorithm). Where a bucket has no room, the fullest budget is forgotten,
// so a flood of clients that call once cannot free one that is being throttled.
// The zero value is ready.
type Memory struct {
	stripes [stripes]struct {
		sync.Mutex
		buckets *[bucketsPerStripe][slotsPerBucket]budget
		_       [48]byte // a cache line to each lock
	}
}

type budget struct {
	id   uint64
	full int64 // in Unix nanoseconds
}

var seed = maphash.MakeSeed()

// Take implements [Limiter].
func (m *Memory) Take(key Key, limits Limits, now time.Time) time.Duration {
	return m.take(key, limits, now, true)
}

// Peek returns what Take would, and spends nothing.
func (m *Memory) Peek(key Key, limits Limits, now time.Time) time.Duration {
	return m.take(key, limits, now, false)
}

func (m *Memory) take(key Key, limits Limits, now time.Time, spend bool) time.Duration {
	hash, at := maphash.Comparable(seed, key), now.UnixNano()
	stripe := &m.stripes[hash%stripes]
	stripe.Lock()
	defer stripe.Unlock()
	if stripe.buckets == nil {
		stripe.buckets = new([bucketsPerStripe][slotsPerBucket]budget)
	}
	var spent [len(limits)]budget
	var wait time.Duration
	for i, l := range limits {
		if l.Burst == 0 {
			continue
		}
		id, full := hash/stripes+uint64(l.Interval)*0x9e3779b97f4a7c15+uint64(l.Burst), at
		if b := slotFor(&stripe.buckets[id%bucketsPerStripe], id); b.id == id {
			// No budget is emptier than empty. One that seems so has seen the clock step back.
			b.full = min(b.full, at+int64(l.Burst)*int64(l.Interval))
			full = max(b.full, at)
		}
		spent[i] = budget{id, full + int64(l.Interval)}
		wait = max(wait, time.Duration(spent[i].full-at)-time.Duration(l.Burst)*l.Interval)
	}
	if wait > 0 || !spend {
		return wait
	}
	for _, b := range spent {
		if b.full != 0 {
			*slotFor(&stripe.buckets[b.id%bucketsPerStripe], b.id) = b
		}
	}
	return 0
}

// slotFor returns the budget with this id, or else the one to replace.
func slotFor(bucket *[slotsPerBucket]budget, id uint64) *budget {
	fullest := &bucket[0]
	for i := range bucket {
		if bucket[i].id == id {
			return &bucket[i]
		}
		if bucket[i].full < fullest.full {
			fullest = &bucket[i]
		}
	}
	return fullest
}
