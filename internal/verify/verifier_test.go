package verify

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
)

// internet answers every feed request and DNS query alike, without a network.
type internet struct {
	feedDown, dnsDown, dnsHangs atomic.Bool
	added                       atomic.Bool // to the feed
	pointer                     string      // of every address
	lookups, fetches            atomic.Int64
}

func (n *internet) RoundTrip(*http.Request) (*http.Response, error) {
	if n.feedDown.Load() {
		return nil, io.ErrUnexpectedEOF
	}
	n.fetches.Add(1)
	feed := "203.0.113.0/24"
	if n.added.Load() {
		feed += "\n" + outside.String()
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(feed))}, nil
}

func (n *internet) LookupAddr(ctx context.Context, _ string) ([]string, error) {
	if n.lookups.Add(1); n.dnsHangs.Load() {
		<-ctx.Done()
		return nil, &net.DNSError{IsTimeout: true}
	}
	if n.dnsDown.Load() || n.pointer == "" {
		return nil, &net.DNSError{IsNotFound: !n.dnsDown.Load()}
	}
	return []string{n.pointer}, nil
}

func (*internet) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return nil, &net.DNSError{IsNotFound: true}
}

func (n *internet) verifier(t *testing.T, signers ...Signer) *Verifier {
	t.Helper()
	lease := new(refresh.Registry).Lease(refresh.Env{Client: &http.Client{Transport: n}, Now: time.Now, Report: func(string, string, error) {}})
	t.Cleanup(lease.Close)
	v, err := New(lease, NewDNS(n, time.Now), nil, signers)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func expect(t *testing.T, v *Verifier, name string, addr netip.Addr, want identity.Identity) {
	t.Helper()
	if got, _ := v.Verify(&Claim{Client: bots.Builtin().Classify(name), Address: identity.Address{IP: addr}, Time: time.Now()}, func() bool { return true }); got != want {
		t.Errorf("%s from %s is %s, want %s", name, addr, got, want)
	}
}

func TestImpostorNeedsANoFromEveryWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := new(internet)
		v := n.verifier(t)
		expect(t, v, "Googlebot", inside, identity.Verified)
		expect(t, v, "Googlebot", outside, identity.Impostor)
		expect(t, v, "Googlebot", netip.MustParseAddr("10.0.0.1"), identity.Unverified)
		expect(t, v, "facebookexternalhit", outside, identity.Unverified)
		expect(t, v, "ZebraBot", outside, identity.Unverified)

		n.dnsDown.Store(true)
		expect(t, v, "Googlebot", outside.Next(), identity.Unverified)
		expect(t, v, "GPTBot", outside, identity.Impostor)

		n.feedDown.Store(true)
		time.Sleep(staleAfter)
		expect(t, v, "GPTBot", inside, identity.Verified)
		expect(t, v, "GPTBot", outside, identity.Unverified)
		expect(t, v, "ClaudeBot", outside, identity.Unverified)
	})
}

func TestAMissingForwardRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expect(t, (&internet{pointer: "spider.yandex.com."}).verifier(t), "YandexBot", outside, identity.Impostor)
		expect(t, (&internet{pointer: "x.crawl.baidu.com."}).verifier(t), "Baiduspider", outside, identity.Unverified)
	})
}

func TestLookupsAreCollapsedAndCapped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := new(internet)
		n.dnsHangs.Store(true)
		v, start := n.verifier(t), time.Now()
		expect(t, v, "YandexBot", outside, identity.Unverified)
		expect(t, v, "YandexBot", outside, identity.Unverified)
		if waited := time.Since(start); waited > 2*MaxWait || n.lookups.Load() != 1 {
			t.Errorf("two requests waited %s for %d look-ups", waited, n.lookups.Load())
		}
		for addr, i := outside, 0; i < 5000; addr, i = addr.Next(), i+1 {
			v.Verify(&Claim{Client: bots.Builtin().Classify("Googlebot"), Address: identity.Address{IP: addr}, Time: time.Now()}, func() bool { return false })
		}
		if synctest.Wait(); n.lookups.Load() != maxLookups {
			t.Errorf("%d look-ups are in flight", n.lookups.Load())
		}
		expect(t, v, "Googlebot", inside, identity.Verified)
		time.Sleep(2 * lookupTimeout)
	})
}

func TestAnOldFeedIsRenewedBeforeItConvicts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := new(internet)
		v := n.verifier(t)
		expect(t, v, "GPTBot", outside, identity.Impostor)
		n.added.Store(true)
		time.Sleep(staleAfter)
		expect(t, v, "GPTBot", outside, identity.Verified)
		for range 100 {
			time.Sleep(time.Minute)
			expect(t, v, "GPTBot", outside.Next(), identity.Impostor)
		}
		if n.fetches.Load() != 3 {
			t.Errorf("%d fetches", n.fetches.Load())
		}
	})
}

func TestAForwardingHeaderSavesOnlyWhoMayBeTheCrawler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := new(internet).verifier(t)
		for line, want := range map[string]identity.Identity{
			"X-Forwarded-For: 192.0.2.77": identity.Impostor, "X-Forwarded-For: junk, 10.0.0.1": identity.Impostor, "Forwarded: for=unknown": identity.Impostor,
			"X-Forwarded-For: 192.0.2.77, 203.0.113.7:555": identity.Unverified, "Cf-Connecting-Ip: 203.0.113.7": identity.Unverified,
			`Forwarded: proto=https;for="[::ffff:203.0.113.7]"`: identity.Unverified,
		} {
			name, value, _ := strings.Cut(line, ": ")
			claim := &Claim{Client: bots.Builtin().Classify("Googlebot"), Address: identity.Address{IP: outside, Proxy: true}, Header: http.Header{name: {value}}, Time: time.Now()}
			if got, _ := v.Verify(claim, func() bool { return true }); got != want {
				t.Errorf("%s: %s", line, got)
			}
		}
	})
}
