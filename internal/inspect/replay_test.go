package inspect

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/traffic"
)

const caddyRequest = `"request":{"remote_ip":"198.51.100.7","method":"GET","host":"a.example","uri":"/a\"b","headers":{"User-Agent":["GPTBot"]}},"size":12}`

var logLines = []string{
	`198.51.100.7 - - [02/Jan/2030:15:04:05 +0000] "GET /a\"b HTTP/1.1" 200 12 "-" "GPTBot"`,
	`198.51.100.7 - a user [02/Jan/2030:17:04:05 +0200] "GET /a\x22b HTTP/2.0" 200 12 "http://x/\"\\" "GPTBot" "10.0.0.1" 0.003`,
	`a.example:443 198.51.100.7 - - [02/Jan/2030:15:04:05 +0000] "GET /a\"b HTTP/1.1" 200 12 "" "GPTBot"`,
	`{"ts":1893596645.0,"logger":"http.log.access.log0",` + caddyRequest,
	`{"ts":1893596645000,` + caddyRequest,
	`{"ts":"2030-01-02T15:04:05.000Z",` + caddyRequest,
	"2030/01/02 15:04:05.000\tINFO\thttp.log.access\thandled request\t{" + caddyRequest,
}

func TestLogFormats(t *testing.T) {
	for _, line := range logLines {
		var e entry
		err := new(logParser).parse(line, &e)
		if got := fmt.Sprint(e.address.IP, " ", e.method, " ", e.target, " ", e.userAgent, " ", e.bytes, " ", e.start.UTC()); err != nil ||
			got != `198.51.100.7 GET /a"b GPTBot 12 2030-01-02 15:04:05 +0000 UTC` {
			t.Errorf("%s:\ngot %s, %v", line, got, err)
		}
	}
}

func only(p *enforce.Policy) Policies {
	return func(_, _, _ string) (enforce.Chain, error) { return enforce.Chain{p}, nil }
}

func replay(start string, logs ...string) (ReplayReport, error) {
	p := Plain(start)
	r := NewReplay(only(p))
	for _, log := range logs {
		if err := r.Read("log", strings.NewReader(log)); err != nil {
			return ReplayReport{}, err
		}
	}
	return r.Report(), nil
}

func FuzzLogLine(f *testing.F) {
	for _, line := range logLines {
		f.Add(line)
	}
	p := Plain("User-agent: *\nDisallow: /a")
	f.Fuzz(func(t *testing.T, line string) {
		var e entry
		if line == "" || new(logParser).parse(line, &e) != nil {
			return
		}
		r := NewReplay(only(p))
		if err := r.decide(&e); err != nil || r.Report().Requests != 1 {
			t.Errorf("%q is not counted once: %v", line, err)
		}
	})
}

func combined(at time.Time, path, userAgent string) string {
	return fmt.Sprintf("198.51.100.7 - - [%s] \"GET %s HTTP/1.1\" 200 100 \"-\" %q\n", at.Format("02/Jan/2006:15:04:05 -0700"), path, userAgent)
}

func TestReplayKeepsTheLogsTime(t *testing.T) {
	day := func(n int) (log string) {
		start := time.Date(2030, 1, n, 0, 0, 0, 0, time.UTC)
		for i := range 8 {
			log += combined(start.Add(time.Duration(i)*10*time.Second), "/", "ClaudeBot") + combined(start.Add(time.Duration(i)*10*time.Second), "/no", "ZebraBot")
		}
		return log + strings.Repeat(combined(start.Add(time.Hour), "/", "GPTBot"), 8)
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write([]byte(day(1))); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	// The newer log first, as a shell's access.log* has it.
	r, err := replay("User-agent: *\nCrawl-delay: 10\nDisallow: /no\n", "\ufeff"+day(9)+"\r\njunk\n"+strings.Repeat("x", maxLogLine+1)+"\n", zipped.String())
	if want := (traffic.Counts{Requests: 48, Bytes: 4800, Verdicts: traffic.Verdicts{Allowed: 26, Disallowed: 16, Throttled: 6}}); err != nil || r.Counts != want {
		t.Fatalf("got %+v, %v", r.Counts, err)
	}
	if r.Skipped != 2 || r.FirstSkipped.Line != 26 || r.Rules[0].Name != "Disallow: /no" || r.Uncatalogued[0].Name != "ZebraBot" || len(r.Series) > 120 {
		t.Errorf("got %+v", r)
	}
}

func TestALogWithNoReadableLineSaysWhy(t *testing.T) {
	for log, want := range map[string]string{
		"": "empty", logLines[0] + "\r" + logLines[0]: "CR", "hello": "neither", `{"level":"info","msg":"started"}`: "not of the access log", "\x1f\x8bjunk": "EOF",
		`{"logger":"http.log.error","ts":1,` + caddyRequest:                    "not of the access log",
		`198.51.100.7 - - [02/Jan/2030:15:04:05 +0000] "GET / HTTP/1.1" 200 1`: "no User-Agent",
	} {
		if _, err := replay("", log); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", log, err, want)
		}
	}
}
