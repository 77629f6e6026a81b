package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"golang.org/x/net/websocket"

	"github.com/caddyrobots/caddy-robots/internal/testenv"
)

// lab is a site for browsers. Its pages report what they find, and it notes the requests that reach it.
type lab struct {
	*server
	seen sync.Map
}

const labPage = `<!doctype html><link rel=icon href="data:,"><title>Lab</title><script>const report = (what) => fetch("/report/" + what)</script>`

var labPages = map[string]string{
	"/": `<h1>Home</h1><a id=go href="/costly/page#part">go</a> <a id=save href="/costly/file" download>save</a>
		<form method=post action="/costly/post"><input name=text value=kept><button id=post>post</button></form>`,
	// By itself, it follows the link and notices that Back has led here.
	"/auto": `<a id=go href="/costly/auto#part">go</a><script>onpageshow = () => sessionStorage.went ? report("back") :
		setTimeout(() => { sessionStorage.went = 1; go.click() }, 200)</script>`,
	"/costly/auto": `<script>onload = () => report("hash-" + location.hash.slice(1)).then(() => history.back())</script>`,
	"/costly/page": `<h1>Costly</h1>`,
	"/parts": `<link rel=stylesheet href="/costly/style"><script src="/costly/script"></script><img src="/costly/image"><iframe src="/costly/frame"></iframe>
		<script>fetch("/costly/fetch"); new Worker("/costly/worker"); new WebSocket(location.origin.replace("http", "ws") + "/costly/socket")</script>`,
}

func startLab(t *testing.T, start func(*testing.T, site) *server, options string) *lab {
	l := new(lab)
	l.server = start(t, site{
		config: "log {\noutput file access.log\n}\nheader >Content-Security-Policy \"default-src 'self' 'unsafe-inline' data: ws: wss:\"\n" + checked(options),
		app: func(w http.ResponseWriter, r *http.Request) {
			l.seen.Store(r.URL.Path+r.PostFormValue("text"), true)
			if r.URL.Path == "/costly/socket" {
				websocket.Handler(func(*websocket.Conn) {}).ServeHTTP(w, r)
			} else if page, ok := labPages[r.URL.Path]; ok {
				fmt.Fprint(w, labPage+page)
			} else {
				fmt.Fprint(w, "// the file")
			}
		},
	})
	return l
}

func (l *lab) sees(paths ...string) {
	l.t.Helper()
	for _, path := range paths {
		eventually(l.t, "the app sees "+path, func() bool { _, ok := l.seen.Load(path); return ok })
	}
}

// took expects so many requests for a path in the access log.
func (l *lab) took(path string, requests int) {
	l.t.Helper()
	count := func() int { return strings.Count(l.read("access.log"), `"uri":"`+path) }
	eventually(l.t, "the requests are logged", func() bool { return count() >= requests })
	if count() != requests {
		l.t.Errorf("%s took %d requests, want %d:\n%s", path, count(), requests, l.read("access.log"))
	}
}

// asChrome keeps Chromium from saying that it is headless.
func asChrome(t *testing.T) chromedp.ExecAllocatorOption {
	out, err := exec.Command(testenv.Program(t, "chromium", "chromium-browser", "google-chrome"), "--version").Output()
	must(t, err)
	return chromedp.UserAgent(strings.Replace(chrome, "141", regexp.MustCompile(`\d+`).FindString(string(out)), 1))
}

func TestChromiumGetsInUnseen(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T, site) *server{"https://localhost": startSecure, "http://lab.test": start} {
		t.Run(name, func(t *testing.T) {
			b, l := openTab(t, asChrome(t)), startLab(t, start, "")
			origin := name + ":" + port(l.addr)
			b.do(chromedp.Navigate(origin + "/"))
			_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: filepath.Join(l.dir, "saved")})
			must(t, err)
			b.eval("save.click()")
			l.sees("/costly/file")
			b.eval("post.click()")
			l.sees("/costly/postkept")
			b.equals("location.pathname + \" \" + document.readyState", "/costly/post complete")
			b.do(chromedp.Navigate(origin + "/parts"))
			l.sees("/costly/style", "/costly/script", "/costly/image", "/costly/frame", "/costly/fetch", "/costly/worker", "/costly/socket")

			b = openTab(t, asChrome(t))
			b.do(chromedp.Navigate(origin + "/auto"))
			l.sees("/report/hash-part", "/report/back")
			l.took("/costly/auto", 3)

			b = openTab(t, asChrome(t), chromedp.Flag("disable-popup-blocking", true))
			b.do(chromedp.Navigate(origin + "/"))
			b.eval(`[..."0123456789"].map((n) => open("/costly/tab" + n)).length`)
			for n := range 10 {
				l.sees(fmt.Sprint("/costly/tab", n))
			}
		})
	}
}

func TestChromiumWithoutScriptsOrCookies(t *testing.T) {
	t.Parallel()
	l, b := startLab(t, startSecure, ""), openTab(t, asChrome(t))
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	must(t, err)
	b.do(chromedp.Navigate(l.secureURL() + "/"))
	b.tabTo("#go")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows("h1", "Costly")
	l.took("/costly/page", 3)
	b.eval("history.back()")
	b.shows("h1", "Home")

	l.write("profile/Default/Preferences", `{"profile": {"default_content_setting_values": {"cookies": 2}}, "intl": {"accept_languages": "fa"}}`)
	b = openTab(t, asChrome(t), chromedp.UserDataDir(filepath.Join(l.dir, "profile")))
	b.do(chromedp.Navigate(l.secureURL() + "/"))
	b.eval("go.click()")
	eventually(t, "the button is there", func() bool { return b.eval(`document.dir + location.search`) == "rtl?robots-pass=check" })
	b.look("button-fa")
	b.pressButton()
}

func (b tab) pressButton() {
	b.t.Helper()
	b.shows("form", "")
	b.tabTo("button")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows("h1", "Costly")
	if hash := b.eval("location.hash"); hash != "#part" {
		b.t.Errorf("the fragment is %q", hash)
	}
}

func TestChromiumBehindAProxyThatOpensTLS(t *testing.T) {
	t.Parallel()
	l, b := startLab(t, startSecure, ""), openTab(t, asChrome(t))
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{
		Transport: &http.Transport{TLSClientConfig: l.tlsConfig()},
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "https", l.addr },
	})
	defer proxy.Close()
	b.do(chromedp.Navigate(proxy.URL + "/costly/page#part"))
	b.shows("h1", "One more step")
	b.look("button-en")
	b.pressButton()
}

func TestDrivenChromiumsGetTheBudgetAtMost(t *testing.T) {
	t.Parallel()
	l := startLab(t, startSecure, "budget 3/24h")
	served := 0
	for i := range 6 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			b := openTab(t, []chromedp.ExecAllocatorOption{asChrome(t), chromedp.Headless}[i%2])
			b.do(chromedp.Navigate(l.secureURL() + "/"))
			b.eval("go.click()")
			eventually(t, "it has the page or the button", func() bool {
				return b.eval(`location.pathname != "/" && (document.title == "Lab" || !!document.querySelector("[autofocus]"))`) == "true"
			})
			if b.eval("document.title") == "Lab" {
				served++
			}
		})
	}
	if served != 3 {
		t.Errorf("%d pages were served", served)
	}
}
