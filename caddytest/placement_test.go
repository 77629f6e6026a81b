package integration

import (
	"net/http"
	"regexp"
	"strconv"
	"testing"
	"time"
)

// counted sums the requests in the metrics by a label's values.
func counted(metrics, label string) map[string]int {
	sums := map[string]int{}
	for _, match := range regexp.MustCompile(`caddy_robots_requests_total\{.*\b`+label+`="([\w-]*)".*} (\d+)`).FindAllStringSubmatch(metrics, -1) {
		n, _ := strconv.Atoi(match[2])
		sums[match[1]] += n
	}
	return sums
}

func TestEveryPlacementLabelsAndCountsAlike(t *testing.T) {
	const (
		first  = "robots {\nfrom none\n}\n"
		last   = "robots {\nfrom none\nnoindex /n\nnofollow /f\nallow /open\nrate GPTBot 2/1h\n}\n"
		answer = "respond `[{http.robots.bot}|{http.robots.purpose}|{http.robots.verdict}|{http.robots.rule}|{http.robots.tag}|{header.X-Robots-Bot}|{header.X-Robots-Identity}]`\n"
	)
	for name, config := range map[string]site{
		"alone":              {config: last + answer},
		"after a rewrite":    {config: "route {\nrewrite * /other\n" + last + answer + "}"},
		"beside a matcher":   {config: last + "@none not bot human GPTBot search {\nverdict allowed\n}\nrespond @none 500\n" + answer},
		"beside other sites": {caddyfile: "http://a.example:{$PORT} {\n" + first + "}\n:{$PORT} {\n" + last + answer + "}"},
		"after another":      {config: first + last + answer},
		"in a handle":        {config: first + "handle {\n" + last + answer + "}"},
		"in a named route":   {caddyfile: "&(shared) {\n" + last + "}\n:{$PORT} {\n" + first + "invoke shared\n" + answer + "}"},
		"invoked twice":      {caddyfile: "&(shared) {\n" + last + "}\n:{$PORT} {\ninvoke shared\ninvoke shared\n" + answer + "}"},
		"in an error route":  {config: first + "error 404\nhandle_errors {\n" + last + answer[:len(answer)-1] + " 200\n}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, forged := start(t, config), headers{"X-Robots-Bot": "forged", "X-Robots-Identity": "verified"}
			s.expect(
				request{ua: chrome, path: "/", send: forged, has: []string{"[|human|allowed||||]"}, tag: []string{}},
				request{ua: chrome, path: "/n", send: forged, has: []string{"[|human|allowed||noindex||]"}, tag: []string{"noindex"}},
				request{ua: chrome, path: "/f", has: []string{"[|human|allowed||nofollow||]"}, tag: []string{"nofollow"}},
				request{ua: google, path: "/", send: forged, has: []string{"[Googlebot|search|allowed|||Googlebot|]"}},
				request{ua: google, path: "/n", has: []string{"[Googlebot|search|allowed||noindex|Googlebot|]"}},
				request{ua: gpt, path: "/", times: 2, has: []string{"[GPTBot|ai-training|allowed|||GPTBot|]"}},
				request{ua: gpt, path: "/", status: 429},
			)
			metrics := s.callAdmin("GET", "/metrics", "").body
			if who := counted(metrics, "purpose"); who["human"] != 3 || who["search"] != 2 || who["ai-training"] != 3 {
				t.Errorf("counted %v", who)
			}
			// A request is counted before its error routes run.
			if what := counted(metrics, "verdict"); what["throttled"] != 1 && name != "in an error route" {
				t.Errorf("counted %v", what)
			}
		})
	}
}

func TestAnEditOfALabelStaysInItsRequest(t *testing.T) {
	t.Parallel()
	start(t, site{config: "robots {\nfrom none\n}\nrequest_header X-Robots-Bot bot botbot\nrespond [{header.X-Robots-Bot}|{http.robots.bot}]"}).expect(
		request{ua: google, path: "/", times: 3, has: []string{"[Googlebotbot|Googlebot]"}},
	)
}

func TestARouteThatRunsAgainChargesOnce(t *testing.T) {
	t.Parallel()
	s := prepare(t, site{})
	s.write("config.json", `{"admin": {"listen": "`+s.admin+`", "config": {"persist": false}}, "apps": {"http": {"servers": {"s": {"listen": ["`+s.addr+`"], "routes": [
		{"handle": [{"handler": "subroute", "routes": [], "errors": {"routes": [{"handle": [{"handler": "rewrite", "uri": "/fallback"}]}]}}]},
		{"handle": [{"handler": "robots", "from": "none", "rates": [{"who": "GPTBot", "count": 1, "per": "1h"}]}]},
		{"match": [{"path": ["/missing"]}], "handle": [{"handler": "error", "status_code": 404}]},
		{"handle": [{"handler": "static_response", "body": "fallback"}]}
	]}}}}}`)
	s.run("config.json")
	s.expect(request{ua: gpt, path: "/missing", status: 404, has: []string{"fallback"}}, request{ua: gpt, path: "/", status: 429})
}

func TestARequestThatWasHeldUpIsPacedByThePresent(t *testing.T) {
	t.Parallel()
	const interval = 100 * time.Millisecond
	arrived, release := make(chan struct{}), make(chan struct{})
	s := start(t, site{
		config: "forward_auth /slow {$APP} {\nuri /auth\n}\nhandle {\nrobots {\nfrom none\nrate GPTBot 1/" + interval.String() + "\n}\n}",
		app:    func(http.ResponseWriter, *http.Request) { close(arrived); <-release },
	})
	go func() {
		defer close(release)
		<-arrived
		s.expect(request{ua: gpt, path: "/fast"})
		time.Sleep(interval)
	}()
	s.expect(request{ua: gpt, path: "/slow"})
}
