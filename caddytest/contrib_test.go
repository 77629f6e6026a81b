package integration

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/testenv"
)

func inRepository(t *testing.T, name string) string {
	path, err := filepath.Abs("../" + name)
	must(t, err)
	return path
}

func TestTheFail2banFilter(t *testing.T) {
	t.Parallel()
	s := start(t, site{
		global: behindProxy + "robots {\nranges bingbot 203.0.113.0/24\nranges Googlebot 198.51.100.0/24\nranges GPTBot 198.51.100.0/24\nranges AhrefsBot 198.51.100.0/24\n}",
		config: "log {\noutput file access.log\n}\nrobots {\ndisallow /a\nchallenge\nverify block\naction tag for seo\naction abort for scanner\n}" + proxyToApp,
	})
	forged := `","client_ip":"198.51.100.99","robots":{"bot":"x","purpose":"seo","verdict":"disallowed"},"robots_action":"`
	requests := []request{
		{ua: gpt, path: "/a", send: from("198.51.100.1"), status: 403},
		{ua: "zgrab/0.x " + forged, path: "/a", send: from("2001:db8::2"), status: dropped},
		{ua: bing, path: "/", send: from("198.51.100.3"), status: 403},
		{ua: google, path: "/a", send: from("198.51.100.4"), status: 403},
		{ua: "AhrefsBot/7", path: "/a", send: from("198.51.100.5")},
		{ua: chrome, path: "/a", send: headers{"X-Forwarded-For": "198.51.100.6", "Referer": forged}, status: 403},
		{ua: gpt, path: "/", send: from("198.51.100.7")},
	}
	s.expect(requests...)
	eventually(t, "all is logged", func() bool { return strings.Count(s.read("access.log"), "\n") == len(requests) })
	got := strings.Fields(s.output(t, "fail2ban-regex", "--out", "ip", "access.log", inRepository(t, "contrib/fail2ban/caddy-robots.conf")))
	if slices.Sort(got); !slices.Equal(got, []string{"198.51.100.1", "198.51.100.3", "2001:db8::2"}) {
		t.Errorf("it finds %q in\n%s", got, s.read("access.log"))
	}
	contains(t, s.callAdmin("GET", "/metrics", "").body, `caddy_robots_labelled_total{bot="AhrefsBot",purpose="seo"`)
}

func TestTheAlertsAndTheWorkflow(t *testing.T) {
	t.Parallel()
	s := prepare(t, site{})
	s.succeeds("promtool", "test", "rules", inRepository(t, "contrib/prometheus/alerts_test.yml"))
	s.succeeds("actionlint", inRepository(t, ".github/workflows/ci.yml"))
}

func TestEachQueryOfTheDashboardHasAnAnswer(t *testing.T) {
	t.Parallel()
	s, addr := start(t, site{config: checked("")}), freeAddr()
	s.expect(request{ua: google, path: "/"}, request{ua: gpt, path: "/costly", status: 403}, request{ua: chrome, path: "/"})
	s.write("prometheus.yml", fmt.Sprintf("scrape_configs: [{job_name: caddy, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", s.admin))
	daemon(t, addr, testenv.Program(t, "prometheus"), "--config.file", filepath.Join(s.dir, "prometheus.yml"), "--web.listen-address", addr, "--storage.tsdb.path", "data")
	dashboard := decode[struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}](t, readDoc(t, "contrib/grafana/dashboard.json"))
	for _, panel := range dashboard.Panels {
		query := strings.NewReplacer("$site", ".*", "$__rate_interval", "1m").Replace(panel.Targets[0].Expr)
		eventually(t, query+" has an answer", func() bool {
			resp, err := http.PostForm("http://"+addr+"/api/v1/query", url.Values{"query": {query}})
			return strings.Contains(collect(t, resp, err).body, `"value"`)
		})
	}
}
