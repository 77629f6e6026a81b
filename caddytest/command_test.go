package integration

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

type invocation struct {
	args, stdin string // args are split at spaces
	status      int
	prints      []string // with runs of spaces as one
}

func (s *server) invoke(all ...invocation) {
	s.t.Helper()
	for _, c := range all {
		stdout, stderr, status := s.cli(c.stdin, append([]string{"robots"}, strings.Fields(c.args)...)...)
		if status != c.status || status == 2 && stdout != "" {
			s.t.Errorf("%s: status %d:\n%s%s", c.args, status, stdout, stderr)
		}
		contains(s.t, regexp.MustCompile(` +`).ReplaceAllString(stdout+stderr, " "), c.prints...)
	}
}

func TestCommandsOnAFile(t *testing.T) {
	t.Parallel()
	prepare(t, site{files: map[string]string{"robots.txt": utf16(closesA), "Robot.txt": closesA + "Alow: /b\n"}}).invoke(
		invocation{"check -f robots.txt --agent Okapi /a /b", "", 1, []string{"disallowed /a Okapi (crawler) group * line 2: Disallow: /a", "allowed /b"}},
		invocation{"check -f - --agent curl/8 --json https://a.example/a#x", closesA, 0, []string{`"allowed": true`, `"purpose": "tool"`}},
		invocation{"check -f Robot.txt /b", "", 0, []string{"Googlebot", "GPTBot", "Warning: Robot.txt:3"}},
		invocation{"check -f missing.txt /", "", 2, []string{"missing.txt"}},
		invocation{"check -f robots.txt -a ai-training /a", "", 1, []string{"GPTBot", "CCBot"}},
		invocation{"lint Caddyfile", "", 2, []string{"--config"}},
		invocation{"check /a", "", 2, []string{"--file"}},
		invocation{"check --agnet x", "", 2, []string{"agnet"}},
		invocation{"chek", "", 2, []string{`"check"`}},
		invocation{"lint -f -", closesA + "Sitemap: https://a.example/a/map.xml", 1, []string{"-:2: ", "disallows the Sitemap"}},
		invocation{"lint robots.txt", "", 0, nil},
		invocation{"lint -f -", "User-agent: Google-Extended\nDisallow: /", 0, []string{"-:1: advice:"}},
		invocation{"lint --file Robot.txt", "", 1, []string{"Robot.txt:1: the file is named", "Robot.txt:3: ", `fix: write "Allow:"`}},
		invocation{"render -f robots.txt", "", 0, []string{closesA}},
		invocation{"classify", chrome + "\r\n\r\nZebraBot\xc2\x9b/1 \x1b[2J\n", 0, []string{"human -", `crawler ZebraBot\u009b ZebraBot\u009b/1 \x1b[2J`}},
		invocation{"classify --json GPTBot/1.2\u009b", "", 0, []string{`"operator": "OpenAI"`, `1.2\u009b`}},
		invocation{"bots search", "", 0, []string{"Applebot search Apple Applebot, then Googlebot, then *"}},
		invocation{"replay --json -f robots.txt", "hello\n", 2, []string{"no readable line"}},
	)
}

func TestCommandsOnAConfig(t *testing.T) {
	t.Parallel()
	s := prepare(t, site{
		global: "robots {\nbot Okapi ai-training\n}",
		caddyfile: "(all) {\nrobots {\ndeny ai-training\nsitemap /s.xml\nnoindex /a\n}\n}\n" +
			"https://a.example {\nimport all\nreverse_proxy {$APP}\n}\nhttp://*.b.example:8080 {\nimport all\nreverse_proxy 127.0.0.1:9\n}\n",
		files: map[string]string{"app/robots.txt": closesA, "draft.txt": "User-agent: *\nDisallow: /draft\n"},
	})
	s.invoke(
		invocation{"render -c Caddyfile --host a.example", "", 0, []string{closesA, "User-agent: Okapi\n", "Sitemap: https://a.example/s.xml"}},
		invocation{"render -c Caddyfile --host x.b.example", "", 0, []string{"rules alone", "Sitemap: http://x.b.example:8080/s.xml"}},
		invocation{"render -c Caddyfile --host x.b.example -f draft.txt", "", 0, []string{"Disallow: /draft", "GPTBot"}},
		invocation{"render -c Caddyfile", "", 2, []string{"--host", "a.example"}},
		invocation{"check -c Caddyfile -a Googlebot https://a.example/a http://x.b.example/a", "", 1, []string{"disallowed https://a.example/a", "\nallowed http://x.b"}},
		invocation{"check -c Caddyfile https://c.example/", "", 2, []string{"c.example"}},
		invocation{"lint -c Caddyfile", "", 1, []string{"https://a.example/robots.txt:2: ", "hides the noindex"}},
		invocation{"classify -c Caddyfile Okapi/1", "", 0, []string{"ai-training Okapi"}},
	)
}

