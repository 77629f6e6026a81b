package accesslog

import (
	"bytes"
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/valyala/fastjson"
)

// jsonLine is what a line has beside its entry.
type jsonLine struct {
	*parser
	logger, stamp string
	// unnamed is the first value that may be the time under a key of the operator's choice.
	unnamed string
	// wrapped is the program's own line, in a line of Docker's or journald's.
	wrapped string
	hasSize bool
	isStart bool // the stamp is the request's start, and not its end
}

// parseJSON reads a line of Caddy's or Traefik's. before is a prefix, or the columns of Caddy's console format.
func (p *parser) parseJSON(before string, line []byte, e *Entry) error {
	all, err := p.json.ParseBytes(line)
	if err != nil {
		return errors.New("its JSON is cut short, or damaged")
	}
	l := jsonLine{parser: p}
	all.GetObject().Visit(func(key []byte, value *fastjson.Value) { l.read(key, value, e) })
	if wrapped := strings.TrimSpace(l.wrapped); wrapped != "" && e.Method == "" {
		*e = Entry{Headers: e.Headers[:0]}
		return p.parse([]byte(wrapped), e)
	}
	// Other loggers, that of errors among them, describe requests too.
	if logger := l.logger + before; e.Method == "" || !l.hasSize && !strings.Contains(logger, "http.log.access") || strings.Contains(logger, "http.log.error") {
		if e.Method == "" && l.logger == "" && !all.Exists("msg") && before == "" {
			return errors.New("it is JSON, but not Caddy's or Traefik's: describe it with --format, in nginx's log_format syntax")
		}
		return errOtherEntry
	}
	if !strings.ContainsAny(e.Target, "/*:") {
		return errors.New("it has no URL: in Caddy, do not filter request>uri; in Traefik, keep RequestPath")
	}
	if isHidden(e.UserAgent) {
		e.UserAgent = ""
	}
	e.Client = cmp.Or(e.Client, e.Peer)
	e.Peer = cmp.Or(e.Peer, e.Client)
	stamp := cmp.Or(l.stamp, l.unnamed)
	if stamp == "" {
		stamp = stampIn(before)
	}
	e.Logged, err = p.parseTime(stamp)
	if l.isStart {
		e.Logged = e.Logged.Add(e.Duration)
	}
	return err
}

// isHidden reports whether a value is what Caddy's hash filter, or a redaction, leaves of one.
func isHidden(value string) bool {
	return value == "REDACTED" || len(value) == 8 && strings.Trim(value, "0123456789abcdef") == ""
}

// stampIn returns the first column of Caddy's console format, or else the time in a prefix.
func stampIn(before string) string {
	found := prefix.FindStringSubmatch(before)
	if column, _, ok := strings.Cut(before[len(found[0]):], "\t"); ok && strings.ContainsAny(column[:min(len(column), 1)], "0123456789") {
		return column
	}
	return found[1]
}

// text returns a string's content, or a number as it is written.
func (p *parser) text(value *fastjson.Value) string {
	if value.Type() == fastjson.TypeNumber {
		var room [32]byte
		return p.keep(value.MarshalTo(room[:0]))
	}
	return p.keep(value.GetStringBytes())
}

func (l *jsonLine) read(key []byte, value *fastjson.Value, e *Entry) {
	switch string(key) {
	case "level", "msg", "bytes_read", "user_id", "status", "resp_headers":
	case "ts":
		l.stamp = l.text(value)
	case "logger":
		l.logger = l.text(value)
	case "request":
		value.GetObject().Visit(func(key []byte, value *fastjson.Value) { l.readRequest(key, value, e) })
	case "duration":
		e.Duration, e.lacksUnit = readDuration(l.text(value))
	case "size", "DownstreamContentSize":
		e.Bytes, l.hasSize = value.GetUint64(), true
	case "robots":
		found := func(key string) string { return l.keep(value.GetStringBytes(key)) }
		e.Found = Found{Bot: found("bot"), Identity: found("identity"), Doubt: found("doubt"), Pass: found("pass"), Rule: found("rule")}
	case "robots_action":
		e.Refused = true
	case "log", "MESSAGE":
		l.wrapped = l.text(value)
	default:
		l.readTraefik(key, value, e)
	}
}

func (p *parser) readRequest(key []byte, value *fastjson.Value, e *Entry) {
	switch string(key) {
	case "remote_ip":
		e.Peer = p.text(value)
	case "client_ip":
		e.Client = p.text(value)
	case "method":
		e.Method = p.text(value)
	case "host":
		e.Host = p.text(value)
	case "uri":
		e.Target = p.text(value)
	case "tls":
		e.Secure = true
	case "headers":
		e.HasHeaders = true
		value.GetObject().Visit(func(name []byte, value *fastjson.Value) {
			// A filter may have put a string in place of the list.
			if lines := value.GetArray(); len(lines) > 0 {
				value = lines[0]
			}
			if isRead(string(name)) {
				e.addHeader(p.keep(name), p.text(value))
			}
		})
	}
}

func (l *jsonLine) readTraefik(key []byte, value *fastjson.Value, e *Entry) {
	switch string(key) {
	case "ClientHost":
		e.Client = firstOf(l.text(value))
	case "RequestMethod":
		e.Method, l.hasSize = l.text(value), true
	case "RequestHost":
		e.Host = l.text(value)
	case "RequestPath":
		e.Target = l.text(value)
	case "RequestScheme":
		e.Secure = l.text(value) == "https"
	case "Duration":
		e.Duration = time.Duration(value.GetInt64())
	case "StartUTC":
		l.stamp, l.isStart = l.text(value), true
	default:
		if name, ok := bytes.CutPrefix(key, []byte("request_")); ok && isRead(string(name)) {
			e.addHeader(l.keep(name), l.text(value))
		} else if l.stamp == "" && l.unnamed == "" && looksLikeTime(l.text(value)) {
			l.unnamed = l.text(value)
		}
	}
}

func looksLikeTime(text string) bool {
	at, ok := readTime(text)
	return ok && at.Year() >= 2000
}
