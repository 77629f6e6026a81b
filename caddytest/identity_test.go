package integration

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"
)

// nameServer answers from its records. hook may answer otherwise, and reports whether it did.
func nameServer(t *testing.T, hook func(reply *dns.Msg, name string) bool, records ...string) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	server := &dns.Server{PacketConn: conn, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		q, reply := query.Question[0], new(dns.Msg).SetReply(query)
		if reply.RecursionAvailable = true; !hook(reply, q.Name) {
			for _, record := range records {
				if rr, err := dns.NewRR(record); err == nil && rr.Header().Name == q.Name && rr.Header().Rrtype == q.Qtype {
					reply.Answer = append(reply.Answer, rr)
				}
			}
			if reply.Answer == nil {
				reply.Rcode = dns.RcodeNameError
			}
		}
		_ = w.WriteMsg(reply)
	})}
	go func() { _ = server.ActivateAndServe() }()
	return conn.LocalAddr().String()
}

func pointer(addr, host string) string {
	name, _ := dns.ReverseAddr(addr)
	return name + " PTR " + host
}

func isVerified(ua, addr string) request {
	return request{ua: ua, path: "/", send: from(addr), has: []string{"X-Robots-Identity: verified"}}
}

func isUnverified(ua, addr string) request {
	return request{ua: ua, path: "/", send: from(addr), has: []string{"X-Robots-Identity: unverified"}}
}

func isImpostor(ua, addr string) request {
	return request{ua: ua, path: "/", send: from(addr), status: 403}
}

const verifyBlock = "robots {\nfrom none\nverify block\n}" + proxyToApp

// Not parallel: the reload has to end before the slow look-up is given up.
func TestReverseDNS(t *testing.T) {
	var slowQueries, strayQueries atomic.Int32
	release := make(chan struct{})
	resolver := nameServer(t, func(reply *dns.Msg, name string) bool {
		switch {
		case strings.HasPrefix(name, "5.113."), name == "broken.yandex.com.":
			reply.Rcode = dns.RcodeServerFailure
			return true
		case strings.HasPrefix(name, "6.113."):
			<-t.Context().Done()
		case strings.HasPrefix(name, "7.113."):
			slowQueries.Add(1)
			<-release
		case strings.Contains(name, "evil"):
			strayQueries.Add(1)
		}
		return false
	},
		pointer("203.0.113.1", "Real.Yandex.com."), "real.yandex.com. A 203.0.113.1",
		pointer("2001:db8::1", "six.yandex.net."), "six.yandex.net. AAAA 2001:db8::1",
		pointer("203.0.113.2", "crawl.googlebot.com."), "crawl.googlebot.com. A 203.0.113.2",
		pointer("203.0.113.7", "slow.yandex.com."), "slow.yandex.com. A 203.0.113.7",
		pointer("203.0.113.8", "broken.yandex.com."),
		pointer("198.51.100.1", "forged.yandex.com."),
		pointer("198.51.100.2", "real.yandex.com."),
		pointer("198.51.100.3", "evilyandex.com."), "evilyandex.com. A 198.51.100.3",
		pointer("198.51.100.4", "evilgooglebot.com."), "evilgooglebot.com. A 198.51.100.4",
	)
	s := start(t, site{global: behindProxy + "robots {\nresolver " + resolver + "\n}", config: verifyBlock})
	for _, r := range []request{
		isVerified(yandex, "203.0.113.1"), isVerified(yandex, "2001:db8::1"), isVerified(google, "203.0.113.2"),
		isImpostor(yandex, "198.51.100.1"), isImpostor(yandex, "198.51.100.2"), isImpostor(yandex, "198.51.100.3"), isImpostor(yandex, "2001:db8::2"),
	} {
		s.await(r)
	}
	s.expect(
		// Google's feed cannot be had here, so one way has not said no.
		isUnverified(google, "198.51.100.4"),
		isUnverified(yandex, "203.0.113.5"), isUnverified(yandex, "203.0.113.8"), isUnverified(yandex, "203.0.113.7"),
	)
	if !s.reload() {
		t.Fatal("the reload failed")
	}
	close(release)
	s.await(isVerified(yandex, "203.0.113.7"))
	s.expect(isUnverified(yandex, "203.0.113.6"))
	if slowQueries.Load() != 1 || strayQueries.Load() != 0 {
		t.Errorf("%d queries across the reload, and %d for names that a client chose", slowQueries.Load(), strayQueries.Load())
	}
}

