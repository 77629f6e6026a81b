package browser

import (
	"net/http"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/corpus"
)

const chrome = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36"

func TestExamine(t *testing.T) {
	const (
		oldSafari = "Mozilla/5.0 (iPhone; CPU iPhone OS 15_8 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/15.6 Mobile/15E148 Safari/604.1"
		page      = "Accept-Language: en|Sec-Fetch-Site: none|Sec-Fetch-Mode: navigate|Sec-Fetch-Dest: document|"
		hints     = `Sec-Ch-Ua: "Chromium";v="141"|`
		script    = "Accept-Language: en|Accept: */*|Referer: https://a.example/"
	)
	for _, c := range []struct {
		userAgent, headers string
		plain              bool
		handshake          Handshake
		doubt              Doubt
		load               Load
	}{
		{chrome, page + hints, false, OfBrowser, NoDoubt, Page},
		{chrome, page + hints, false, OfLibrary, TLS, Page},
		{chrome, page + hints + "Sec-Purpose: prefetch", false, Unseen, NoDoubt, Prefetch},
		{chrome, page + `Sec-Ch-Ua: "Chromium";v="14"`, false, Unseen, Hints, Page},
		{chrome, page + hints + "Sec-Fetch-Mode: cors", false, Unseen, Fetch, Page},
		{chrome, page + hints + "Accept-Language: *", false, Unseen, Language, Page},
		{chrome, page + "Sec-Fetch-Dest: empty", false, OfLibrary, TLS, Part},
		{chrome, "Accept-Language: en|Upgrade: websocket|Origin: https://a.example", false, OfBrowser, NoDoubt, Part},
		{chrome, script, false, Unseen, Fetch, Other},
		{chrome, script, true, Unseen, NoDoubt, Part},
		{chrome, script + "|Referer: https://search.example/", true, Unseen, NoDoubt, Other},
		{oldSafari, script, false, OfBrowser, Fetch, Part},
		{strings.Replace(oldSafari, "Version/15.6", "CriOS/141.0.1.2", 1), page, false, OfBrowser, NoDoubt, Page},
	} {
		r := &Request{UserAgent: c.userAgent, Host: "a.example:8443", Header: http.Header{}, Secure: !c.plain, Handshake: c.handshake}
		for line := range strings.SplitSeq(c.headers, "|") {
			name, value, _ := strings.Cut(line, ": ")
			r.Header.Set(name, value)
		}
		if got := Examine(r); got != (Evidence{true, c.doubt, c.load}) {
			t.Errorf("%s: got %+v", c.headers, got)
		}
	}
	for _, userAgent := range []string{"", "Lynx/2.9.0 libwww-FM/2.14", "Mozilla/5.0 (Linux) mirall/3.14.1 (Nextcloud)"} {
		if Examine(&Request{UserAgent: userAgent}).Claims {
			t.Errorf("%q claims an engine", userAgent)
		}
	}
}

func TestAFeedReaderOnABrowsersEngineIsNotExamined(t *testing.T) {
	for userAgent, accept := range map[string]string{
		chrome: "application/rss+xml, text/html;q=0.1", chrome + " Zebra/1": "text/calendar",
		"Mozilla/4.0 (compatible; MSIE 7.0; Windows NT 10.0; Trident/7.0; Microsoft Outlook 16.0.5)": "*/*",
	} {
		if got := Examine(&Request{UserAgent: userAgent, Header: http.Header{"Accept": {accept}}}); got != (Evidence{Load: Part}) {
			t.Errorf("%s: got %+v", userAgent, got)
		}
	}
}

func TestCapturedClients(t *testing.T) {
	type capture struct {
		Client, Kind, Level, Scheme, Method, Proto string
		RequestKind                                string `json:"request_kind"`
		Hello                                      *struct{ Ciphers, Extensions []uint16 }
		Headers                                    http.Header
	}
	for _, c := range corpus.Records[capture](t, "client-captures.jsonl") {
		r := &Request{UserAgent: c.Headers.Get("User-Agent"), Host: "lab.test", Header: c.Headers, Secure: c.Scheme == "https"}
		if c.Hello != nil && c.Proto != "HTTP/3.0" {
			r.Handshake = HandshakeOf(c.Hello.Ciphers, c.Hello.Extensions)
		}
		e := Examine(r)
		// On plain HTTP a frame looks like a page, and so does Firefox's download anywhere.
		isDocument := strings.Contains(c.Headers.Get("Accept"), "text/html") && (!r.Secure || c.RequestKind == "download")
		isPart := !strings.HasPrefix(c.RequestKind, "navigation") && !strings.Contains(c.RequestKind, "prefetch") && c.Method == http.MethodGet && !isDocument
		var fault string
		switch {
		case (c.Client == "chromium" || c.Client == "firefox") && (!e.Claims || e.Doubt != NoDoubt):
			fault = "is doubted"
		case c.Kind == "person" && e.Claims && isPart && e.Load != Part:
			fault = "would break its page"
		case (c.Level == "ua-only" || c.Level == "all-headers") && (e.Load == Part || r.Secure && e.Doubt == NoDoubt):
			fault = "is believed"
		default:
			continue
		}
		t.Errorf("%s, %s over %s, %s: %+v\n%v", c.Client, c.RequestKind, c.Scheme, fault, e, c.Headers)
	}
}
