package integration

import (
	"strings"
	"testing"
)

const paceAndTrap = "robots {\nfrom none\ncrawl_delay 1h\ntrap /maze/\n}" + proxyToApp

func fallsIn(addr string) request {
	return request{ua: chrome, path: "/maze/1", send: from(addr), status: 403}
}
func isBanned(addr string) request {
	return request{ua: chrome, path: "/", send: from(addr), status: 403}
}
func isWelcome(addr string) request { return request{ua: chrome, path: "/", send: from(addr)} }

func TestPaceAndBansSurviveAReload(t *testing.T) {
	t.Parallel()
	s := start(t, site{global: behindProxy + "debug", config: paceAndTrap})
	s.expect(request{ua: claude, path: "/", times: 5}, fallsIn("198.51.100.7"), fallsIn("2001:db8::7"))
	if !s.reload() {
		t.Fatal("the reload failed")
	}
	s.expect(request{ua: claude, path: "/", status: 429}, isBanned("198.51.100.7"))

	listed, _, _ := s.cli("", "robots", "bans", "--config", "Caddyfile")
	contains(t, listed, "198.51.100.7/32", "2001:db8::/64", "/maze/")
	for _, want := range []int{0, 1} {
		if _, stderr, status := s.cli("", "robots", "bans", "--address", s.admin, "--lift", "2001:db8::99"); status != want {
			t.Errorf("lifting: status %d, want %d: %s", status, want, stderr)
		}
	}
	s.expect(isWelcome("2001:db8::7"), isBanned("198.51.100.7"))
	// Caddy logs the events that it emits, at the debug level.
	contains(t, s.log(), `"name":"robots_ban"`, `"name":"robots_unban"`)
}

func TestAFakeCannotSpendTheRealBudget(t *testing.T) {
	t.Parallel()
	s := start(t, site{global: behindProxy, config: paceAndTrap})
	s.expect(
		request{ua: bing, path: "/", send: from("198.51.100.7"), times: 50, status: 429},
		request{ua: bing, path: "/", send: from("203.0.113.7"), times: 5},
	)
	if strings.Contains(s.log(), "trusted_proxies") {
		t.Error("a trusted proxy is warned of")
	}
}
