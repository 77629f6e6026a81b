package accesslog

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

const (
	caddyRequest = `"request":{"remote_ip":"198.51.100.7","method":"GET","host":"a.example","uri":"/a\"b","headers":{"User-Agent":["GPTBot"]}},"size":12}`
	caddyLine    = `{"ts":1893596645.0,"logger":"http.log.access.log0",` + caddyRequest
	combinedLine = `198.51.100.7 - - [02/Jan/2030:15:04:05 +0000] "GET /a\"b HTTP/1.1" 200 12 "-" "GPTBot"`
)

// lines are the same request in each format, by their --format.
var lines = map[string][]string{
	"": {
		combinedLine,
		`198.51.100.7 - a user [02/Jan/2030:17:04:05 +0200] "GET /a\x22b HTTP/2.0" 200 12 "http://x/\"\\" "GPTBot" "10.0.0.1" 0.003`,
		"a.example:443 " + combinedLine,
		strings.Replace(combinedLine, " - -", ", 192.0.2.50, 192.0.2.51 - -", 1),
		"nginx-1  | " + combinedLine,
		"Jan  2 15:04:05 web nginx: " + combinedLine,
		caddyLine,
		`{"ts":1893596645000,` + caddyRequest,
		`{"ts":1893596645000000000,` + caddyRequest,
		`{"ts":"2030-01-02T15:04:05.000Z",` + caddyRequest,
		`{"severity":"info","when":"2030-01-02 15:04:05",` + caddyRequest,
		"2030/01/02 15:04:05.000\t\x1b[34mINFO\x1b[0m\thttp.log.access\thandled request\t{" + caddyRequest,
		"caddy-1  | 1.893596645e+09\tinfo\thttp.log.access\thandled request\t{" + caddyRequest,
		"Mar 05 10:00:00 web caddy[812]: " + caddyLine,
		"caddy-1  | " + caddyLine,
		"2030-01-02T15:04:05.000000000Z stderr F {" + caddyRequest,
		`{"log": ` + strconv.Quote(caddyLine+"\n") + `, "stream": "stderr", "time": "2026-03-05T10:00:00.5Z"}`,
		`{"ClientHost": "198.51.100.7", "DownstreamContentSize": 12, "Duration": 1000000000, "RequestMethod": "GET", "RequestPath": "/a\"b", "StartUTC": "2030-01-02T15:04:04Z", "request_User-Agent": "GPTBot"}`,
	},
	`[$time_local] - $status - $request_method $scheme $host "$request_uri" [Client $remote_addr] [Length $body_bytes_sent] "$http_user_agent"`: {
		`[02/Jan/2030:15:04:05 +0000] - 200 - GET https a.example "/a\x22b" [Client 198.51.100.7] [Length 12] "GPTBot" "-"`,
	},
	`$msec $remote_addr "$uri" "$request_uri" $upstream_response_time $body_bytes_sent $http_user_agent`: {
		`1893596645.000 198.51.100.7 "/index.php" "/a\x22b" 0.100, 0.200 : 0.300 12 GPTBot`,
	},
	`$msec $remote_addr "$args" "$uri" $bytes_sent "$http_user_agent"`:                                    {`1893596645.000 198.51.100.7, 192.0.2.50 "-" "/a\x22b" 12 "GPTBot"`},
	"log_format own '${msec}\\t$remote_addr\\t'\n  '$uri$is_args$args\\t$bytes_sent\\t$http_user_agent';": {"1893596645.000\t198.51.100.7\t/a\"b\t12\tGPTBot"},
}

func readAll(t *testing.T, log io.Reader, format *Format) (all []Line) {
	for batch, err := range Read(log, format) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, batch...)
	}
	return all
}

func TestFormats(t *testing.T) {
	for text, all := range lines {
		format, err := ParseFormat(text)
		if text != "" && err != nil {
			t.Fatal(err)
		}
		for i, l := range readAll(t, strings.NewReader(strings.Join(all, "\r\n")), format) {
			if got := fmt.Sprint(l.Client, " ", l.Method, " ", l.Target, " ", l.UserAgent, " ", l.Bytes, " ", l.Logged.UTC()); l.Err != nil ||
				got != `198.51.100.7 GET /a"b GPTBot 12 2030-01-02 15:04:05 +0000 UTC` {
				t.Errorf("%s:\ngot %s, %v", all[i], got, l.Err)
			}
		}
	}
}

