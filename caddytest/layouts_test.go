package integration

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// anyLayout returns the body of a site block, with robots directives here and there.
func anyLayout(random *rand.Rand, depth int) (layout string) {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 1 + random.IntN(3) {
		switch kind := random.IntN(7); {
		case kind < 3 || depth == 2:
			layout += fmt.Sprintf("robots %s {\n%s\n%s\n}\n", pick("", "", "", "/a/*", "@bots"),
				pick("disallow /a/x", "disallow /b", "disallow /", "allow /a/x", "deny GPTBot", "group GPTBot", "disallow /*y"),
				pick("", "", "from none", "action tag", "action block 402", "exempt /b/y", "noindex /a"))
		case kind == 3:
			layout += pick("respond /robots.txt `"+closesA+"`", "respond /b/* ok", "rewrite /b/x /a/x") + "\n"
		default:
			layout += pick("handle /a/*", "handle_path /a/*", "handle /b/*", "handle /robots.txt", "handle", "route") + " {\n" +
				anyLayout(random, depth+1) + pick("", "respond `User-agent: *\nDisallow: /b/x`\n") + "}\n"
		}
	}
	return layout
}

func TestCheckGivesTheServersAnswerInAnyLayout(t *testing.T) {
	t.Parallel()
	random, config, args := rand.New(rand.NewPCG(9309, 2)), "", []string{"robots", "check", "-c", "Caddyfile", "--json", "-a", google, "-a", gpt}
	for i := range 150 {
		config += fmt.Sprintf("http://s%d.example:{$PORT} {\n@bots bot ai\n%srobots /never\n}\n", i, anyLayout(random, 0))
		for _, path := range []string{"/", "/a/x", "/a/a/y", "/b/x", "/b/y"} {
			args = append(args, fmt.Sprintf("http://s%d.example%s", i, path))
		}
	}
	s := start(t, site{caddyfile: config})
	stdout, _, _ := s.cli("", args...)
	refused := 0
	for _, e := range decode[[]struct {
		Agent, URL, Action string
		Tags               []string `json:"x_robots_tag"`
	}](t, stdout) {
		host, path, _ := strings.Cut(strings.TrimPrefix(e.URL, "http://"), "/")
		got := s.send(request{ua: e.Agent, path: "/" + path, send: headers{"Host": host + ":" + port(s.addr)}})
		live := "serve"
		if got.status != http.StatusOK {
			live, refused = fmt.Sprint("block ", got.status), refused+1
		}
		if e.Action != live || !slices.Equal(directives(e.Tags), directives(got.header.Values("X-Robots-Tag"))) {
			_, layout, _ := strings.Cut(config, "http://"+host)
			layout, _, _ = strings.Cut(layout, "http://")
			t.Fatalf("check says %+v, and the server %+v, for%s", e, got, layout)
		}
	}
	if refused < 100 {
		t.Errorf("only %d requests were refused", refused)
	}
}

func TestADirectiveThatRobotsTxtNeverReachesIsReported(t *testing.T) {
	t.Parallel()
	s := start(t, site{config: "handle /robots.txt {\nrespond `" + closesA + "`\n}\nhandle {\nrobots {\ndeny GPTBot\n}\n}"})
	contains(t, s.log(), "not published")
	s.invoke(
		invocation{"lint -c Caddyfile", "", 1, []string{"Caddyfile:15: this robots directive never answers"}},
		invocation{"render -c Caddyfile", "", 2, []string{"reaches no robots directive"}},
	)
}

func TestAButtonThatNoPostReachesIsReported(t *testing.T) {
	t.Parallel()
	s := start(t, site{config: "@reads method GET HEAD\nrobots @reads {\nchallenge /a\n}"})
	contains(t, s.log(), "cannot let people in")
	s.invoke(invocation{"lint -c Caddyfile", "", 1, []string{"a POST does not reach this robots directive"}})
}

func TestAPageMayIncludeWhatIsDisallowed(t *testing.T) {
	t.Parallel()
	s := start(t, site{
		config: "robots {\ndisallow /parts/\nchallenge\n}\nroot * www\ntemplates\nfile_server",
		files:  map[string]string{"www/index.html": `{{httpInclude "/parts/a.html"}}`, "www/parts/a.html": "A part"},
	})
	s.expect(
		request{ua: google, path: "/", has: []string{"A part"}}, request{ua: chrome, path: "/", has: []string{"A part"}},
		request{ua: google, path: "/parts/a.html", send: headers{"Caddy-Templates-Include": "1"}, status: 403},
	)
	if got := s.report("").Requests; got != 3 {
		t.Errorf("%d requests are counted", got)
	}
}

func TestASiteWithNoHostDoesNotAnswerForAnotherServer(t *testing.T) {
	t.Parallel()
	other := "b.test:" + port(freeAddr())
	s := prepare(t, site{caddyfile: "http://:{$PORT} {\nrobots {\ndisallow /a\n}\n}\nhttp://" + other + " {\nrespond b\n}"})
	s.invoke(
		invocation{"check -c Caddyfile -a Googlebot http://" + other + "/a", "", 2, []string{"no site with the robots directive answers"}},
		invocation{"check -c Caddyfile -a Googlebot http://b.test:1/a", "", 1, []string{"disallowed"}},
	)
}

func TestBlocksAddUp(t *testing.T) {
	play(t, []scenario{{
		"each site has its own sum",
		site{caddyfile: "(bots) {\nrobots {\naction tag\ndeny GPTBot ClaudeBot\ncontent_signal search=no ai-train=no\n}\n}\n" +
			"http://a:{$PORT} {\nimport bots\nrobots {\naction block\ngroup GPTBot\ncontent_signal search=yes\n}\n}\nhttp://b:{$PORT} {\nimport bots\n}"},
		[]request{
			{ua: gpt, path: "/", send: headers{"Host": "a"}}, {ua: claude, path: "/", send: headers{"Host": "a"}, status: 403}, {ua: claude, path: "/", send: headers{"Host": "b"}},
			{path: "/robots.txt", send: headers{"Host": "a"}, has: []string{"Content-Signal: ai-train=no, search=yes"}},
		},
	}, {
		"a licence is published, and open to those who are denied",
		site{config: "robots {\nfrom none\ndeny ai\nlicense /terms.xml\nlicense https://other.example/rsl.xml\n}"},
		[]request{
			{path: "/robots.txt", send: headers{"Host": "a"}, has: []string{"License: http://a/terms.xml\n", "License: https://other.example/rsl.xml\n", "User-agent: __usage_ai-training\nDisallow: /\n"}},
			{ua: gpt, path: "/terms.xml"}, {ua: gpt, path: "/rsl.xml", status: 403}, {ua: "__usage_ai-training", path: "/"},
		},
	}})
}
