package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestHandler(t *testing.T) {
	noStore := headers{"Cache-Control": "no-store", "Cdn-Cache-Control": "", "Server": "", "X-Frame-Options": "DENY"}
	play(t, []scenario{
		{
			"a deferred Cache-Control does not make a refusal cacheable",
			site{config: "robots {\ndeny GPTBot\n}\nheader {\nCache-Control public\nCDN-Cache-Control max-age=600\nX-Frame-Options DENY\n-Server\n}" + proxyToApp},
			[]request{{ua: gpt, path: "/", status: 403, header: noStore}, {ua: chrome, path: "/", header: headers{"Cache-Control": "public"}}},
		},
		{
			"a client's text in a refusal stays text",
			site{config: "robots {\ndeny GPTBot\naction block 403 {header.Referer}\n}"},
			[]request{{
				ua: gpt, path: "/", send: headers{"Referer": "<script>{env.PORT}"}, status: 403, has: []string{"<script>{env.PORT}"},
				header: headers{"Content-Type": "text/plain", "X-Content-Type-Options": "nosniff"},
			}},
		},
		{
			"odd requests",
			site{config: "robots {\ndisallow /private/\nnoindex /*x$\n}\nrespond ok", global: "servers {\nmax_header_size 3MB\n}"},
			[]request{
				{ua: unknown, path: "http://localhost/private/a", status: 403},
				{ua: unknown, path: "x:/private/a", status: 403},
				{ua: unknown, path: "x:private/a", status: 403},
				{ua: unknown, path: "/#/../private/a", status: 403},
				{ua: unknown, path: "http://localhost"},
				{ua: unknown, path: "*"},
				{ua: unknown, method: "CONNECT", path: "localhost:443"},
				{ua: "\xff\xfe(((@://", path: "/\xff?%zz"},
				{ua: unknown, path: "/a/..//robots.txt?x", has: []string{"Disallow"}},
				{ua: unknown, path: "/" + strings.Repeat("./", 500_000) + "private/a", status: 403},
				{ua: unknown, path: "/" + strings.Repeat("x", 1<<20), tag: []string{"noindex"}},
				{ua: strings.Repeat("a(", 500_000) + " Googlebot/2.1", path: "/private/a", status: 403},
				{ua: strings.Repeat("pad ", 250_000) + "ZebraBot", path: "/private/a", status: 403},
			},
		},
		{
			"placeholders, CEL, and the matcher before the handler",
			site{config: `robots {
					noindex /d
					action tag
					disallow /d
				}
				@early bot search
				header @early X-Early yes
				@cel ` + "`" + `{http.robots.verdict} == "disallowed" && {http.robots.purpose} == "ai-training"` + "`" + `
				respond @cel 410
				respond "[{http.robots.bot}|{http.robots.purpose}|{http.robots.verdict}|{http.robots.rule}|{http.robots.identity}|{http.robots.tag}]"`},
			[]request{
				{ua: chrome, path: "/", has: []string{"[|human|allowed||unverified|]"}, header: headers{"X-Early": ""}},
				{ua: chrome, path: "/d", has: []string{"[|human|allowed||unverified|noindex]"}},
				{ua: google, path: "/d", has: []string{"[Googlebot|search|disallowed|Disallow: /d|unverified|noindex]"}, header: headers{"X-Early": "yes"}},
				{ua: gpt, path: "/d", status: 410},
			},
		},
		{
			"the matcher without the handler",
			site{config: "@m bot GPTBot feed\nrespond @m 402\nrespond ok"},
			[]request{{ua: gpt, path: "/", status: 402}, {ua: "Feedly/1.0", path: "/", status: 402}, {ua: google, path: "/"}, {ua: chrome, path: "/"}},
		},
		{
			"two uses in one site serve one file, and charge once",
			site{
				config: "robots {\nallow /b/open\nnoindex /n\nrate GPTBot 3/1h\n}\nrobots {\ndisallow /b\nnoindex /n\nnofollow /n\nrate GPTBot 3/1h\ncrawl_delay 1m\n}" + proxyToApp,
				files:  map[string]string{"app/robots.txt": "User-agent: *\nDisallow: /a\n"},
			},
			[]request{
				{path: "/robots.txt", has: []string{"Disallow: /a\n", "Disallow: /b\n", "Allow: /b/open\n"}},
				{ua: google, path: "/a", status: 403},
				{ua: google, path: "/b", status: 403},
				{ua: google, path: "/b/open"},
				{ua: chrome, path: "/n", tag: []string{"noindex", "nofollow"}},
				{ua: gpt, path: "/", times: 3},
				{ua: gpt, path: "/", status: 429},
				{ua: claude, path: "/", times: 5},
				{ua: claude, path: "/", status: 429},
			},
		},
		{
			"X-Robots-Tag on every status",
			site{config: "robots {\nfrom none\nnoindex /\ndeny GPTBot\n}\nredir /old /new\nreverse_proxy /down 127.0.0.1:9\nerror /gone 410\nhandle_errors 410 {\nrespond gone\n}"},
			[]request{
				{path: "/old", status: 302, tag: []string{"noindex"}},
				{path: "/down", status: 502, tag: []string{"noindex"}},
				{path: "/gone", status: 410, tag: []string{"noindex"}},
				{path: "/nothing-written", tag: []string{"noindex"}},
				{ua: gpt, path: "/", status: 403, tag: []string{"noindex"}},
			},
		},
	})
}

