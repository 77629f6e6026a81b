package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/caddyserver/certmagic"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/traffic"
	"github.com/caddyrobots/caddy-robots/robots"
)

const (
	instanceID    = "00000000-0000-4000-8000-000000000001"
	historyFolder = "robots/traffic/" + instanceID
)

var threeSites = site{
	global: behindProxy + "robots {\nlist http://127.0.0.1:9/list\n}",
	caddyfile: `(common) {
	log {
		output file access.log
	}
	reverse_proxy {$APP}
}
http://wiki.test:{$PORT} {
	robots {
		deny ai-training
		disallow /closed/
		challenge
	}
	import common
}
http://shop.test:{$PORT} {
	robots {
		trap /maze/
		rate seo 5/1h
	}
	import common
}
http://blog.test:{$PORT} {
	robots {
		deny ai-training
		action tag
	}
	import common
}`,
	files: map[string]string{"caddy/instance.uuid": instanceID},
}

func at(host string) headers { return headers{"Host": host} }

// seedHistory stores what a Caddy would have that saw one request of ClaudeBot on each of so many days.
func (s *server) seedHistory(first time.Time, days int) {
	counts := traffic.New(int(traffic.Month))
	keeper := traffic.NewKeeper(counts, pace.NewBans(), nil)
	keeper.MoveTo(&certmagic.FileStorage{Path: filepath.Join(s.dir, "caddy")}, historyFolder)
	for day := range days {
		now := first.UTC().AddDate(0, 0, day)
		counts.Record(&traffic.Hit{Decision: enforce.Decision{Client: bots.Builtin().Classify(claude)}, Site: "wiki.test", Label: "ClaudeBot", Target: robots.ParseTarget("/"), Time: now})
		must(s.t, keeper.Sync(s.t.Context(), now))
	}
}

func (s *server) report(query string) traffic.Report {
	return decode[traffic.Report](s.t, s.callAdmin("GET", "/robots/api/traffic?"+query, "").body)
}

// stop ends Caddy as systemd does.
func (s *server) stop() {
	s.callAdmin("POST", "/stop", "")
	<-s.exited
}

func bySiteAndBot(r traffic.Report) map[string]traffic.Verdicts {
	all := map[string]traffic.Verdicts{}
	for _, site := range r.Sites {
		all[site.Name] = site.Verdicts
	}
	for _, bot := range r.Bots {
		for _, site := range bot.Sites {
			all[fmt.Sprint(site.Name, " ", bot.Name, " ", bot.Purpose)] = site.Verdicts
		}
	}
	return all
}

func TestLiveCountsEqualTheReplayOfTheLog(t *testing.T) {
	t.Parallel()
	s, random := start(t, threeSites), rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	const total = 600
	for range total {
		s.send(request{
			ua: pick(chrome, chrome, google, gpt, unknown, "AhrefsBot/7.0", "curl/8"), path: pick("/", "/a?b=c", "/a", "/b", "/closed/a", "/robots.txt", "/maze/1"),
			send: headers{"Host": pick("wiki.test", "shop.test", "blog.test"), "X-Forwarded-For": fmt.Sprint("198.51.100.", random.IntN(40))},
		})
	}
	eventually(t, "all are counted", func() bool { return s.report("").Requests == total })
	live := s.report("")
	contains(t, s.callAdmin("GET", "/metrics", "").body, `site="wiki.test"`, `site="blog.test"`)
	s.stop()
	stdout, stderr, _ := s.cli("", "robots", "replay", "--config", "Caddyfile", "--json", "access.log")
	if got, want := bySiteAndBot(decode[traffic.Report](t, stdout)), bySiteAndBot(live); !maps.Equal(got, want) || live.Banned*live.Throttled*live.Challenged*live.Labelled == 0 {
		t.Errorf("replayed %v\nlive %v\n%s", got, want, stderr)
	}
}

