package inspect

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/internal/traffic"
)

func replay(config enforce.Config, start string, logs ...string) (ReplayReport, error) {
	own, _ := enforce.Compile(config)
	r := NewReplay(&OnePolicy{Policy: own.With(start, bots.Builtin())}, nil)
	for _, log := range logs {
		if err := r.Read("log", strings.NewReader(log)); err != nil {
			return ReplayReport{}, err
		}
	}
	return r.WithViews(r.Report()), nil
}

var newYear = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func combined(addr string, at time.Time, path, userAgent string) string {
	return fmt.Sprintf("%s - - [%s] \"GET %s HTTP/1.1\" 200 100 \"-\" %q\n", addr, at.Format("02/Jan/2006:15:04:05 -0700"), path, userAgent)
}

func TestReplayKeepsTheLogsTime(t *testing.T) {
	const addr = "198.51.100.7"
	day := func(n int) (log string) {
		start := newYear.AddDate(0, 0, n)
		for i := range 8 {
			at := start.Add(time.Duration(i) * 10 * time.Second)
			log += combined(addr, at, "/", "ClaudeBot") + combined(addr, at, "/no", "ZebraBot")
		}
		return log + strings.Repeat(combined(addr, start.Add(time.Hour), "/", "GPTBot"), 8)
	}
	// The newer log first, as a shell's access.log* has it.
	r, err := replay(enforce.Config{}, "User-agent: *\nCrawl-delay: 10\nDisallow: /no\n", "\ufeff"+day(8)+"\r\njunk\n", day(0))
	if want := (traffic.Counts{Requests: 48, Bytes: 4800, Verdicts: traffic.Verdicts{Allowed: 26, Disallowed: 16, Throttled: 6}}); err != nil || r.Counts != want {
		t.Fatalf("got %+v, %v", r.Counts, err)
	}
	if r.Skipped != 1 || r.FirstSkipped.Line != 26 || r.Rules[0].Name != "Disallow: /no" || r.Uncatalogued[0].Name != "ZebraBot" || len(r.Views) != 2 || r.Views[1].Report.Requests != 24 {
		t.Errorf("got %+v", r)
	}
}

func TestTheOrderOfLinesChangesNoCount(t *testing.T) {
	var lines []string
	for i := range 30_000 {
		lines = append(lines, combined("198.51.100.7", newYear.Add(time.Duration(i)*time.Minute), fmt.Sprint("/no/", i), fmt.Sprint("Zebra", i%40, "Bot")))
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(lines), reflect.Swapper(lines))
	r, err := replay(enforce.Config{}, "User-agent: *\nDisallow: /no\n", strings.Join(lines, ""))
	if err != nil || r.Disallowed != 30_000 || len(r.Uncatalogued) != 40 || r.Uncatalogued[39].Requests != 750 || len(r.Series) != 21 {
		t.Errorf("got %+v of %d bots in %d steps, %v", r.Counts, len(r.Uncatalogued), len(r.Series), err)
	}
}

func TestAReplayTellsOfAllItsLinesAndBans(t *testing.T) {
	const firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
	log := ""
	for _, addr := range []string{"198.51.100.7", "203.0.113.7, 192.0.2.50", "198.51.100.0", "2001:db8::", "4f2a9c01"} {
		log += combined(addr, newYear, "/maze/", firefox)
	}
	end := newYear.AddDate(0, 0, 3)
	r, err := replay(enforce.Config{Traps: []enforce.Trap{{Pattern: "/maze/"}}}, "", log+combined("192.0.2.9", end, "/", firefox))
	if err != nil || r.BanCount != 2 || r.Bans[1].Network.String() != "203.0.113.7/32" || r.Masked != 3 || !r.From.Equal(newYear) || !r.To.Equal(end) {
		t.Errorf("got %+v from %s to %s, %v", r.ReplaySummary, r.From, r.To, err)
	}
}

func TestASmallMaskShowsInTheWholeLog(t *testing.T) {
	config, trapped := enforce.Config{Traps: []enforce.Trap{{Pattern: "/maze/"}}}, combined("198.51.100.16", newYear, "/maze/", "ZebraBot")
	for other, bans := range map[string]int{"203.0.113.32": 0, "203.0.113.33": 1} {
		if r, err := replay(config, "", trapped+combined(other, newYear, "/", "ZebraBot")); err != nil || r.BanCount != bans {
			t.Errorf("beside %s: %d bans, %v", other, r.BanCount, err)
		}
	}
}

func TestALogThatCannotBeReadSaysWhy(t *testing.T) {
	const started = `{"level":"info","msg":"started"}` + "\n"
	for log, want := range map[string]string{
		"": "empty", started: "not of the access log", started + "hello": "--format", "\x1f\x8bjunk": "EOF", combined("198.51.100.7", newYear, "/", "-"): "no User-Agents",
		`{"ts":1772704800.5,"logger":"http.log.access","request":{"remote_ip":"203.0.113.7","method":"GET","uri":"/"},"size":1}`: "no User-Agents",
		`{"ts":1772704800.5,"request":{"method":"GET","uri":"/","headers":{"User-Agent":["4f2a9c01"]}},"size":1}`:                "no User-Agents",
	} {
		if _, err := replay(enforce.Config{}, "", log); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", log, err, want)
		}
	}
}