func TestRobotsTxtIsConditionalAndTheSameForAll(t *testing.T) {
	t.Parallel()
	s := start(t, site{config: "robots {\ndeny ai\nsitemap /s.xml\n}"})
	first := s.send(request{ua: chrome, path: "/robots.txt"})
	etag := first.header.Get("ETag")
	if other := s.send(request{ua: gpt, path: "/robots.txt"}); other.body != first.body || etag == "" {
		t.Errorf("ETag %q, and GPTBot gets other bytes: %t", etag, other.body != first.body)
	}
	s.expect(
		request{ua: gpt, path: "/robots.txt", send: headers{"If-None-Match": etag}, status: http.StatusNotModified},
		request{ua: gpt, path: "/robots.txt", send: headers{"If-None-Match": etag, "Host": "B.example:80"}, has: []string{"Sitemap: http://b.example/s.xml\n"}},
		request{ua: gpt, path: "/robots.txt", method: "HEAD", header: headers{"Content-Length": first.header.Get("Content-Length"), "ETag": etag}},
	)
}

func TestAccessLog(t *testing.T) {
	t.Parallel()
	s := start(t, site{config: "log {\noutput file access.log\n}\nrobots {\ndisallow /a\n}" + proxyToApp})
	s.expect(request{ua: google, path: "/a", status: 403}, request{ua: chrome, path: "/last"})
	eventually(t, "both requests are logged", func() bool { return strings.Count(s.read("access.log"), "\n") >= 2 })
	log := s.read("access.log")
	contains(t, log, `"robots":{"bot":"Googlebot","purpose":"search","verdict":"disallowed","rule":"Disallow: /a"}`)
	if strings.Count(log, `"robots":`) != 1 || strings.Contains(log, "/robots.txt") {
		t.Errorf("a person's line has the fields, or the module's own fetch is logged:\n%s", log)
	}
}

func TestPaddingIsNoWayRoundThousandsOfWildcards(t *testing.T) {
	t.Parallel()
	file, bait := "User-agent: *\n", "/"
	for i := range 5000 {
		file += fmt.Sprintf("Disallow: /*k%d-*secret\n", i)
		bait += fmt.Sprintf("k%d-", i)
	}
	long := bait + strings.Repeat("s", 1<<20)
	start(t, site{global: "servers {\nmax_header_size 3MB\n}", config: "robots {\nfrom file robots.txt\n}", files: map[string]string{"robots.txt": file}}).expect(
		request{ua: google, path: bait[:8000]},
		request{ua: google, path: bait[:8000] + "secret", status: 403},
		request{ua: google, path: long + "ecret", status: http.StatusRequestURITooLong, has: []string{"too long"}},
		request{ua: chrome, path: long},
	)
}
