// Package accesslog reads the access logs of Caddy, Traefik, nginx and Apache.
package accesslog

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

// Entry is a request in a log. Its strings are parts of a larger text, so one that is kept must be copied.
type Entry struct {
	Method, Host, Target, UserAgent string
	// Peer is the other end of the connection, and Client the address that the server took for the client's.
	Peer, Client string
	// Headers are those that a decision may read. HasHeaders is set if the log has all that were sent.
	Headers    []Header
	HasHeaders bool
	Secure     bool
	// Logged is when the line was written, and Duration how long the request had taken.
	Logged   time.Time
	Duration time.Duration
	Bytes    uint64
	// Found is what the module found then, and no replay can check again.
	Found struct{ Bot, Identity, Doubt, Pass, Rule string }
	// Refused is set if the module kept the request from the site.
	Refused bool

	lacksUnit bool // the log has Duration as a whole number
}

// Header is a header's name, in its canonical form, and its first value.
type Header struct{ Name, Value string }

// isRead reports whether any decision reads a header.
func isRead(name string) bool {
	switch name {
	case "User-Agent", "Accept", "Accept-Language", "Authorization", "Referer", "Origin", "Upgrade", "Purpose", "X-Purpose", "X-Moz",
		"Sec-Fetch-Site", "Sec-Fetch-Mode", "Sec-Fetch-Dest", "Sec-Ch-Ua", "Sec-Purpose",
		"X-Forwarded-For", "X-Forwarded-Proto", "Forwarded", "X-Real-Ip", "Via", "Cdn-Loop", "Cf-Connecting-Ip", "True-Client-Ip", "Fastly-Client-Ip":
		return true
	}
	return false
}

func (e *Entry) addHeader(name, value string) {
	if name == "User-Agent" {
		e.UserAgent = value
	} else {
		e.Headers = append(e.Headers, Header{name, value})
	}
}

// firstOf returns the first address of a list, which is the client's.
func firstOf(addresses string) string {
	first, _, _ := strings.Cut(addresses, ",")
	return strings.TrimSpace(first)
}

// parser reads the lines of one log.
type parser struct {
	format *Format // nil to go by each line's look
	// Neighbouring lines mostly share their time.
	lastStamp string
	lastTime  time.Time
}

var (
	errFormat = errors.New("it is neither Caddy's or Traefik's JSON nor the combined format: describe it with --format, in nginx's log_format syntax")
	// errOtherEntry is that of a line that is sound, but no request's.
	errOtherEntry = errors.New("a log entry, but not of the access log")
)

// prefix is what journald, Docker Compose, Docker or Kubernetes write before a program's own line.
var prefix = regexp.MustCompile(`^(?:\[pod/\S+\] )?(?:[\w.-]+ +\| )?(?:` +
	`(\w{3} [ \d]\d \d\d:\d\d:\d\d|\d{4}-\d\d-\d\dT\S+)(?: \S+ [^\s:\[]+(?:\[\d+\])?:| std(?:out|err) F)? )?`)

// parse leaves the entry's headers where they are, and adds to them.
func (p *parser) parse(line string, e *Entry) error {
	if strings.IndexByte(line, '\r') >= 0 {
		return errors.New("its lines end in CR alone: convert them to LF")
	}
	if p.format != nil {
		if p.format.read(p, line, e) == nil {
			return nil
		}
		*e = Entry{Headers: e.Headers[:0]}
		return p.format.read(p, line[len(prefix.FindString(line)):], e)
	}
	if at := strings.Index(line, `{"`); line[0] == '{' || at > 0 && (line[at-1] == ' ' || line[at-1] == '\t') && strings.HasSuffix(line, "}") {
		return p.parseJSON(line[:max(at, 0)], line[max(at, 0):], e)
	}
	err := p.parseCombined(line, e)
	if err == nil {
		return nil
	}
	*e = Entry{Headers: e.Headers[:0]}
	if n := len(prefix.FindString(line)); n > 0 {
		err = p.parseCombined(line[n:], e)
	}
	return err
}
