package verify

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/internal/text"
)

var inside, outside = netip.MustParseAddr("203.0.113.7"), netip.MustParseAddr("198.51.100.7")

var feedShapes = []string{
	`{"creationTime": "2023-09-26T22:00:50.000000", "prefixes": [{"ipv6Prefix": "2001:db8::/64"}, {"ipv4Prefix": "203.0.113.0/27"}]}`,
	`{"syncToken": "1787299542583", "prefixes": [{"ipv4Prefix": "203.0.113.7"}]}`,
	`{"$schema": "https://example.com/schema.json", "prefixes": [{"ip_prefix": "203.0.113.7/32"}]}`,
	`{"ips": [{"ip_address": "203.0.113.7"}]}`,
	`["::ffff:203.0.113.0/120"]`,
	`<html><pre><code>{&quot;prefixes&quot;: [{&quot;ipv4Prefix&quot;: &quot;203.0.113.7&quot;}]}</code></pre>You are 198.51.100.7</html>`,
	"# a geofeed\n203.0.113.0/24,US,US-CA,Menlo Park,\n",
	"\ufeff203.0.113.7 # ours\r\n\r\n2001:db8::/32",
}

func TestFeedShapes(t *testing.T) {
	for _, feed := range feedShapes {
		if ranges, err := feedKind.Parse("feed", []byte(feed)); err != nil || !ranges.Contains(inside) || ranges.Contains(outside) {
			t.Errorf("%q: %v", feed, err)
		}
	}
	services := `{"prefixes": [{"ip_prefix": "198.51.100.0/24", "service": "EC2"}, {"ip_prefix": "203.0.113.0/24", "service": "CHECKS"}]}`
	if ranges, err := feedKind.Parse("feed#CHECKS", []byte(services)); err != nil || !ranges.Contains(inside) || ranges.Contains(outside) {
		t.Errorf("one service of several: %v", err)
	}
}

func TestRealFeedShapes(t *testing.T) {
	for name, addr := range map[string]string{
		"v4.bingbot": "157.55.39.1", "v4-v6.googlebot": "2001:4860:4801:10::1", "schema.jafar": "173.245.48.1",
		"ip_prefix.amzn-searchbot": "3.82.67.224", "synctoken.google-all": "8.8.8.8", "bare-address.amazonbot": "3.81.245.78",
	} {
		ranges, err := feedKind.Parse(name, corpus.Bytes(t, "ip-feeds/prefixes-"+name+".json"))
		if err != nil || !ranges.Contains(netip.MustParseAddr(addr)) || ranges.Contains(outside) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBadFeedsAreRejected(t *testing.T) {
	for feed, want := range map[string]string{
		"": "no address", `{"prefixes": []}`: "no address", feedShapes[0][:90]: "truncated", "<html>Sorry, 198.51.100.7</html>": "HTML",
		"0.0.0.0/0": "too wide", `["::/0"]`: "too wide", "::ffff:0.0.0.0/96": "too wide", "203.0.113.0/24\n198.51.": "line 2",
		"1.0.0.0/8\n2.0.0.0/8\n3.0.0.0/8\n4.0.0.0/8\n5.0.0.0/8": "too many", `{"error": "rate limited", "caller": {"ip": "198.51.100.9"}}`: "one address",
	} {
		if _, err := feedKind.Parse("feed", []byte(feed)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", feed, err, want)
		}
	}
}

func FuzzFeed(f *testing.F) {
	for _, feed := range feedShapes {
		f.Add([]byte(feed))
	}
	f.Fuzz(func(t *testing.T, feed []byte) {
		if ranges, err := feedKind.Parse("feed", feed); err == nil {
			for p := range ranges.All() {
				if p.Bits() < shortestIPv4Prefix {
					t.Errorf("accepted %s", p)
				}
			}
		}
	})
}

func TestBuiltinWaysAreSound(t *testing.T) {
	for row := range text.Rows(waysFile) {
		row = append(row, "", "")
		for name := range strings.SplitSeq(row[0], ", ") {
			b := bots.Builtin().Lookup(name)
			if b == nil || b.Name != name {
				t.Errorf("%s is not spelled as in the catalogue", name)
			} else if !b.Purpose.Crawls() && row[3] == "" {
				t.Errorf("%s is no crawler, and could be refused as an impostor", name)
			}
		}
		for _, customers := range []string{"7.113.0.203.bc.googleusercontent.com", "x.gae.googleusercontent.com", "x.compute.amazonaws.com", "sites.google.com", "rate-limited-proxy-1.x.google.com"} {
			if matches, _ := matchHost(row[2], customers); matches {
				t.Errorf("%s would verify %s", customers, row[0])
			}
		}
	}
}