func TestHistoryAndBansOutliveARestart(t *testing.T) {
	t.Parallel()
	s := start(t, threeSites)
	stranger := headers{"Host": "shop.test", "X-Forwarded-For": "198.51.100.7"}
	s.expect(request{ua: unknown, path: "/maze/", send: stranger, times: 3, status: 403})
	s.stop()

	day := func(ago int) string {
		return "caddy/" + historyFolder + time.Now().UTC().AddDate(0, 0, -ago).Format("/2006-01-02.json")
	}
	unreadable := map[string]string{day(2): `{"version":1,"na`, day(3): `{"version":2}`}
	for name, text := range unreadable {
		s.write(name, text)
	}
	s.run("Caddyfile")
	s.awaitSource("history")
	if got := s.report("period=week"); got.Requests != 3 {
		t.Errorf("%d requests are left", got.Requests)
	}
	s.expect(request{ua: unknown, path: "/", send: stranger, status: 403})
	contains(t, s.callAdmin("GET", "/robots/api/traffic?ban=198.51.100.0/24", "").body, `"network":"198.51.100.7/32"`)
	contains(t, s.log(), "set aside", "it has version 2")
	for name, text := range unreadable {
		aside, _ := filepath.Glob(filepath.Join(s.dir, name+".set-aside-*"))
		if len(aside) != 1 || s.read(strings.TrimPrefix(aside[0], s.dir)) != text {
			t.Errorf("%s is kept as %q", name, aside)
		}
	}

	s.caddyfile = strings.Replace(s.caddyfile, "trap /maze/", "", 1)
	if !s.reload() || s.callAdmin("GET", "/robots/api/bans", "").body != "[]\n" {
		t.Error("a ban is listed whose trap is gone")
	}
}

func TestHistoryFollowsAnInstanceIDThatCaddyReplaces(t *testing.T) {
	t.Parallel()
	s := start(t, threeSites)
	s.expect(request{ua: google, path: "/", send: at("shop.test"), times: 3})
	s.write("caddy/instance.uuid", strings.Replace(instanceID, "1", "2", 1))
	s.stop()
	s.run("Caddyfile")
	s.awaitSource("history")
	if got := s.report("period=week"); got.Requests != 3 {
		t.Errorf("%d requests are left", got.Requests)
	}
}

func TestAKillLosesOnlyThePresentMinute(t *testing.T) {
	t.Parallel()
	s := start(t, threeSites)
	s.expect(request{ua: gpt, path: "/", send: at("wiki.test"), status: 403})
	time.Sleep(time.Until(time.Now().Truncate(time.Minute).Add(time.Minute)))
	eventually(t, "the day is stored", func() bool {
		var stored struct{ Names []string }
		name := "caddy/" + historyFolder + time.Now().UTC().Add(-30*time.Second).Format("/2006-01-02.json")
		return json.Unmarshal([]byte(s.read(name)), &stored) == nil && len(stored.Names) > 0
	})
	s.kill()
	s.run("Caddyfile")
	if got := s.report("period=week&bot=GPTBot"); got.Disallowed != 1 {
		t.Errorf("%+v", got.Counts)
	}
}

func TestABotsAnswerIsStreamedAndMetered(t *testing.T) {
	t.Parallel()
	seen := make(chan struct{})
	s := start(t, site{config: "robots {\nfrom none\n}\nhandle /big {\nfile_server\n}" + proxyToApp, files: map[string]string{"big": strings.Repeat("a", 1<<20)}, app: func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "first")
		_ = http.NewResponseController(w).Flush()
		<-seen
	}})
	req, _ := http.NewRequest(http.MethodGet, "http://"+s.addr+"/events", nil)
	req.Header.Set("User-Agent", google)
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	_, err = resp.Body.Read(make([]byte, 5))
	close(seen)
	must(t, err)
	collect(t, resp, nil)
	s.expect(request{ua: google, path: "/big"})
	eventually(t, "the bytes are counted", func() bool { return s.report("").Bytes == 1<<20+5 })
}

func TestAReportReplacesOnlyAReport(t *testing.T) {
	t.Parallel()
	const line = `203.0.113.7 - - [30/Dec/2026:23:59:00 +0000] "GET / HTTP/1.1" 200 1 "-" "GPTBot"` + "\n"
	s := prepare(t, site{config: "robots", files: map[string]string{"a.log": line, "a.log.1": line}})
	for i, name := range []string{"a.log.1", "a.log", "Caddyfile", "report.html", "report.html"} {
		before := s.read(name)
		_, stderr, status := s.cli("", "robots", "replay", "--config", "Caddyfile", "--html", name, "a.log")
		if refused := status != 0 && s.read(name) == before; refused != (i < 3) {
			t.Errorf("%s: status %d: %s", name, status, stderr)
		}
	}
}
