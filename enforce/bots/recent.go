package bots

import (
	"hash/maphash"
	"math/rand/v2"
	"strings"
	"sync/atomic"
)

const (
	recentSlots       = 1024
	longestRemembered = 512
	// rememberOneIn is the odds that an answer is stored. So a User-Agent that comes
	// often is soon known, and those that never repeat cost little and push little out.
	rememberOneIn = 128
)

// recent remembers the answers for User-Agents that come again, in a table of fixed size.
type recent [recentSlots]struct {
	hash   atomic.Uint64 // spares a miss the look at the answer
	answer atomic.Pointer[answer]
}

type answer struct {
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
	if slot.hash.Load() == hash {
		if a := slot.answer.Load(); a != nil && a.userAgent == userAgent {
			return a.client
		}
	}
	if rand.Uint32()%rememberOneIn != 0 {
		return c.Classify(userAgent)
	}
	a := &answer{userAgent: strings.Clone(userAgent)}
	a.client = c.Classify(a.userAgent)
	slot.answer.Store(a)
	slot.hash.Store(hash)
	return a.client
}
