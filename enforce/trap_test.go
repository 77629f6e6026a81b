package enforce

import (
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

var maze = []Trap{{"/maze/", Duration(time.Hour)}}

func TestWhomATrapBans(t *testing.T) {
	p := policyOf(t, Config{Traps: maze, Exempt: []string{"203.0.113.9"}}, "")
	header := func(name, value string) func(*Request) {
		return func(r *Request) { r.Header = http.Header{name: {value}} }
	}
	from := func(addr string) func(*Request) { return func(r *Request) { r.Address.IP = netip.MustParseAddr(addr) } }
	is := func(id identity.Identity) func(*Request) { return func(r *Request) { r.Identity = id } }
	for i, c := range []struct {
		userAgent string
		adjust    func(*Request)
		banned    bool
	}{
		{chrome, header("Sec-Fetch-Dest", "document"), true},
		{chrome, header("Referer", "https://example.com/"), true},
		{"curl/8", is(identity.Unverified), true},
		{"GPTBot", is(identity.Unverified), true},
		{"Googlebot", is(identity.Impostor), true},
		{"Googlebot", is(identity.Unverified), false},
		{"GPTBot", is(identity.Verified), false},
		{"Slackbot", is(identity.Unchecked), false},
		{"Feedly/1", is(identity.Unchecked), false},
		{"UptimeRobot", is(identity.Unchecked), false},
		{chrome, from("203.0.113.9"), false},
		{chrome, from("10.1.2.3"), false},
		{chrome, from("100.64.0.1"), false},
		{chrome, from("::1"), false},
		{chrome, func(r *Request) { r.Address.Proxy = true }, false},
		{chrome, header("Sec-Fetch-Site", "cross-site"), false},
		{chrome, header("Sec-Fetch-Dest", "image"), false},
		{chrome, header("Sec-Purpose", "prefetch"), false},
		{chrome, header("Referer", "http://forum.example/"), false},
	} {
		state := newState()
		r := get(c.userAgent, "/maze/1")
		c.adjust(r)
		if d := state.decide(p, r); d.Action.Status != http.StatusForbidden || (d.Verdict == Banned) != c.banned {
			t.Errorf("case %d: the trap gives %+v", i, d)
		}
		later := get(chrome, "/")
		if later.Address = r.Address; (state.decide(p, later).Action.Status != 0) != c.banned {
			t.Errorf("case %d: banned = %t", i, !c.banned)
		}
	}
}

func TestTheReachOfABan(t *testing.T) {
	p := policyOf(t, Config{Traps: maze, Rules: Rules{Allow: []string{"/maze/exit"}}}, "")
	state := newState()
	status := func(p *Policy, userAgent, addr, target string) int {
		r := get(userAgent, target)
		r.Address.IP = netip.MustParseAddr(addr)
		return state.decide(p, r).Action.Status
	}
	if status(p, chrome, "2001:db8::1", "/maze/exit") != 0 || status(p, chrome, "2001:db8::1", "//maze/1") == 0 {
		t.Fatal("the trap is not where the served file says")
	}
	if status(p, chrome, "2001:db8::2", "/") == 0 || status(p, chrome, "2001:db8:0:1::1", "/") != 0 {
		t.Error("the ban is not of the /64")
	}
	if status(p, chrome, "2001:db8::1", "/robots.txt") != 0 || status(p, "Googlebot", "2001:db8::1", "/") != 0 {
		t.Error("the ban covers /robots.txt or a search crawler")
	}
	if status(policyOf(t, Config{}, ""), chrome, "2001:db8::1", "/") != 0 {
		t.Error("the ban reaches a site without the trap")
	}
	if state.now = state.now.Add(time.Hour); status(p, chrome, "2001:db8::1", "/") != 0 {
		t.Error("the ban does not expire")
	}
}

func TestTagOnlyLabels(t *testing.T) {
	tagging := policyOf(t, Config{Traps: maze, Action: ActionRule{Tag: true}, Rules: Rules{CrawlDelay: Duration(time.Second)}}, "")
	state := newState()
	if passed(tagging, state, get("GPTBot", "/")) != 20 || state.decide(tagging, get("GPTBot", "/")).Verdict != Throttled {
		t.Error("pace refuses, or does not label")
	}
	if passed(tagging, state, get(chrome, "/maze/")) != 20 || state.decide(tagging, get(chrome, "/")).Verdict != Banned {
		t.Error("the trap refuses, or does not label")
	}
	if state.decide(policyOf(t, Config{Traps: maze}, ""), get(chrome, "/")).Action.Status != 0 {
		t.Error("a site that only labels has banned someone from one that blocks")
	}
}
