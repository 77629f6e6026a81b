package enforce

import (
	"net/http"
	"net/netip"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// passed returns how many of 20 requests at one instant go on.
func passed(p *Policy, state *clocked, r *Request) (n int) {
	for range 20 {
		if state.decide(p, r).Action.Status == 0 {
			n++
		}
	}
	return n
}

func TestWhoIsPaced(t *testing.T) {
	p := policyOf(t, Config{Rates: []Rate{{"seo", 3, Duration(time.Minute)}, {"MJ12bot", 8, Duration(time.Minute)}, {"curl", 2, Duration(time.Hour)}}},
		"User-agent: *\nCrawl-delay: 0.5\nDisallow:\nUser-agent: Claude-User\nCrawl-delay: 9\nDisallow:\nUser-agent: MJ12bot\nCrawl-delay: soon\n")
	state := newState()
	for userAgent, want := range map[string]int{
		"GPTBot": 5, "ZebraBot": 5, "bingbot": 5, "Claude-User": 5, "AhrefsBot": 3, "DotBot": 3, "MJ12bot": 8, "curl/8": 2,
		"Googlebot": 20, "AdsBot-Google": 20, "ChatGPT-User": 20, "Feedly/1": 20, chrome: 20,
	} {
		if got := passed(p, state, get(userAgent, "/")); got != want {
			t.Errorf("%s: %d passed, want %d", userAgent, got, want)
		}
	}
}

func TestRetryAfterIsTrueAndRefusalsSpendNothing(t *testing.T) {
	p := policyOf(t, Config{Rules: Rules{Disallow: []string{"/no"}, CrawlDelay: Duration(10 * time.Second)}, Rates: []Rate{{"GPTBot", 6, Duration(time.Hour)}}}, "")
	state := newState()
	passed(p, state, get("GPTBot", "/no"))
	passed(p, state, get("GPTBot", "/robots.txt"))
	for _, want := range []struct {
		passed int
		wait   time.Duration
		reason string
	}{{5, 10 * time.Second, ByDelay}, {1, 10*time.Minute - 10*time.Second, ByRate}, {1, 10 * time.Minute, ByRate}} {
		n, d := passed(p, state, get("GPTBot", "/")), state.decide(p, get("GPTBot", "/"))
		if n != want.passed || d.Action.Status != http.StatusTooManyRequests || d.RetryAfter != want.wait || d.Reason.Kind != want.reason {
			t.Fatalf("%d passed, then %+v; want %+v", n, d, want)
		}
		state.now = state.now.Add(d.RetryAfter)
	}
}

func TestKeepingThePaceIsNeverThrottled(t *testing.T) {
	p := policyOf(t, Config{Rules: Rules{CrawlDelay: Duration(2 * time.Second)}}, "")
	state := newState()
	rapid.Check(t, func(t *rapid.T) {
		start := state.now.Add(time.Hour)
		for i, jitter := range rapid.SliceOfN(rapid.IntRange(-3000, 3000), 30, 30).Draw(t, "jitter in ms") {
			if at := start.Add(time.Duration(2000*i+jitter) * time.Millisecond); at.After(state.now) {
				state.now = at
			}
			if state.decide(p, get("ClaudeBot", "/")).Action.Status != 0 {
				t.Fatalf("request %d is throttled", i)
			}
		}
	})
}

func TestWhoseBudgetItIs(t *testing.T) {
	p := policyOf(t, Config{Rules: Rules{CrawlDelay: Duration(time.Second)}}, "")
	state := newState()
	for i, c := range []struct {
		userAgent, host, addr string
		identity              identity.Identity
		want                  int
	}{
		{"bingbot", "a.example", "198.51.100.7", identity.Unverified, 5},
		{"bingbot", "A.example:8443", "198.51.100.8", identity.Unverified, 0},
		{"bingbot", "a.example", "203.0.113.7", identity.Unverified, 5}, // a fake's flood spares the real one
		{"bingbot", "b.example", "203.0.113.7", identity.Unverified, 5},
		{"GPTBot", "a.example", "198.51.100.7", identity.Impostor, 5},
		{"GPTBot", "a.example", "203.0.113.7", identity.Unverified, 0},
		{"GPTBot", "a.example", "203.0.113.7", identity.Verified, 5},
	} {
		r := get(c.userAgent, "/")
		r.Host, r.Address.IP, r.Identity = c.host, netip.MustParseAddr(c.addr), c.identity
		if got := passed(p, state, r); got != c.want {
			t.Errorf("step %d: %d passed, want %d", i, got, c.want)
		}
	}
}
