package integration

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/quic-go/quic-go/http3"
	"golang.org/x/net/websocket"
)

func TestStreamsPassThroughATaggedPath(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("0123456789", 300_000)
	s := start(t, site{
		config: "robots {\nnoindex /\n}\nhandle /large {\nfile_server\n}\nhandle {\nreverse_proxy {$APP}\n}",
		files:  map[string]string{"large": large},
		app: func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/socket":
				websocket.Handler(func(c *websocket.Conn) { _, _ = io.Copy(c, c) }).ServeHTTP(w, r)
			case "/events":
				w.Header().Set("Content-Type", "text/event-stream")
				fmt.Fprint(w, "data: first\n")
				w.(http.Flusher).Flush()
				<-r.Context().Done()
			case "/hints":
				w.Header().Set("Link", "</a.css>; rel=preload")
				w.WriteHeader(http.StatusEarlyHints)
				w.Header().Set("X-Robots-Tag", "NOINDEX, noarchive")
			}
		},
	})
	s.expect(request{ua: chrome, path: "/large", has: []string{large}, tag: []string{"noindex"}})

	socket, err := websocket.Dial("ws://"+s.addr+"/socket", "", "http://"+s.addr)
	must(t, err)
	defer socket.Close()
	var echo string
	must(t, websocket.Message.Send(socket, "hello"))
	must(t, websocket.Message.Receive(socket, &echo))
	contains(t, echo, "hello")

	readUntil := func(path, end string) (text string) {
		conn, err := s.dial(request{ua: chrome, path: path})
		must(t, err)
		defer conn.Close()
		for in := bufio.NewReader(conn); !strings.Contains(text, end); {
			line, err := in.ReadString('\n')
			must(t, err)
			text += line
		}
		return text
	}
	contains(t, readUntil("/events", "data: first"), "X-Robots-Tag: noindex")
	hints, final, _ := strings.Cut(readUntil("/hints", "noarchive"), "200 OK")
	contains(t, hints, "103 Early Hints")
	if strings.Contains(hints+final, "X-Robots-Tag: noindex") {
		t.Errorf("the tag is on the 103, or repeats the site's own:\n%s%s", hints, final)
	}
}

func TestHTTPVersionsAgree(t *testing.T) {
	t.Parallel()
	s := startSecure(t, site{
		config: "robots {\ndisallow /b\nnoindex /n\nsitemap /s.xml\n}" + proxyToApp,
		files:  map[string]string{"app/robots.txt": "User-agent: *\nDisallow: /a\n"},
	})
	config := s.tlsConfig
	quic := &http3.Transport{TLSClientConfig: config()}
	defer quic.Close()
	for i, transport := range []http.RoundTripper{&http.Transport{TLSClientConfig: config()}, &http.Transport{TLSClientConfig: config(), ForceAttemptHTTP2: true}, quic} {
		for _, r := range []request{
			{ua: gpt, path: "/robots.txt", has: []string{"Disallow: /a", "Sitemap: https://localhost:" + port(s.addr) + "/s.xml"}},
			{ua: gpt, path: "/a", status: 403, header: headers{"Cache-Control": "no-store"}},
			{ua: gpt, path: "//x/..%2f%62", status: 403},
			{ua: gpt, path: "/n", has: []string{"X-Robots-Bot: GPTBot"}, tag: []string{"noindex"}},
			{ua: chrome, path: "/a", lacks: []string{"X-Robots"}},
		} {
			req, err := http.NewRequest(http.MethodGet, "https://"+s.addr+r.path, nil)
			must(t, err)
			req.Host, req.Header = "localhost:"+port(s.addr), http.Header{"User-Agent": {r.ua}, "X-Robots-Bot": {"forged"}}
			resp, err := transport.RoundTrip(req)
			if faults := r.faults(collect(t, resp, err)); len(faults) > 0 || resp.ProtoMajor != i+1 {
				t.Errorf("HTTP/%d, %s: %q", i+1, r.path, faults)
			}
		}
	}
}
