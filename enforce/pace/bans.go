package pace

import (
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
)

// MaxBans is the most bans that are kept. Past it, those that are hit least go.
const MaxBans = 50_000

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
	records *otter.Cache[BanKey, *Ban]
	any     atomic.Bool
	swept   atomic.Int64 // in Unix minutes
	// OnChange, if set before use, is told of each ban made or lifted here.
	OnChange func(Ban)
}

// NewBans returns an empty list.
func NewBans() *Bans {
	return &Bans{records: otter.Must(&otter.Options[BanKey, *Ban]{MaximumSize: MaxBans})}
}

// Until returns the end of the ban with this key, which may have passed, or the zero time.
func (b *Bans) Until(key BanKey) time.Time {
	if b.any.Load() {
		if ban, ok := b.records.GetIfPresent(key); ok && !ban.Lifted {
			return ban.Until
		}
	}
	return time.Time{}
}

// Add makes a ban.
func (b *Bans) Add(ban Ban) {
	b.sweep(ban.Since)
	// Another node's clock may be ahead, and this record must still stand.
	if old, ok := b.records.GetIfPresent(ban.BanKey); ok && !ban.Since.After(old.Since) {
		ban.Since = old.Since.Add(time.Nanosecond)
	}
	b.Merge(ban)
	if b.OnChange != nil {
		b.OnChange(ban)
	}
}

// Merge takes in another list's record.
func (b *Bans) Merge(ban Ban) {
	b.any.Store(true)
	b.records.Compute(ban.BanKey, func(old *Ban, found bool) (*Ban, otter.ComputeOp) {
		if found && !ban.Since.After(old.Since) {
			return old, otter.CancelOp
		}
		return &ban, otter.WriteOp
	})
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

// Records returns all records that have not expired, lifted ones too.
func (b *Bans) Records(now time.Time) []Ban {
	all := []Ban{}
	for ban := range b.records.Values() {
		if ban.Until.After(now) {
			all = append(all, *ban)
		}
	}
	return all
}

// Active returns the bans in force, the newest first.
func (b *Bans) Active(now time.Time) []Ban {
	active := slices.DeleteFunc(b.Records(now), func(ban Ban) bool { return ban.Lifted })
	slices.SortFunc(active, func(a, b Ban) int { return b.Since.Compare(a.Since) })
	return active
}

// sweep makes room, at most once a minute, when the list is getting full.
func (b *Bans) sweep(now time.Time) {
	if minute := now.Unix() / 60; b.records.EstimatedSize() < MaxBans*3/4 || b.swept.Swap(minute) == minute {
		return
	}
	for key, ban := range b.records.All() {
		if !ban.Until.After(now) {
			b.records.Invalidate(key)
		}
	}
}
