package pace

import (
	"net/netip"
	"strconv"
	"testing"
	"time"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func TestAFloodDoesNotFreeAThrottledCrawler(t *testing.T) {
	var m Memory
	limits := Limits{{Interval: time.Minute, Burst: 5}}
	for range 5 {
		m.Take(Key{Bot: "busy"}, limits, noon)
	}
	for i := range 400_000 {
		if m.Take(Key{Bot: strconv.Itoa(i)}, limits, noon) != 0 {
			t.Fatalf("newcomer %d is throttled", i)
		}
	}
	if wait := m.Take(Key{Bot: "busy"}, limits, noon); wait != time.Minute {
		t.Errorf("wait = %s", wait)
	}
}

func TestListsAgreeInAnyOrder(t *testing.T) {
	ban := Ban{BanKey: BanKey{Network: netip.MustParsePrefix("198.51.100.7/32")}, Since: noon, Until: noon.Add(time.Hour)}
	var records []Ban
	origin := NewBans()
	origin.OnChange = func(b Ban) { records = append(records, b) }
	origin.Add(ban)
	// By a node whose clock is behind.
	if lifted := origin.Lift(netip.MustParsePrefix("198.51.100.0/24"), noon.Add(-time.Minute)); len(lifted) != 1 {
		t.Fatalf("lifted %v", lifted)
	}
	other := NewBans()
	other.Merge(records[1])
	other.Merge(records[0])
	if !origin.Until(ban.BanKey).IsZero() || len(other.Active(noon)) != 0 {
		t.Error("a lifted ban came back")
	}
	if other.Add(ban); other.Until(ban.BanKey) != ban.Until {
		t.Error("a lifted address cannot be banned again")
	}
}

func TestAFloodOfBansEndsNoOlderOne(t *testing.T) {
	bans, now := NewBans(), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	keyOf := func(n int) BanKey {
		return BanKey{Network: NetworkOf(netip.AddrFrom4([4]byte{198, byte(n >> 16), byte(n >> 8), byte(n)}))}
	}
	for n := range 3 * MaxBans {
		bans.Add(Ban{BanKey: keyOf(n), Since: now.Add(time.Duration(n) * time.Millisecond), Until: now.Add(time.Hour)})
	}
	if bans.Until(keyOf(0)).IsZero() || bans.Until(keyOf(settledBans-1)).IsZero() || bans.Until(keyOf(3*MaxBans-1)).IsZero() || len(bans.Active(now)) != MaxBans {
		t.Errorf("of %d bans, an old one or the newest is gone", len(bans.Active(now)))
	}
}

func TestAClockThatStepsBackCostsOneIntervalAtMost(t *testing.T) {
	m, now, limits := new(Memory), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Limits{{Interval: time.Second, Burst: 5}}
	m.Take(Key{}, limits, now)
	now = now.Add(-time.Hour)
	if wait := m.Take(Key{}, limits, now); wait > time.Second || m.Take(Key{}, limits, now.Add(wait)) != 0 {
		t.Errorf("it has to wait %s, or longer", wait)
	}
}
