package bots

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
)

const (
	recentSlots       = 1024
	longestRemembered = 512
)

// recent remembers the answers for User-Agents that come again, in a table of
// fixed size. One is stored when it is the second in a row to miss its slot, so
// those that never repeat cost no allocation and push nothing out.
type recent [recentSlots]struct {
	known  atomic.Pointer[answer]
	missed atomic.Uint64
}

type answer struct {
	hash      uint64
	userAgent string
	client    Client
}

var seed = maphash.MakeSeed()

// Recall is [Catalogue.Classify] for a stream of requests, in which most User-Agents repeat.
func (c *Catalogue) Recall(userAgent string) Client {
	if len(userAgent) > longestRemembered {
		return c.Classify(userAgent)
	}
	hash := maphash.String(seed, userAgent)
	slot := &c.recent[hash%recentSlots]
	if a := slot.known.Load(); a != nil && a.hash == hash && a.userAgent == userAgent {
		return a.client
	}
	if slot.missed.Swap(hash) != hash {
		return c.Classify(userAgent)
	}
	a := &answer{hash: hash, userAgent: strings.Clone(userAgent)}
	a.client = c.Classify(a.userAgent)
	slot.known.Store(a)
	return a.client
}
