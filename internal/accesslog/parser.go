package accesslog

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/valyala/fastjson"
)

// parser reads the lines of one log.
type parser struct {
	format *Format // nil to go by each line's look
	json   fastjson.Parser
	kept   strings.Builder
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

// keep returns a copy that outlasts the line. Many copies share one allocation.
func (p *parser) keep(text []byte) string {
	const room = 32 << 10
	if p.kept.Cap()-p.kept.Len() < len(text) {
		p.kept.Reset()
		p.kept.Grow(max(len(text), room))
	}
	p.kept.Write(text)
	return p.kept.String()[p.kept.Len()-len(text):]
}

// parse leaves the entry's headers where they are, and adds to them.
func (p *parser) parse(line []byte, e *Entry) error {
	if bytes.IndexByte(line, '\r') >= 0 {
		return errors.New("its lines end in CR alone: convert them to LF")
	}
	if p.format != nil {
		return p.parseText(p.keep(line), e, p.format.read)
	}
	if at := bytes.Index(line, []byte(`{"`)); line[0] == '{' || at > 0 && (line[at-1] == ' ' || line[at-1] == '\t') && line[len(line)-1] == '}' {
		return p.parseJSON(p.keep(line[:max(at, 0)]), line[max(at, 0):], e)
	}
	return p.parseText(p.keep(line), e, (*parser).parseCombined)
}

// parseText reads a line as it is, or else without its prefix.
func (p *parser) parseText(line string, e *Entry, read func(*parser, string, *Entry) error) error {
	err := read(p, line, e)
	if err == nil {
		return nil
	}
	*e = Entry{Headers: e.Headers[:0]}
	if n := len(prefix.FindString(line)); n > 0 {
		err = read(p, line[n:], e)
	}
	return err
}
