package integration

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const markup = `</script><img src=x onerror="document.title='owned'">`

var worldPaths = []string{"/search/समाचार", "/search/খবর", "/search/نامه\u200cها/۱۴۰۳", "/search/أخبار/رياضة"}

var shop = site{
	global: behindProxy + "robots {\nranges Googlebot 203.0.113.0/24\n}",
	config: "robots {\ndeny GPTBot Bytespider\ndisallow /search\nnoindex /drafts/\nrate seo 20/10m\ntrap /maze/\nverify\n}" + proxyToApp,
	files: map[string]string{
		"app/robots.txt": "# The shop's own file\nUser-agent: *\nDisallow: /cart\nDisallow: /*?sort=\nAllow: /cart/help\n\nSitemap: https://shop.example/sitemap.xml\n",
	},
}

func TestTheConsoleIsBehindTheAdminChecks(t *testing.T) {
	t.Parallel()
	s := start(t, shop)
	contains(t, s.callAdmin("GET", "/robots/", "").body, "<title>Console")
	for _, header := range [][]string{{"Origin", "https://evil.example"}, {"Sec-Fetch-Mode", "navigate", "Referer", "https://evil.example/"}} {
		if got := s.callAdmin("DELETE", "/robots/api/bans?network=0.0.0.0/0", "", header...); got.status != http.StatusForbidden {
			t.Errorf("with %q: status %d", header, got.status)
		}
	}
	s.expect(request{ua: chrome, path: "/robots/", lacks: []string{"Console"}}, request{ua: chrome, path: "/robots/api/traffic", lacks: []string{"requests"}})
	contains(t, s.callAdmin("POST", "/robots/api/test", `{"agent": "GPTBot", "url": "/"}`).body, `"verdict":"disallowed"`)
}

func TestTheConsoleInABrowser(t *testing.T) {
	t.Parallel()
	b, s := openTab(t), start(t, shop)
	for _, path := range append(worldPaths, "/search/"+markup+"\x1b[2J") {
		s.expect(request{ua: google, path: (&url.URL{Path: path}).EscapedPath(), send: from("203.0.113.7"), status: 403})
	}
	s.expect(
		request{ua: gpt, path: "/", times: 9, status: 403}, request{ua: unknown, path: "/", times: 4}, request{ua: google, path: "/", send: from("198.51.100.1")},
		request{ua: markup, path: "/maze/1", send: from("198.51.100.7"), status: 403},
	)
	b.openConsole(s, "")

	b.shows("#bots", "GPTBot", "ai-training", "83.3% verified", "1 impostor")
	b.shows("#paths", append(worldPaths, "/search/%3C/script%3E")...)
	b.shows("#bans", "198.51.100.7", markup)
	b.look("traffic")
	b.tabTo("#chart")
	b.do(chromedp.KeyEvent(kb.End))
	b.shows("#readout", "disallowed")
	b.tabTo("#bans button")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows("#bans", "No address is banned")
	s.expect(isWelcome("198.51.100.7"))

	b.tabTo(`nav a[href="#tester"]`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows("#verdict", "allowed")
	b.tabTo("#url")
	b.do(chromedp.KeyEvent("/drafts/a"))
	b.shows("#answer", "/drafts/a", "noindex")
	b.tabTo("#draft")
	b.eval(`document.getElementById("draft").setSelectionRange(36, 36)`)
	b.do(chromedp.KeyEvent("Disallow: /drafts/\rAlow: /نامه\r"))
	b.shows("#verdict", "disallowed")
	b.shows("#problems", "line 4", `write "Allow:"`, "hides the noindex")
	if got := b.eval(`[".deciding", ".problem:last-child"].map((mark) => document.querySelector(mark).dataset.line)`); got != "3,4" {
		t.Errorf("the marks are on lines %s", got)
	}
	b.look("tester")
	s.expect(request{ua: google, path: "/drafts/a"})

	b.tabTo("#download")
	b.do(chromedp.KeyEvent(kb.Enter))
	eventually(t, "the draft is saved", func() bool { return strings.Contains(s.read("saved/robots.txt"), "Alow: /نامه\n") })
	b.tabTo("#agent")
	b.do(chromedp.KeyEvent("Slackbot 1.0 " + markup))
	b.shows("#answer", "Slackbot", "allowed")
	b.staysText()
}

// openConsole goes to a view through the relay. Downloads go to the server's folder "saved".
func (b tab) openConsole(s *server, view string) {
	b.t.Helper()
	relay := s.command("robots", "console", "--address", s.admin, "--json")
	out, err := relay.StdoutPipe()
	must(b.t, err)
	must(b.t, relay.Start())
	b.t.Cleanup(func() { halt(relay) })
	printed, err := bufio.NewReader(out).ReadString('}')
	must(b.t, err)
	b.do(chromedp.Navigate(decode[map[string]string](b.t, printed)["url"] + view))
	_, err = chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: filepath.Join(s.dir, "saved")})
	must(b.t, err)
}