func TestFeeds(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	feed := "http://" + serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path == "/500" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprint(w, map[string]string{
			"/good": `{"prefixes": [{"ipv4Prefix": "203.0.113.0/24"}, {"ipv6Prefix": "2001:db8::/48"}]}`,
			"/html": "<html>Sign in</html>", "/absurd": "0.0.0.0/0", "/500": "198.51.100.0/24",
		}[r.URL.Path])
	})
	bad := map[string]string{"GPTBot": "/500", "ClaudeBot": "/html", "bingbot": "/empty", "CCBot": "/absurd"}
	global := behindProxy + "robots {\nresolver 127.0.0.1:9\nranges Googlebot " + feed + "/good\n"
	for name, path := range bad {
		global += "ranges " + name + " " + feed + path + "\n"
	}
	s := start(t, site{global: global + "}", config: "robots" + proxyToApp})
	s.expect(request{ua: google, path: "/", send: from("203.0.113.7"), lacks: []string{"X-Robots-Identity"}})
	if s.config = verifyBlock; !s.reload() || requests.Load() != 0 {
		t.Fatalf("%d feed requests before any crawler was to be verified", requests.Load())
	}
	s.await(isVerified(google, "203.0.113.7"))
	s.expect(isVerified(google, "2001:db8::7"), isImpostor(google, "198.51.100.7"))
	for name := range bad {
		s.expect(isUnverified(name, "203.0.113.7"), isUnverified(name, "198.51.100.7"))
	}
	contains(t, s.callAdmin("GET", "/metrics", "").body,
		`caddy_robots_refresh_age_seconds{kind="ranges",source="`+feed+`/good"}`, `caddy_robots_refresh_failures_total{kind="ranges",source="`+feed+`/500"}`)

	s.awaitStored("ranges")
	s.kill()
	before := requests.Load()
	s.run("Caddyfile")
	if !s.reload() {
		t.Fatal("the reload failed")
	}
	if s.await(isVerified(google, "203.0.113.7")); requests.Load() != before {
		t.Error("the stored copy was not used")
	}
	if s.config = "robots" + proxyToApp; !s.reload() || strings.Contains(s.callAdmin("GET", "/metrics", "").body, `kind="ranges"`) {
		t.Error("a feed is still followed, though nothing verifies")
	}
}

func TestIdentityBehindProxies(t *testing.T) {
	t.Parallel()
	const ranges = "robots {\nranges Googlebot 203.0.113.0/24\nresolver 127.0.0.1:9\n}"
	s := start(t, site{global: ranges, config: verifyBlock})
	s.expect(isUnverified(google, "203.0.113.7"), isUnverified(google, "198.51.100.7"))
	if n := strings.Count(s.log(), "trusted_proxies"); n != 1 {
		t.Errorf("%d warnings", n)
	}
	s.global, s.config = behindProxy+ranges, `robots
		@others {
			path /paid
			not bot search {
				identity verified
			}
		}
		respond @others 402
		@fake bot {
			identity impostor
		}
		respond @fake 403`+proxyToApp
	if !s.reload() {
		t.Fatal("the reload failed")
	}
	s.expect(
		isVerified(google, "198.51.100.7, 203.0.113.7"), isImpostor(google, "203.0.113.7, 198.51.100.7"), isUnverified(google, "junk"),
		request{ua: google, path: "/paid", send: from("203.0.113.7")},
		request{ua: google, path: "/paid", send: from("198.51.100.7"), status: 402},
		request{ua: chrome, path: "/paid", send: from("203.0.113.7"), status: 402},
	)
}

