package integration

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/quic-go/quic-go/http3"
)

// chromeHeaders are those that Chrome loads a page with.
var chromeHeaders = headers{
	"User-Agent": chrome, "Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language": "en-US,en;q=0.9", "Upgrade-Insecure-Requests": "1",
	"Sec-Ch-Ua": `"Chromium";v="141", "Not?A_Brand";v="8"`, "Sec-Ch-Ua-Mobile": "?0", "Sec-Ch-Ua-Platform": `"Windows"`,
	"Sec-Fetch-Site": "none", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document", "Sec-Fetch-User": "?1",
}

func checked(options string) string {
	return "robots {\ndisallow /costly\ntrap /maze/\nchallenge {\n" + options + "\n}\n}" + proxyToApp
}

// visitor does by the protocol what a browser does. Its requests go to its servers in turn.
type visitor struct {
	t       *testing.T
	client  http.Client
	scheme  string
	servers []*server
	send    headers

	requests, presses int
}

func newVisitor(t *testing.T, servers ...*server) *visitor {
	jar, _ := cookiejar.New(nil)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &visitor{t: t, client: http.Client{Transport: new(http.Transport), Jar: jar, CheckRedirect: stay}, scheme: "http", servers: servers, send: maps.Clone(chromeHeaders)}
}

var formAction = regexp.MustCompile(`<form[^>]* action="([^"]*)"`)

// open goes on until it has an answer that leads nowhere.
func (v *visitor) open(target string) response {
	v.t.Helper()
	v.requests, v.presses = 0, 0
	for method := http.MethodGet; v.requests < 10; {
		got := v.do(method, target)
		method = http.MethodGet
		_, refresh, _ := strings.Cut(got.header.Get("Refresh"), "url=")
		if target = cmp.Or(got.header.Get("Location"), refresh); target != "" {
			continue
		}
		form := formAction.FindStringSubmatch(got.body)
		if form == nil {
			return got
		}
		method, target, v.presses = http.MethodPost, html.UnescapeString(form[1]), v.presses+1
	}
	v.t.Fatal("the check goes round in circles")
	return response{}
}

func (v *visitor) do(method, target string) response {
	v.t.Helper()
	s := v.servers[v.requests%len(v.servers)]
	v.requests++
	return s.retrying(func() (*http.Response, error) {
		req, err := http.NewRequest(method, v.scheme+"://"+s.addr+strings.TrimPrefix(target, "/."), nil)
		must(v.t, err)
		for name, value := range v.send {
			req.Header.Set(name, value)
		}
		req.Host = v.send["Host"]
		return v.client.Do(req)
	})
}

// reaches expects the app's answer, after so many requests and presses.
func (v *visitor) reaches(target string, requests, presses int) response {
	v.t.Helper()
	got := v.open(target)
	if got.status != http.StatusOK || v.requests != requests || v.presses != presses {
		v.t.Errorf("%s: status %d after %d requests and %d presses, want %d and %d", target, got.status, v.requests, v.presses, requests, presses)
	}
	return got
}

func echoAll(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "%s %s [%s]", r.Method, r.RequestURI, r.Header.Get("Cookie"))
}

func TestTheWaysIn(t *testing.T) {
	t.Parallel()
	s := start(t, site{global: behindProxy, config: checked("budget 3/24h"), app: echoAll})
	v := newVisitor(t, s)
	v.send["Cookie"] = "theme=dark; a=b"
	contains(t, v.reaches("/costly?a=1&b=%2F", 3, 0).body, "GET /costly?a=1&b=%2F [theme=dark; a=b]")
	contains(t, v.reaches("/open", 1, 0).body, "[theme=dark; a=b]")
	contains(t, v.reaches("//costly/../costly", 1, 0).body, "GET //costly")

	cookieless := newVisitor(t, s)
	cookieless.client.Jar = nil
	contains(t, cookieless.reaches("/costly?a=1", 4, 1).body, "GET /costly?a=1 []")

	// The third page spends the budget.
	v.reaches("/costly", 1, 0)
	v.reaches("/costly", 4, 1)
	v.reaches("/costly/more", 1, 0)
	stranger := newVisitor(t, s)
	stranger.send["Host"] = "made-up.example"
	stranger.reaches("/costly", 4, 1)

	banned := newVisitor(t, s)
	banned.send["X-Forwarded-For"] = "198.51.100.7"
	if got := banned.open("/maze/1"); got.status != http.StatusForbidden || banned.requests != 1 {
		t.Errorf("the trap gives %d after %d requests", got.status, banned.requests)
	}
	banned.reaches("/open", 4, 1)
	banned.reaches("/other", 1, 0)

	s.awaitKeys()
	s.kill()
	s.run("Caddyfile")
	v.client.CloseIdleConnections()
	v.reaches("/costly", 1, 0)
}

