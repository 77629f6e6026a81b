package enforce

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/caddyrobots/caddy-robots/enforce/browser"
)

func browsing(target string, load browser.Load, doubt browser.Doubt, pass Pass) *Request {
	r := get(chrome, target)
	r.Browser, r.Pass = browser.Evidence{Claims: true, Load: load, Doubt: doubt}, pass
	return r
}

func TestOnlyServedPagesSpendTheBudget(t *testing.T) {
	p := policyOf(t, Config{Challenge: &Challenge{Budget: &Budget{2, Duration(time.Minute)}}}, "User-agent: *\nDisallow: /costly")
	state := newState()
	expect := func(times int, r *Request, want ActionKind) {
		t.Helper()
		for range times {
			if got := state.decide(p, r).Action; got.Kind != want {
				t.Fatalf("%+v with the pass %q: %s", r.Browser, r.Pass, got)
			}
		}
	}
	expect(9, browsing("/costly", browser.Page, browser.NoDoubt, NoPass), Check)
	expect(9, browsing("/costly", browser.Page, browser.TLS, NoPass), Button)
	expect(9, browsing("/costly", browser.Prefetch, browser.NoDoubt, UnseenPass), Button)
	expect(9, browsing("/costly", browser.Part, browser.TLS, UnseenPass), Serve)
	expect(9, browsing("/open", browser.Page, browser.NoDoubt, UnseenPass), Serve)
	expect(2, browsing("/costly", browser.Page, browser.NoDoubt, UnseenPass), Serve)
	expect(1, browsing("/costly", browser.Page, browser.NoDoubt, UnseenPass), Button)
	expect(1, browsing("/costly", browser.Page, browser.NoDoubt, NoPass), Button)
	expect(9, browsing("/costly", browser.Other, browser.Language, ButtonPass), Serve)
	state.now = state.now.Add(30 * time.Second)
	expect(1, browsing("/costly", browser.Page, browser.NoDoubt, UnseenPass), Serve)
}

func TestAPersonIsNeverLockedOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := anyConfig.Draw(t, "config")
		c.Traps, c.Challenge = maze, &Challenge{Patterns: []string{"/c"}, Budget: &Budget{rapid.IntRange(0, 1).Draw(t, "budget"), Duration(time.Hour)}}
		p, state := policyOf(t, c, anyStart.Draw(t, "start")), newState()
		if rapid.Bool().Draw(t, "banned") {
			state.decide(p, get("curl/8", "/maze/"))
		}
		r := browsing(rapid.SampledFrom([]string{"/", "/a", "/c?q"}).Draw(t, "target"),
			browser.Load(rapid.IntRange(0, 3).Draw(t, "load")), browser.Doubt(rapid.IntRange(0, 4).Draw(t, "doubt")), Pass(rapid.IntRange(0, 1).Draw(t, "pass")))
		presses := 0
		for range 6 {
			switch d := state.decide(p, r); d.Action.Kind {
			case Serve:
				if presses > 1 {
					t.Fatalf("%d presses", presses)
				}
				return
			case Check:
				r.Reply = rapid.SampledFrom([]Reply{Followed, Unproven}).Draw(t, "reply")
			case Button:
				r.Reply, presses = Pressed, presses+1
			case Return:
				r.Reply, r.Pass = NoReply, d.Pass
			default:
				t.Fatalf("refused: %+v", d)
			}
		}
		t.Fatalf("a loop")
	})
}