func TestWebBotAuth(t *testing.T) {
	t.Parallel()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	jwk := `{"crv":"Ed25519","kty":"OKP","x":"` + base64.RawURLEncoding.EncodeToString(public) + `"}`
	thumbprint := sha256.Sum256([]byte(jwk))
	var strangerAsked atomic.Bool
	stranger := "http://" + serve(t, func(http.ResponseWriter, *http.Request) { strangerAsked.Store(true) })
	origin := "http://" + serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/.well-known/http-message-signatures-directory" {
			fmt.Fprintf(w, `{"keys": [%s]}`, jwk)
		}
	})
	s := start(t, site{global: "robots {\nsigner Shopper " + origin + "\n}", config: "robots {\nverify block\ndisallow /cart\n}" + proxyToApp})

	sign := func(agent, host string, age time.Duration, legacy bool) headers {
		component, header, created := `"signature-agent";key="s"`, fmt.Sprintf("s=%q", agent), time.Now().Add(-age).Unix()
		if legacy {
			component, header = `"signature-agent"`, fmt.Sprintf("%q", agent)
		}
		params := fmt.Sprintf(`("@authority" %s);created=%d;expires=%d;keyid=%q;tag="web-bot-auth"`,
			component, created, created+300, base64.RawURLEncoding.EncodeToString(thumbprint[:]))
		base := fmt.Sprintf("\"@authority\": %s\n%s: %q\n\"@signature-params\": %s", host, component, agent, params)
		return headers{
			"Signature-Agent": header, "Signature-Input": "s=" + params,
			"Signature": "s=:" + base64.StdEncoding.EncodeToString(ed25519.Sign(private, []byte(base))) + ":",
		}
	}
	for _, legacy := range []bool{false, true} {
		signed := sign(origin, s.addr, 0, legacy)
		s.await(request{ua: chrome, path: "/", send: signed, has: []string{"X-Robots-Bot: Shopper", "X-Robots-Identity: verified"}})
		s.expect(request{ua: chrome, path: "/cart", send: signed, status: 403})
	}
	for _, bad := range []headers{
		sign(origin, s.addr, time.Hour, false), sign(origin, s.addr, -time.Hour, false), sign(origin, "other.example", 0, false),
		sign(stranger, s.addr, 0, false), {"Signature-Input": "((("},
	} {
		s.expect(request{ua: chrome, path: "/cart", send: bad, lacks: []string{"X-Robots"}})
	}
	if strangerAsked.Load() {
		t.Error("an address that the request chose was fetched")
	}
}

func TestSignaturesAsTheyAreDeployed(t *testing.T) {
	t.Parallel()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	now := time.Now()
	s := start(t, site{
		global: "robots {\nsigner Shopper https://agent.example keys.json\n}", config: verifyBlock,
		files: map[string]string{"keys.json": fmt.Sprintf(`{"keys": [{"kid":"a1B2c3","crv":"Ed25519","kty":"OKP","x":%q,"nbf":%d,"exp":%d}]}`,
			base64.RawURLEncoding.EncodeToString(public), now.UnixMilli(), now.Add(time.Hour).UnixMilli())},
	})
	params := fmt.Sprintf(`("@authority" "@query-param";name="q");created=%d;expires=%d;keyid="a1B2c3";tag="web-bot-auth"`, now.Unix(), now.Unix()+300)
	base := "\"@authority\": " + s.addr + "\n\"@query-param\";name=\"q\": a%20caf%C3%A9\n\"@signature-params\": " + params
	signed := headers{"Signature-Input": "s=" + params, "Signature": "s=:" + base64.StdEncoding.EncodeToString(ed25519.Sign(private, []byte(base))) + ":"}
	s.expect(
		request{ua: chrome, path: "/?x=1&q=a+caf%c3%a9", send: signed, has: []string{"X-Robots-Bot: Shopper"}},
		request{ua: chrome, path: "/?q=other", send: signed, lacks: []string{"X-Robots"}},
	)
}