func (s *server) awaitKeys() {
	eventually(s.t, "the keys are stored", func() bool { return s.read("caddy/robots/pass-keys.json") != "" })
}

func TestAPassHoldsOnlyWhereItWasEarned(t *testing.T) {
	t.Parallel()
	s := start(t, site{config: checked("budget 0"), app: echoAll})
	pressed := s.send(request{ua: chrome, method: "POST", path: "/costly?robots-pass=button", send: headers{"Host": "a.example"}})
	pass, _, _ := strings.Cut(pressed.header.Get("Set-Cookie"), ";")
	ticket := pressed.header.Get("Location")
	s.expect(
		request{ua: chrome, path: "/costly", send: headers{"Host": "A.example:81", "Cookie": "robots-pass=old; " + pass}},
		request{ua: chrome, path: "/costly", send: headers{"Host": "b.example", "Cookie": pass}, status: 403},
		request{ua: chrome, path: "/costly", send: headers{"Host": "a.example", "Cookie": pass + "x"}, status: 403},
		request{ua: google, path: "/costly", send: headers{"Host": "a.example", "Cookie": pass}, status: 403},
		request{ua: google, method: "POST", path: "/costly?robots-pass=button", header: headers{"Set-Cookie": ""}},
		request{ua: chrome, path: ticket, send: headers{"Host": "a.example"}},
		request{ua: chrome, path: strings.Replace(ticket, "/costly", "/costly/other", 1), send: headers{"Host": "a.example"}, status: 403},
		request{ua: chrome, method: "POST", path: "//evil.example/?robots-pass=button", status: 303, header: headers{"Location": "/.//evil.example/"}},
	)
}

func TestPeopleGetInWithoutStorage(t *testing.T) {
	t.Parallel()
	// A file stands where the folder would be.
	s := start(t, site{config: checked(""), files: map[string]string{"caddy/robots": ""}})
	newVisitor(t, s).reaches("/costly", 3, 0)
	eventually(t, "the log says so", func() bool { return strings.Contains(s.log(), "are not stored") })
}

func TestTheOperatorsOwnPage(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"<h1>Our wiki</h1>{{.Text}} {{.Form}}", utf16("<h1>Our wiki</h1>\r\n")} {
		s := start(t, site{config: checked("page page.html") + "\nheader >Content-Security-Policy \"form-action 'none'\"", files: map[string]string{"page.html": page}})
		s.expect(request{ua: chrome, path: "/costly", status: 403, has: []string{"Our wiki", "<form"}, header: headers{"Content-Security-Policy": "base-uri"}})
		v := newVisitor(t, s)
		delete(v.send, "Accept-Language")
		v.reaches("/costly", 4, 1)
	}
}

func TestTheHandshakeIsSeenOnEveryConnection(t *testing.T) {
	t.Parallel()
	// Past 30 connection policies, Caddy picks among them by name.
	others := ""
	for i := range 31 {
		others += fmt.Sprintf("https://s%d.localhost:{$PORT} {\ntls internal {\nalpn h2 x%d\n}\n}\n", i, i)
	}
	s := startSecure(t, site{caddyfile: others, config: checked("") + "\nheader >X-Doubt {http.robots.doubt}"})
	resuming := s.tlsConfig()
	resuming.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	quic := &http3.Transport{TLSClientConfig: s.tlsConfig()}
	defer quic.Close()
	for transport, doubt := range map[http.RoundTripper]string{
		&http.Transport{TLSClientConfig: resuming, DisableKeepAlives: true}: "tls", &http.Transport{TLSClientConfig: s.tlsConfig(), ForceAttemptHTTP2: true}: "tls", quic: "",
	} {
		v := newVisitor(t, s)
		v.scheme, v.client.Transport = "https", transport
		for range 2 {
			if got := v.open("/open").header.Get("X-Doubt"); got != doubt {
				t.Errorf("over %T the doubt is %q", transport, got)
			}
		}
		if doubt == "" {
			v.reaches("/costly", 3, 0)
		} else {
			v.reaches("/costly", 4, 1)
		}
	}
}