// set gives a field a value, as a choice or a paste does.
func (b tab) set(selector, value string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`["input", "change"].map((name) => Object.assign(document.querySelector(%q), {value: %q}).dispatchEvent(new Event(name, {bubbles: true})))`, selector, value))
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("document.querySelector(%q).click()", selector))
}

func (b tab) staysText() {
	b.t.Helper()
	const outside = `performance.getEntriesByType("resource").filter((r) => !r.name.startsWith(location.origin)).length`
	if got := b.eval(`[document.images.length, document.title == "owned", ` + outside + `]`); got != "0,false,0" {
		b.t.Errorf("images, whether a client's script ran, and loads from outside: %s", got)
	}
}

// sampleLog is a made-up day of the shop.
func sampleLog() string {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[int(float64(len(from))*math.Pow(random.Float64(), 2))] }
	var log strings.Builder
	day := time.Date(2026, 12, 30, 0, 0, 0, 0, time.UTC)
	for at := day; at.Sub(day) < 24*time.Hour; {
		hour := at.Sub(day).Hours()
		ua := pick(chrome, google, bing, gpt, claude, "AhrefsBot/7.0", "Applebot/0.1", "OAI-SearchBot/1.0", "Feedly/1.0", unknown, "Slackbot 1.0", "UptimeRobot/2.0", "QuaggaSpider/2")
		pause := 3 + 1.4*math.Cos(hour/24*2*math.Pi-1)
		if rush := map[int]string{5: "Bytespider", 17: "SemrushBot/7"}[int(hour)]; rush != "" && random.IntN(5) < 2 {
			ua, pause = rush, 0
		}
		path := fmt.Sprint("/products/", random.IntN(5000))
		if random.IntN(25) == 0 {
			path = (&url.URL{Path: pick(append([]string{"/cart", "/search"}, worldPaths...)...)}).EscapedPath()
		}
		fmt.Fprintf(&log, "203.0.113.7 - - [%s] \"GET %s HTTP/1.1\" 200 %d \"-\" %q\n", at.Format("02/Jan/2006:15:04:05 -0700"), path, random.IntN(90_000), ua)
		at = at.Add(time.Duration(pause * random.ExpFloat64() * float64(time.Second)))
	}
	return log.String()
}

func TestTheReplayReportInABrowser(t *testing.T) {
	t.Parallel()
	b, s := openTab(t), prepare(t, shop)
	hostile := fmt.Sprintf("198.51.100.7 - - [30/Dec/2026:23:59:00 +0000] \"GET /maze/ HTTP/1.1\" 200 1 \"-\" %q\n", "Evil\x9bBot \x1b[2J"+markup)
	stdout, stderr, _ := s.cli(sampleLog()+hostile, "robots", "replay", "--config", "Caddyfile", "--html", "report.html", "-")
	if contains(t, stdout+stderr, append(worldPaths, `Evil\x9bBot`)...); strings.Contains(stdout, "\x1b") || !utf8.ValidString(stdout) {
		t.Error("an escape reaches the terminal")
	}
	b.do(chromedp.Navigate("file://" + filepath.Join(s.dir, "report.html")))
	b.shows("#bots", "Googlebot", "MB")
	b.shows("#paths", worldPaths...)
	b.shows("#bans", markup, `\u001b[2J`)
	b.shows("#period", "30 Dec 2026")
	b.shows("#bans-title", "Bans made on all sites: 1")
	b.click("#bots .opener")
	b.look("report")
	b.staysText()
}
