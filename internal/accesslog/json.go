package accesslog

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// jsonLine is what a line has beside its entry.
type jsonLine struct {
	logger, stamp string
	// unnamed is the first value that may be the time under a key of the operator's choice.
	unnamed string
	// wrapped is the program's own line, in a line of Docker's or journald's.
	wrapped string
	hasSize bool
	isStart bool // the stamp is the request's start, and not its end
}

// parseJSON reads a line of Caddy's or Traefik's. before is a prefix, or the columns of Caddy's console format.
func (p *parser) parseJSON(before, line string, e *Entry) (err error) {
	if !strings.HasSuffix(line, "}") {
		return errors.New("its JSON is cut short")
	}
	var l jsonLine
	gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
		l.read(key.Str, &value, e)
		return true
	})
	if wrapped := strings.TrimSpace(l.wrapped); wrapped != "" && e.Method == "" {
		*e = Entry{Headers: e.Headers[:0]}
		return p.parse(wrapped, e)
	}
	// Other loggers, that of errors among them, describe requests too.
	if logger := l.logger + before; e.Method == "" || !l.hasSize && !strings.Contains(logger, "http.log.access") || strings.Contains(logger, "http.log.error") {
		if e.Method == "" && l.logger == "" && !gjson.Get(line, "msg").Exists() && before == "" {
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

func (l *jsonLine) read(key string, value *gjson.Result, e *Entry) {
	switch key {
	case "level", "msg", "bytes_read", "user_id", "status", "resp_headers":
	case "ts":
		l.stamp = textOf(value)
	case "logger":
		l.logger = value.Str
	case "request":
		value.ForEach(func(key, value gjson.Result) bool {
			readRequest(key.Str, &value, e)
			return true
		})
	case "duration":
		e.Duration, e.lacksUnit = readDuration(textOf(value))
	case "size", "DownstreamContentSize":
		e.Bytes, l.hasSize = uint64(max(value.Num, 0)), true
	case "robots":
		value.ForEach(func(key, value gjson.Result) bool {
			readFound(key.Str, value.Str, e)
			return true
		})
	case "robots_action":
		e.Refused = true
	case "log", "MESSAGE":
		l.wrapped = value.Str
	default:
		l.readTraefik(key, value, e)
	}
}

func textOf(value *gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

func readRequest(key string, value *gjson.Result, e *Entry) {
	switch key {
	case "remote_ip":
		e.Peer = value.Str
	case "client_ip":
		e.Client = value.Str
	case "method":
		e.Method = value.Str
	case "host":
		e.Host = value.Str
	case "uri":
		e.Target = value.Str
	case "tls":
		e.Secure = true
	case "headers":
		e.HasHeaders = true
		value.ForEach(func(name, lines gjson.Result) bool {
			if isRead(name.Str) && len(lines.Raw) > 2 {
				e.addHeader(name.Str, gjson.Parse(strings.TrimPrefix(lines.Raw, "[")).Str)
			}
			return true
		})
	}
}

func readFound(key, value string, e *Entry) {
	switch key {
	case "bot":
		e.Found.Bot = value
	case "identity":
		e.Found.Identity = value
	case "doubt":
		e.Found.Doubt = value
	case "pass":
		e.Found.Pass = value
	case "rule":
		e.Found.Rule = value
	}
}

func (l *jsonLine) readTraefik(key string, value *gjson.Result, e *Entry) {
	switch key {
	case "ClientHost":
		e.Client = firstOf(value.Str)
	case "RequestMethod":
		e.Method, l.hasSize = value.Str, true
	case "RequestHost":
		e.Host = value.Str
	case "RequestPath":
		e.Target = value.Str
	case "RequestScheme":
		e.Secure = value.Str == "https"
	case "Duration":
		e.Duration = time.Duration(value.Num)
	case "StartUTC":
		l.stamp, l.isStart = value.Str, true
	default:
		if name, ok := strings.CutPrefix(key, "request_"); ok && isRead(name) {
			e.addHeader(name, value.Str)
		} else if l.stamp == "" && l.unnamed == "" && looksLikeTime(textOf(value)) {
			l.unnamed = textOf(value)
		}
	}
}

func looksLikeTime(text string) bool {
	at, ok := readTime(text)
	return ok && at.Year() >= 2000
}
