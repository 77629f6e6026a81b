package pace

import (
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// MaxBans is the most bans that are kept. The first settledBans stay until they end.
// Any more push each other out, so a flood of new bans cannot end an older one.
const (
	MaxBans     = 50_000
	settledBans = 40_000
)

// BanKey says who is banned, and where: on the sites that have the same trap.
type BanKey struct {
	Network netip.Prefix `json:"network"`
	Trap    string       `json:"trap"`
	// LabelOnly marks a ban made under "action tag", which refuses nobody anywhere.
	LabelOnly bool `json:"label_only,omitempty"`
}

// Ban is the record of a ban.
type Ban struct {
	BanKey
	Site      string    `json:"site"`
	UserAgent string    `json:"user_agent"`
	Since     time.Time `json:"since"`
	Until     time.Time `json:"until"`
	// Lifted keeps the record of a ban that was lifted at Since, so that a node
	// which missed that cannot bring the ban back.
	Lifted bool `json:"lifted,omitempty"`
}

// NetworkOf returns what a ban of this address covers: itself, or its /64 on IPv6.
func NetworkOf(addr netip.Addr) netip.Prefix {
	network, _ := addr.Prefix(min(addr.BitLen(), 64))
	return network
}

// Bans is a list of bans. Of two records for one key the later stands, so
// lists that have seen the same records agree, in whatever order they came.
type Bans struct {
	// OnChange, if set before use, is told of each ban made or lifted here, unless it is part of a flood.
	OnChange func(Ban)

	version atomic.Uint64
	mu      sync.RWMutex
	settled map[BanKey]*Ban
	passing map[BanKey]*Ban
	queue   []BanKey // of passing, the oldest first
	swept   int64    // in Unix minutes
}

// NewBans returns an empty list.
func NewBans() *Bans { return &Bans{settled: map[BanKey]*Ban{}, passing: map[BanKey]*Ban{}} }

// Version grows with each change.
func (b *Bans) Version() uint64 { return b.version.Load() }

func (b *Bans) find(key BanKey) *Ban {
	if ban := b.settled[key]; ban != nil {
		return ban
	}
	return b.passing[key]
}

// Until returns the end of the ban with this key, which may have passed, or the zero time.
func (b *Bans) Until(key BanKey) time.Time {
	if b.Version() == 0 {
		return time.Time{}
	}
	b.mu.RLock()
	defer b.mu.RUnlock()
	if ban := b.find(key); ban != nil && !ban.Lifted {
		return ban.Until
	}
	return time.Time{}
}

// Add makes a ban.
func (b *Bans) Add(ban Ban) {
	b.mu.Lock()
	// Another node's clock may be ahead, and this record must still stand.
	if old := b.find(ban.BanKey); old != nil && !ban.Since.After(old.Since) {
		ban.Since = old.Since.Add(time.Nanosecond)
	}
	isSettled := b.put(&ban)
	b.mu.Unlock()
	if b.OnChange != nil && (isSettled || ban.Lifted) {
		b.OnChange(ban)
	}
}

// Merge takes in another list's record.
func (b *Bans) Merge(ban Ban) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if old := b.find(ban.BanKey); old == nil || ban.Since.After(old.Since) {
		b.put(&ban)
	}
}

// put reports whether the ban has found a lasting place.
func (b *Bans) put(ban *Ban) bool {
	b.version.Add(1)
	// Room is made at most once a minute.
	if minute := ban.Since.Unix() / 60; len(b.settled) >= settledBans && minute > b.swept {
		b.swept = minute
		maps.DeleteFunc(b.settled, func(_ BanKey, old *Ban) bool { return !old.Until.After(ban.Since) })
	}
	switch {
	case b.passing[ban.BanKey] != nil:
	case b.settled[ban.BanKey] != nil, len(b.settled) < settledBans:
		b.settled[ban.BanKey] = ban
		return true
	case len(b.queue) == MaxBans-settledBans:
		delete(b.passing, b.queue[0])
		b.queue = append(b.queue[1:], ban.BanKey)
	default:
		b.queue = append(b.queue, ban.BanKey)
	}
	b.passing[ban.BanKey] = ban
	return false
}

// Lift ends the bans that overlap a network, and returns them.
func (b *Bans) Lift(network netip.Prefix, now time.Time) []Ban {
	lifted := slices.DeleteFunc(b.Active(now), func(ban Ban) bool { return !ban.Network.Overlaps(network) })
	for _, ban := range lifted {
		ban.Lifted, ban.Since = true, now
		b.Add(ban)
	}
	return lifted
}

// Records returns all records that have not expired, lifted ones too, the oldest first.
func (b *Bans) Records(now time.Time) []Ban {
	b.mu.RLock()
	held := slices.AppendSeq(slices.Collect(maps.Values(b.settled)), maps.Values(b.passing))
	b.mu.RUnlock()
	slices.SortFunc(held, func(a, b *Ban) int { return a.Since.Compare(b.Since) })
	all := []Ban{}
	for _, ban := range held {
		if ban.Until.After(now) {
			all = append(all, *ban)
		}
	}
	return all
}

// Active returns the bans in force, the newest first.
func (b *Bans) Active(now time.Time) []Ban {
	active := slices.DeleteFunc(b.Records(now), func(ban Ban) bool { return ban.Lifted })
	slices.Reverse(active)
	return active
}