func TestCommandsLeaveACertificateAuthorityAlone(t *testing.T) {
	t.Parallel()
	s := prepare(t, site{
		global:    "pki {\nca home\n}",
		caddyfile: "https://a.example {\nrobots {\ndisallow /a\n}\nacme_server {\nca home\n}\n}", files: map[string]string{"null.json": "null"},
	})
	s.invoke(invocation{"render -c Caddyfile", "", 0, []string{closesA}}, invocation{"render -c null.json", "", 2, []string{"no site"}})
	if s.read("caddy/pki/authorities/home/root.key") != "" {
		t.Error("a command made a key")
	}
}

func TestCommandsOnARunningSite(t *testing.T) {
	t.Parallel()
	s := start(t, site{config: "robots {\ndisallow /a\nnofollow /header\n}" + proxyToApp, app: func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "<html><!-- <meta name=robots content=none> --><meta name=description content=nofollow>")
		if r.URL.Path == "/styled" {
			fmt.Fprint(w, `<link rel=stylesheet href="a/s.css?v=1"><script src=/ok.js></script><script src=//cdn.example/a.js></script>`)
		}
		if r.URL.Path == "/meta" {
			fmt.Fprint(w, `<META Name="GoogleBot" content="NOINDEX">`)
		}
	}})
	on := "check --url http://" + s.addr
	s.invoke(
		invocation{on + " -a Googlebot /meta", "", 0, []string{"cannot be indexed; links followed; meta: GoogleBot: NOINDEX"}},
		invocation{on + "/meta -a bingbot", "", 0, []string{"/meta", "can be indexed; links followed"}},
		invocation{on + " -a bingbot /header /a", "", 1, []string{"can be indexed; links not followed; X-Robots-Tag: nofollow", "line 2: Disallow: /a"}},
		invocation{on + " -a Googlebot /styled", "", 1, []string{"links followed; needs the disallowed /a/s.css?v=1\n"}},
		invocation{on + " https://other.example/", "", 2, []string{"is not on"}},
		invocation{"lint --url http://127.0.0.1:9", "", 2, []string{"refused"}},
	)
}

func TestReplayAgreesWithMetrics(t *testing.T) {
	t.Parallel()
	s := start(t, site{
		global: behindProxy + "robots {\nranges Googlebot 203.0.113.0/24\n}", files: map[string]string{"app/robots.txt": closesA},
		config: "log {\noutput file access.log\n}\nrobots {\ndeny GPTBot Okapi\ncrawl_delay 1h\ntrap /maze/\nverify block\nexempt /open\n}" + proxyToApp,
	})
	sent := 0
	for _, path := range []string{"/", "/a", "//a", "x:/a", "http://localhost/#/../a", "/robots.txt", "/open", "/b", "/c", "/d", "/e", "/f", "/maze/1", "/g"} {
		for i, ua := range []string{chrome, google, google, "Okapi/1", unknown, "OtherBot/1", "curl/8", ""} {
			s.send(request{ua: ua, path: path, send: from([]string{"198.51.100.", "203.0.113."}[i%2] + strconv.Itoa(i+1))})
			sent++
		}
	}
	eventually(t, "every request is logged", func() bool { return strings.Count(s.read("access.log"), "\n") == sent })
	metrics := s.callAdmin("GET", "/metrics", "").body
	contains(t, metrics, `{bot="Googlebot",identity="impostor",purpose="search",site="`+s.addr+`",verdict="disallowed"}`, `{bot="Okapi",`, `{bot="other",`)
	if strings.Contains(metrics, "ZebraBot") {
		t.Error("a client's own name is a label")
	}
	verdicts := counted(metrics, "verdict")
	verdicts["requests"] = sent
	stdout, _, _ := s.cli("", "robots", "replay", "--config", "Caddyfile", "--json", "access.log")
	replayed := decode[map[string]any](t, stdout)
	for _, key := range []string{"requests", "allowed", "disallowed", "throttled", "banned"} {
		if replayed[key] != float64(verdicts[key]) || verdicts[key] == 0 {
			t.Errorf("%s: %v in the replay, %v in the metrics", key, replayed[key], verdicts[key])
		}
	}
	s.invoke(invocation{"replay -c Caddyfile", s.read("access.log") + "junk\n", 0, []string{"112 requests", "line 113", "Disallow: /a", "ZebraBot (crawler)"}})
}
