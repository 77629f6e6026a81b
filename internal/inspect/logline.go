package inspect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// entry is a line of an access log.
type entry struct {
	method, host, target, userAgent string
	address                         identity.Address
	header                          http.Header
	// start is when the request came, and logged when its line was written.
	start, logged time.Time
	bytes         uint64
	// What the module found then. No replay can check it again.
	bot      string
	identity identity.Identity
	secure   bool
	// What the challenge found, of cookies and a handshake that the log does not have.
	doubt, pass, rule string
}

// logParser reads lines of Caddy's JSON format and of the combined format.
type logParser struct {
	lastStamp string // neighbouring lines mostly share their time
	lastTime  time.Time
}

func (p *logParser) parse(line string, e *entry) error {
	*e = entry{}
	if strings.IndexByte(line, '\r') >= 0 {
		return errors.New("its lines end in CR alone: convert them to LF")
	}
	// Caddy's console format has the same JSON after some columns.
	if line[0] == '{' || strings.Contains(line, "\t{") {
		return parseCaddy(line, e)
	}
	return p.parseCombined(line, e)
}

var errFormat = errors.New("neither Caddy's JSON format nor the combined format of nginx and Apache")

// parseCombined reads this, with Apache's optional virtual host before it and anything after it:
//
//	address ident user [time] "request" status bytes "referrer" "user agent"
func (p *logParser) parseCombined(line string, e *entry) error {
	head, rest, _ := strings.Cut(line, " [")
	stamp, rest, ok := strings.Cut(rest, "] ")
	if !ok {
		return errFormat
	}
	first, head, _ := strings.Cut(head, " ")
	if e.address.IP = identity.ParseAddr(first); !e.address.IP.IsValid() {
		second, _, _ := strings.Cut(head, " ")
		if e.address.IP = identity.ParseAddr(second); e.address.IP.IsValid() {
			e.host = first
		}
	}
	if stamp != p.lastStamp || stamp == "" {
		at, err := time.Parse("02/Jan/2006:15:04:05 -0700", stamp)
		if err != nil {
			return fmt.Errorf("the time %.40q is not like 02/Jan/2006:15:04:05 -0700", stamp)
		}
		p.lastStamp, p.lastTime = stamp, at
	}
	e.start, e.logged = p.lastTime, p.lastTime

	request, rest, ok := cutQuoted(rest)
	if !ok {
		return errFormat
	}
	if e.method, e.target, ok = strings.Cut(request, " "); !ok {
		return fmt.Errorf("the request %.40q is not HTTP", request)
	}
	if at := strings.LastIndex(e.target, " HTTP/"); at >= 0 {
		e.target = e.target[:at]
	}
	_, rest, _ = strings.Cut(rest, " ")
	size, rest, _ := strings.Cut(rest, " ")
	if size != "-" {
		e.bytes, _ = strconv.ParseUint(size, 10, 64)
	}
	_, rest, _ = cutQuoted(rest)
	if e.userAgent, _, ok = cutQuoted(rest); !ok {
		return errors.New("the line has no User-Agent: log in the combined format, not the common one")
	}
	if e.userAgent == "-" {
		e.userAgent = ""
	}
	return nil
}

// cutQuoted reads a field in quotes and the space after it. It undoes Apache's
// escapes (\") and nginx's (\x22).
func cutQuoted(s string) (field, rest string, ok bool) {
	s, ok = strings.CutPrefix(s, `"`)
	end := strings.IndexByte(s, '"')
	if !ok || end < 0 {
		return "", "", false
	}
	if field = s[:end]; strings.Contains(field, `\`) {
		var out []byte
		for s != "" && s[0] != '"' {
			c, multibyte, tail, err := strconv.UnquoteChar(s, '"')
			if err != nil || multibyte {
				c, tail = rune(s[0]), s[1:]
			}
			out, s = append(out, byte(c)), tail
		}
		field, end = string(out), 0
	}
	if s == "" {
		return "", "", false
	}
	return field, strings.TrimPrefix(s[end+1:], " "), true
}

type caddyLine struct {
	Logger  string
	TS      any
	Request struct {
		RemoteIP          string `json:"remote_ip"`
		ClientIP          string `json:"client_ip"`
		Method, Host, URI string
		Headers           http.Header
		TLS               *struct{}
	}
	Duration any
	Size     uint64
	Robots   struct{ Bot, Identity, Doubt, Pass, Rule string }
}

func parseCaddy(line string, e *entry) error {
	var l caddyLine
	columns := ""
	if line[0] != '{' {
		columns, _, _ = strings.Cut(line, "\t{")
		line = line[len(columns)+1:]
		l.TS, _, _ = strings.Cut(columns, "\t")
	}
	if err := json.Unmarshal([]byte(line), &l); err != nil {
		return fmt.Errorf("not Caddy's JSON: %w", err)
	}
	// Other loggers, that of errors among them, describe requests too.
	r := &l.Request
	if logger := cmp.Or(l.Logger, columns); r.Method == "" || logger != "" && !strings.Contains(logger, "http.log.access") {
		return errors.New("a log entry, but not of the access log")
	}
	var ok bool
	if e.logged, ok = caddyTime(l.TS); !ok {
		return fmt.Errorf("the time %.40q is in no format that Caddy writes", fmt.Sprint(l.TS))
	}
	e.start = e.logged
	if seconds, ok := l.Duration.(float64); ok && seconds > 0 && seconds < 3600 {
		e.start = e.logged.Add(-time.Duration(seconds * float64(time.Second)))
	}
	client := cmp.Or(r.ClientIP, r.RemoteIP)
	e.address = identity.AddressOf(r.RemoteIP, client, client != r.RemoteIP, r.Headers)
	e.method, e.host, e.target, e.header, e.bytes = r.Method, r.Host, r.URI, r.Headers, l.Size
	e.userAgent, e.bot = r.Headers.Get("User-Agent"), l.Robots.Bot
	e.secure = r.TLS != nil || client != r.RemoteIP && r.Headers.Get("X-Forwarded-Proto") == "https"
	e.doubt, e.pass, e.rule = l.Robots.Doubt, l.Robots.Pass, l.Robots.Rule
	if l.Robots.Identity != "" {
		e.identity, _ = identity.Parse(l.Robots.Identity)
	}
	return nil
}

// caddyTime reads the values of Caddy's time_format option.
func caddyTime(ts any) (time.Time, bool) {
	if number, ok := ts.(float64); ok {
		for number > 1e11 {
			number /= 1000 // from milliseconds or nanoseconds
		}
		return time.UnixMicro(int64(number * 1e6)), number >= 0
	}
	text, _ := ts.(string)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006/01/02 15:04:05", "02/Jan/2006:15:04:05 -0700"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}