func TestTheChallengeShowsEverywhere(t *testing.T) {
	t.Parallel()
	s := start(t, site{config: "log {\noutput file access.log\n}\n" + checked("") + "\n@doubted bot {\ndoubt\n}\nrespond @doubted 402"})
	newVisitor(t, s).reaches("/costly", 3, 0)
	s.expect(request{ua: chrome, path: "/costly", status: 403}, request{ua: chrome, path: "/open", status: 402})
	eventually(t, "all is logged", func() bool { return strings.Count(s.read("access.log"), "\n") == 5 })
	contains(t, s.read("access.log"), `"verdict":"challenged","rule":"challenge: button","doubt":"language"`, `"rule":"pass: unseen"`)
	metrics := s.callAdmin("GET", "/metrics", "").body
	if counted(metrics, "verdict")["challenged"] != 3 || !regexp.MustCompile(`caddy_robots_doubts_total{doubt="language".*} 2`).MatchString(metrics) {
		t.Errorf("the metrics are wrong:\n%s", metrics)
	}
	s.invoke(
		invocation{"replay -c Caddyfile access.log", "", 0, []string{"2 allowed", "3 challenged"}},
		invocation{"check -c Caddyfile -a Firefox /costly /open", "", 1, []string{"challenged /costly human", "allowed /open"}},
	)
}

func TestAProxyThatSortsTheQueryHidesNoReply(t *testing.T) {
	t.Parallel()
	back := start(t, site{config: checked("") + "\nredir /costly/moved /costly?z=1&a=2", app: echoAll})
	front := &server{t: t, addr: serve(t, func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawQuery = r.URL.Query().Encode()
		httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: back.addr}).ServeHTTP(w, r)
	})}
	contains(t, newVisitor(t, front).reaches("/costly?title=A&action=history", 3, 0).body, "GET /costly?action=history&title=A [")
	cookieless := newVisitor(t, front)
	cookieless.client.Jar = nil
	contains(t, cookieless.reaches("/costly?title=A&action=history", 4, 1).body, "GET /costly?action=history&title=A [")
	cookieless.reaches("/costly/moved", 5, 1)
}

func TestOnePressWithoutCookiesLastsThroughTheSitesRedirects(t *testing.T) {
	t.Parallel()
	s := start(t, site{config: checked("") + "\nredir /costly/1 /costly/2?a=b#part\nredir /costly/2 /costly/3\nredir /costly/away //127.0.0.1:9/costly", app: echoAll})
	v := newVisitor(t, s)
	v.client.Jar = nil
	contains(t, v.reaches("/costly/1", 6, 1).body, "GET /costly/3 [")
	ticket := v.do(http.MethodPost, "/costly/away?robots-pass=button").header.Get("Location")
	if got := v.do(http.MethodGet, ticket).header.Get("Location"); got != "//127.0.0.1:9/costly" {
		t.Errorf("another server gets %q", got)
	}
}

func TestWhoCannotPressTheButtonNeedsNone(t *testing.T) {
	t.Parallel()
	s := start(t, site{global: behindProxy, config: checked("")})
	banned := func(name, value string) headers {
		return headers{"X-Forwarded-For": "198.51.100.7", "Host": "a.example", name: value}
	}
	s.expect(
		request{ua: chrome, path: "/costly", send: headers{"Accept": "application/atom+xml, */*"}},
		request{ua: chrome, path: "/costly", send: headers{"Accept": "application/json, */*"}, status: 403},
		request{ua: chrome, path: "/costly", send: headers{"Accept": "text/html, application/atom+xml"}, status: 403},
		request{ua: chrome, method: "POST", path: "/maze/", send: banned("Origin", "http://a.example"), status: 403},
		request{ua: chrome, method: "POST", path: "/save", send: banned("Origin", "http://a.example")},
		request{ua: chrome, method: "POST", path: "/save", send: banned("Origin", "http://b.example"), status: 403},
		request{ua: "edbrowse/3.8.9", path: "/", send: banned("Accept", "*/*"), status: 403, has: []string{"<form"}},
	)
}

func TestNoArrangementSendsAPersonRoundInCircles(t *testing.T) {
	t.Parallel()
	back, apart := start(t, site{config: checked("")}), start(t, site{config: checked("")})
	for name, servers := range map[string][]*server{
		"nodes with keys of their own": {back, apart},
		"one Caddy before another":     {start(t, site{config: "robots {\ntrap /maze/\n}\nreverse_proxy " + back.addr})},
		"both checking":                {start(t, site{config: "robots {\nchallenge /\n}\nreverse_proxy " + back.addr})},
		"a dry run around a handler":   {start(t, site{config: "robots {\ntrap /maze/\naction tag\n}\nhandle {\n" + checked("") + "\n}"})},
	} {
		for _, keepsCookies := range []bool{true, false} {
			v := newVisitor(t, servers...)
			if !keepsCookies {
				v.client.Jar = nil
			}
			if got := v.open("/costly"); got.status != http.StatusOK || v.presses > 1 {
				t.Errorf("%s: status %d after %d presses", name, got.status, v.presses)
			}
		}
	}
	back.expect(
		request{ua: chrome, method: "POST", path: "/costly?robots-pass=expired"}, request{ua: chrome, path: "/robots.txt?robots-pass=x"},
		request{ua: chrome, path: "/costly", send: headers{"Robots-Checked": "button"}, status: 403},
	)
}
