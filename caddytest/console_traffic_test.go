//go:build unix

package integration

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

func TestTheConsoleSaysWhoCostsWhat(t *testing.T) {
	t.Parallel()
	// The days that it counts must not move while it runs.
	if left := time.Until(time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)); left < 2*time.Minute {
		time.Sleep(left)
	}
	b, s := openTab(t), prepare(t, threeSites)
	// Each of 40 days had one request, and the last of them was three days ago.
	s.seedHistory(time.Now().AddDate(0, 0, -42), 40)
	s.run("Caddyfile")
	headline := "/closed/" + strings.Repeat("समाचार", 30)
	s.expect(
		request{ua: gpt, path: "/", send: at("wiki.test"), times: 7, status: 403}, request{ua: gpt, path: "/", send: at("blog.test"), times: 2},
		request{ua: bing, path: "/shop/shoes?sort=up", send: at("shop.test"), times: 5}, request{ua: chrome, path: "/closed/", send: at("wiki.test"), times: 3, status: 403},
		request{ua: bing, path: (&url.URL{Path: headline + "एक"}).EscapedPath(), send: at("wiki.test"), status: 403},
		request{ua: bing, path: (&url.URL{Path: headline + "दो"}).EscapedPath(), send: at("wiki.test"), status: 403},
	)
	b.openConsole(s, "")
	b.shows("#sites", "wiki.test", "shop.test", "blog.test")
	b.shows("#shapes", "/shop/*?sort=", "disallow /shop/*?sort=", "search engines read these")
	b.shows("#bots", "browsers")
	b.shows("#challenge", "3")
	b.shows("#remarks", `2 were served all the same`, "A source is failing (list")
	b.shows("#readout", "Shaded ones were not counted")
	b.shows("#period", "counted for")
	b.equals(`document.querySelectorAll("#paths bdi").length >= 2 && !document.body.innerText.includes("\ufffd")`, "true")
	b.click("#bots .opener")
	b.shows("#bots .details", "deny GPTBot", "rate GPTBot 60/1m", "exempt GPTBot", "wiki.test7", "blog.test2", "Disallow: /")
	b.look("costs")

	b.set("#of-site", "blog.test")
	b.shows("#totals", "of 2 requests")
	b.set("#of-site", "")
	b.set("#search", "claude")
	b.shows("#bots", "Nothing matches")
	for period, days := range map[string]int{"week": 4, "month": 27} {
		b.set("#of-period", period)
		b.equals(`document.querySelector("#bots td.number")?.textContent`, strconv.Itoa(days))
	}

	must(t, s.process.Process.Signal(syscall.SIGSTOP))
	b.shows("#error", "Caddy does not answer", "out of date")
}

func TestTheConsoleLiftsTheBanThatWasClicked(t *testing.T) {
	t.Parallel()
	b, s := openTab(t), start(t, shop)
	trapped := func(n int) {
		s.expect(request{ua: unknown, path: "/maze/", send: from(fmt.Sprint("198.51.100.", n)), status: 403})
	}
	for n := range 120 {
		trapped(n)
	}
	b.openConsole(s, "")
	b.shows("#bans", "Show more of the 120")
	b.click(`#bans [data-key="more"]`)
	b.equals(`document.querySelectorAll("#bans tbody tr").length`, "50")

	b.eval(`document.querySelector("#bans button").scrollIntoView()`)
	place := decode[struct{ X, Y float64 }](t, b.eval(`JSON.stringify(document.querySelector("#bans button").getBoundingClientRect())`))
	b.do(chromedp.MouseEvent("mouseMoved", place.X+9, place.Y+9))
	trapped(200)
	b.shows("#totals", "of 121 requests")
	for range 2 {
		b.do(chromedp.MouseClickXY(place.X+9, place.Y+9))
		b.shows("#bans", "Lifted")
	}
	s.expect(isWelcome("198.51.100.119"), request{ua: unknown, path: "/", send: from("198.51.100.118"), status: 403}, request{ua: unknown, path: "/", send: from("198.51.100.200"), status: 403})

	b.set("#search", "198.51.100.42")
	b.shows("#bans-title", "1 listed of 120")
	const refreshes = `performance.getEntriesByType("resource").length`
	before := b.eval(`(getSelection().selectAllChildren(document.querySelector("#totals dd")), ` + refreshes + `)`)
	trapped(201)
	b.equals(refreshes+" > "+before, "true")
	b.equals("getSelection()", "123")
}