func TestAHostThatTouchesThePath(t *testing.T) {
	format, err := ParseFormat(`$msec $scheme://$host$request_uri "$http_user_agent"`)
	var e Entry
	if err := cmp.Or(err, format.read(new(parser), `1800000000.1 https://example.com/private?a=b "GPTBot"`, &e)); err != nil || e.Host != "example.com" || e.Target != "/private?a=b" {
		t.Errorf("%v: %+v", err, e)
	}
}

func TestAFormatTakesTheRequestAsItCame(t *testing.T) {
	format, err := ParseFormat(`$msec $server_name $host "$args" "$uri" "$http_user_agent"`)
	var e Entry
	if err := cmp.Or(err, format.read(new(parser), `1800000000.1 _ example.com "a=b" "/private" "GPTBot"`, &e)); err != nil || e.Host != "example.com" || e.Target != "/private?a=b" {
		t.Errorf("%v: %+v", err, e)
	}
	if _, err := ParseFormat(`$msec $request_uri $http_user_agent $status`); err == nil {
		t.Error("a User-Agent without an end is accepted")
	}
}

func TestDurations(t *testing.T) {
	line := func(duration string) string {
		return `{"ts":1893596645.0,"duration":` + duration + "," + caddyRequest + "\n"
	}
	for _, text := range []string{"0.025", "25", "25000000", `"25ms"`, "2.5e-2"} {
		if got := readAll(t, strings.NewReader(line(text)+line("0")), nil)[0].Duration; got != 25*time.Millisecond {
			t.Errorf("%s is %s", text, got)
		}
	}
	if got := readAll(t, strings.NewReader(line("1500")), nil)[0].Duration; got != 1500*time.Millisecond {
		t.Errorf("1500 is %s", got)
	}
	// The slow requests come before the only quick one, and fill several chunks after it.
	log := line("12000") + line("25") + strings.Repeat(line("12000"), 3*chunkSize/len(line("12000")))
	for _, l := range readAll(t, strings.NewReader(log), nil) {
		if l.Number != 2 && l.Duration != 12*time.Second {
			t.Fatalf("line %d took %s", l.Number, l.Duration)
		}
	}
}

func TestALineThatIsNotReadSaysWhy(t *testing.T) {
	for line, want := range map[string]string{
		combinedLine + "\r" + combinedLine: "CR", "hello": "--format", `{"level":"info","msg":"started"}`: "not of the access log", `{"a":1}`: "--format",
		`{"logger":"http.log.error","ts":1,` + caddyRequest: "not of the access log", caddyLine[:80]: "cut short", `{"ts":"Tuesday",` + caddyRequest: "time_format",
		strings.Replace(caddyLine, `"/a\"b"`, `"4f2a9c01"`, 1): "request>uri", strings.Replace(caddyLine, `"uri"`, `"url"`, 1): "request>uri", `{"ts":"20300102150405",` + caddyRequest: "time_format",
		strings.Replace(combinedLine, " - -", " b.example -", 1): "--format", strings.TrimSuffix(combinedLine, ` "-" "GPTBot"`): "no User-Agent",
	} {
		if err := new(parser).parse([]byte(line), new(Entry)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", line, err, want)
		}
	}
}

func TestPackedLogsKeepTheirLinesAndNumbers(t *testing.T) {
	log := "\ufeff" + strings.Repeat(caddyLine+"\n\n", 5000) + strings.Repeat("x", 3*LongestLine) + "\n" + combinedLine
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	encoder, _ := zstd.NewWriter(nil)
	if _, err := io.WriteString(w, log); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for _, in := range []io.Reader{strings.NewReader(log), &zipped, bytes.NewReader(encoder.EncodeAll([]byte(log), nil))} {
		all := readAll(t, in, nil)
		if len(all) != 5002 || all[4999].Err != nil || !errors.Is(all[5000].Err, errLongLine) || all[5001].Err != nil || all[5001].Number != 10_002 {
			t.Errorf("%d lines, the last %+v", len(all), all[len(all)-1])
		}
	}
}

func FuzzLine(f *testing.F) {
	for format, all := range lines {
		for _, line := range all {
			f.Add(format, line)
		}
	}
	f.Fuzz(func(t *testing.T, text, line string) {
		format, _ := ParseFormat(text)
		var e Entry
		if line != "" && (&parser{format: format}).parse([]byte(line), &e) == nil && e.Logged.Year() > 10_001 {
			t.Errorf("got %+v", e)
		}
	})
}
