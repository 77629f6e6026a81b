package integration

import (
	"strings"
	"testing"

	"github.com/caddyserver/caddy/v2/caddyconfig"
)

func TestAMistakeNamesItsLineAndCause(t *testing.T) {
	t.Parallel()
	adapt := func(text string) string {
		_, _, err := caddyconfig.GetAdapter("caddyfile").Adapt([]byte(text), map[string]any{"filename": "Caddyfile"})
		if err == nil {
			return "no error for " + text
		}
		return err.Error()
	}
	for line, cause := range map[string]string{
		"deny ai-trainig": `"ai-training"`, "robots_tag /a noindx": `"noindx": did you mean "noindex"`, "dissallow /a": `"disallow"`,
		"deny human": "people", "deny crawler": "*", "deny Safari": "browsers send", "deny": "deny <who>", "deny GPTBot, CCBot": "one name",
		"disallow admin": "start with /", "disallow /a/{path}": "placeholder", `allow "/a#b"`: "%23", "disallow https://a.example/b": "full URL",
		"crawl_delay soon": "duration", "crawl_delay 48h": "24h", "sitemap sitemap.xml": "starts with /", "content_signal ai-trian=no": `"ai-train"`,
		"action blok": `"block"`, "action block 200": "400 to 599", "action tag 403": "no status", "bind feeds": `"feed"`, "bind human": "people",
		"exempt 10.0.0.0/33": "10.0.0.0/33", "verify blok": `"block"`, "rate seo 60": "60/1m", "rate human 1/s": "people", "rate seo 0/1m": "at least 1",
		"trap /": "whole site", "trap /*$": "whole site", "from files a": `"file"`, "from file": "needs a path", "robots_tag /a noindex for ai": "purpose",
		"bot Okapi seo": "global options", "deny ai-crawlers": "ai-training", "deny all": "write *", "deny 192.0.2.7": "only exempt",
		"deny Screaming Frog SEO Spider": "quotes", "trap /m": "/manifest.json", "from file https://a.example/robots.txt": "not a URL",
		"preset mediawki": `"mediawiki"`, "preset gitea git": "such as /wiki", "action abrot for ai": `"abort"`, "action abort scanner": `"for"`,
		"action block 402 ai": `"for ai"`, "action block 402 GPTBot": `"for GPTBot"`, "action block 402 for": "name or a purpose",
		"action redirect for ai": "one URL", "action redirect licence": "starts with /", "action tag for": "name or a purpose", "action abort for ai-trainig": `"ai-training"`,
		"challenge admin":                     "start with /",
		"content_signal search=yes search=no": "both yes and no",
	} {
		contains(t, adapt(":80 {\nrobots {\nallow /fine\n"+line+"\nallow /too\n}\n}"), cause, "Caddyfile:4")
	}
	for _, lines := range []string{"from none\nfrom site", "action tag\naction block", "action tag for ai\naction abort for seo AI", "verify block\nverify", "crawl_delay 1\ncrawl_delay 2"} {
		contains(t, adapt(":80 {\nrobots {\n"+lines+"\n}\n}"), "first is at Caddyfile:3", "Caddyfile:4")
	}
	contains(t, adapt(":80 {\nrobots {\ncrawl_delay 1\ngroup Okapi {\ncrawl_delay 2\ncrawl_delay 3\n}\n}\n}"), "first is at Caddyfile:5")
	contains(t, adapt(":80 {\nrobots {\ngroup a {\nnoindex /a\n}\n}\n}"), "noindex", "Caddyfile:4")
	contains(t, adapt(":80 {\nrobots\n@a bot {\nverdict denied\n}\n}"), "disallowed", "Caddyfile:4")
	for line, cause := range map[string]string{
		"bot Okapi saerch": `"search"`, "bot Chrome seo": "browsers send", "list ftp://a.example/l": "http", "ranges Googlebot 0.0.0.0/0": "too wide",
		"ranges Googlebot 203.0.113.300": "203.0.113.300", "resolver udp://a": "address", "signer A a.example": "origin", "store memcached a": "redis",
		"store redis localhost:6379": "redis://", "deny ai": "site's robots block",
	} {
		contains(t, adapt("{\nrobots {\n"+line+"\n}\n}"), cause, "Caddyfile:3")
	}
	if message := adapt("{\nrobots {\nstore redis redis://:se%cret@a\n}\n}"); strings.Contains(message, "cret") {
		t.Errorf("the password is in %q", message)
	}
}

func TestAFailedReloadChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t, site{config: "robots {\ndeny GPTBot\n}" + proxyToApp, files: map[string]string{
		"rich.txt": `{\rtf1\ansi User-agent: *\ Disallow: /a}`, "page.txt": "<!doctype html>", "huge.txt": strings.Repeat("#\n", 4<<20+1),
	}})
	const loose = "servers {\ntrusted_proxies static private_ranges\n}"
	for _, bad := range []struct{ global, config, cause string }{
		{"", "robots {\nfrom file rebots.txt\n}", "rebots.txt: no such file or directory, at Caddyfile:10"},
		{"", "robots {\nfrom file rich.txt\n}", "RTF"},
		{"", "robots {\nfrom file page.txt\n}", "HTML"},
		{"", "robots {\nfrom file huge.txt\n}", "8 MiB"},
		{"robots {\nlist page.txt\n}", "robots", "line 1"},
		{loose, "robots {\nverify\n}", "trusted_proxies_strict"},
		{loose, "robots {\ntrap /maze/\n}", "trusted_proxies_strict"},
		{loose, "@fake bot {\nidentity impostor\n}\nabort @fake", "trusted_proxies_strict"},
	} {
		s.global, s.config = bad.global, bad.config
		contains(t, s.callAdmin("POST", "/load", s.text(), "Content-Type", "text/caddyfile").body, bad.cause)
		s.expect(request{ua: gpt, path: "/", status: 403}, request{ua: google, path: "/"})
	}
}

func TestEveryOptionHasAJSONForm(t *testing.T) {
	t.Parallel()
	s := prepare(t, site{
		global: "robots {\nbot Okapi seo\nlist names.txt scanner\nranges Okapi 203.0.113.0/24\nresolver 127.0.0.1:9\nsigner Agent https://agent.example\n}",
		files:  map[string]string{"robots.txt": "User-agent: *\nNoindex: /print\n", "names.txt": "Quagga\n"},
		config: `robots {
			from file robots.txt
			disallow /a
			allow /a/b
			crawl_delay 1.5
			deny scanner
			group Okapi {
				disallow /c
				crawl_delay 1m
			}
			sitemap https://a.example/s.xml
			content_signal search=yes, ai-train=no
			noindex_lines
			robots_tag /t max-snippet: 20, noarchive for bingbot
			action block 451 "No {http.robots.bot}: {http.robots.rule}"
			bind feed
			exempt 203.0.113.1 Applebot /a/open
			verify block
			rate curl 1/h
			trap /maze/ 2d
		}` + proxyToApp,
	})
	adapted, _, _ := s.cli("", "adapt")
	s.write("caddy.json", strings.Replace(adapted, `"crawl_delay":1500000000`, `"crawl_delay":"1500ms"`, 1))
	s.run("caddy.json")
	s.expect(
		request{path: "/robots.txt", has: []string{
			"User-agent: Okapi\nContent-Signal: search=yes, ai-train=no\nCrawl-delay: 60\nAllow: /a/b\nDisallow: /c\nDisallow: /a\nDisallow: /maze/\n",
			"Crawl-delay: 1.5\n", "User-agent: Quagga\n", "Sitemap: https://a.example/s.xml\n",
		}},
		request{ua: "Feedly/1.0", path: "/a", status: 451, has: []string{"No Feedly: Disallow: /a"}},
		request{ua: "Feedly/1.0", path: "/a/open"},
		request{ua: "Applebot/0.1", path: "/a"},
		request{ua: "curl/8", path: "/", times: 2, status: 429, header: headers{"Retry-After": "3"}},
		request{ua: chrome, path: "/print", tag: []string{"noindex"}},
		request{ua: chrome, path: "/t", tag: []string{"bingbot: max-snippet: 20, noarchive"}},
	)
}

func TestAnotherMatchersIdentityIsNotTheBotMatchers(t *testing.T) {
	t.Parallel()
	s := prepare(t, site{})
	s.write("caddy.json", `{"apps": {"http": {"servers": {
		"loose": {"listen": [":8001"], "trusted_proxies": {"source": "static", "ranges": ["10.0.0.0/8"]}, "routes": [{"match": [{"query": {"identity": ["x"]}}]}]},
		"loose too": {"listen": [":8003"], "trusted_proxies": {"source": "static", "ranges": ["10.0.0.0/8"]}, "routes": [{"match": [{"query": {"identity": ["x"]}}]}]},
		"plain": {"listen": [":8002"], "routes": [{"match": [{"not": [{"bot": {"identity": ["verified"]}}]}]}]}
	}}}}`)
	for range 4 { // Caddy takes its servers in any order
		if _, stderr, status := s.cli("", "validate", "--config", "caddy.json"); status != 0 {
			t.Fatal(stderr)
		}
	}
}
