package accesslog

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Format is a text log's layout, in the syntax of nginx's log_format.
type Format struct {
	start  string // the text before the first variable
	fields []field
}

// field is a variable, and the text after it.
type field struct {
	name, end string
	header    string // that it holds, if it is one that is read
	isList    bool
}

var (
	variable = regexp.MustCompile(`\$(?:\{(\w+)\}|(\w+))`)
	// directive is a whole one, as it is pasted from nginx.conf, and quoted a part of it.
	directive = regexp.MustCompile(`(?s)^log_format\s+\S+\s+(?:escape=\w+\s+)?(.*?)\s*;?$`)
	quoted    = regexp.MustCompile(`'([^']*)'`)
)

// ParseFormat reads a format such as `$remote_addr [$time_local] "$request" "$http_user_agent"`.
func ParseFormat(text string) (*Format, error) {
	text = directive.ReplaceAllString(strings.TrimSpace(text), "$1")
	if strings.HasPrefix(text, "'") && strings.TrimSpace(quoted.ReplaceAllString(text, "")) == "" {
		parts := quoted.FindAllStringSubmatch(text, -1)
		text = ""
		for _, part := range parts {
			text += part[1]
		}
	}
	text = strings.ReplaceAll(text, `\t`, "\t")
	between := variable.Split(text, -1)
	f := &Format{start: between[0]}
	for i, match := range variable.FindAllStringSubmatch(text, -1) {
		next := field{name: match[1] + match[2], end: between[i+1]}
		next.isList = strings.HasPrefix(next.name, "upstream_") || strings.HasSuffix(next.name, "_for") || strings.HasSuffix(next.name, "_addr")
		name, isHeader := strings.CutPrefix(next.name, "http_")
		if header := http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-")); isHeader && isRead(header) {
			next.header = header
		}
		if next.name == "http_user_agent" && i < len(between)-2 && strings.Trim(next.end, " ,;:/") == "" {
			return nil, errors.New("--format cannot tell where $http_user_agent ends, which may hold spaces: it needs quotes, a tab or the line's end")
		}
		f.fields = append(f.fields, next)
	}
	for _, needed := range [][]string{{"http_user_agent"}, {"request", "request_uri", "uri"}, {"time_local", "time_iso8601", "msec"}} {
		if !slices.ContainsFunc(f.fields, func(f field) bool { return slices.Contains(needed, f.name) }) {
			return nil, fmt.Errorf("--format needs $%s; put it in single quotes, so that the shell leaves it alone", strings.Join(needed, " or $"))
		}
	}
	return f, nil
}

var errMisfit = errors.New("it does not fit --format")

// read allows anything after the format's end.
func (f *Format) read(p *parser, line string, e *Entry) error {
	_, err := f.cut(p, line, e)
	return err
}

func (f *Format) cut(p *parser, line string, e *Entry) (rest string, err error) {
	rest, ok := strings.CutPrefix(line, f.start)
	if !ok {
		return "", fmt.Errorf("%w, which starts with %q", errMisfit, f.start)
	}
	e.Method = http.MethodGet
	var spare fallbacks
	for i := range f.fields {
		field, value := &f.fields[i], ""
		switch {
		case field.end == "" && i < len(f.fields)-1 && strings.HasSuffix(f.fields[i+1].name, "uri"):
			// A path starts at its slash, as in $host$request_uri.
			at := max(strings.IndexByte(rest, '/'), 0)
			value, rest = rest[:at], rest[at:]
		case field.end == "" && i < len(f.fields)-1:
			// Of two variables that touch, as in $uri$is_args$args, the second gets the text of both.
			value, ok = "", true
		case field.end == "":
			value, rest, ok = rest, "", true
		case field.end[0] == '"':
			value, rest, ok = cutQuoted(rest, field.end)
		case field.end == " " && field.isList:
			value, rest, ok = cutList(rest)
		default:
			value, rest, ok = strings.Cut(rest, field.end)
		}
		if !ok {
			return "", fmt.Errorf("%w: there is no %q after $%s", errMisfit, field.end, field.name)
		}
		if value != "-" && value != "" {
			err = cmp.Or(err, p.set(field, value, e, &spare))
		}
	}
	e.Client, e.Host, e.Target = cmp.Or(e.Client, e.Peer), cmp.Or(e.Host, spare.serverName), cmp.Or(e.Target, spare.target())
	if err == nil && (e.Target == "" || e.Logged.IsZero()) {
		err = errors.New("it has no request, or no time")
	}
	return rest, err
}

// fallbacks are the variables that tell of a request after nginx has rewritten it. They count where a line has no better.
type fallbacks struct{ serverName, uri, args string }

func (f *fallbacks) target() string {
	if f.uri == "" || f.args == "" {
		return f.uri + f.args
	}
	return f.uri + "?" + f.args
}

func (p *parser) set(f *field, value string, e *Entry, spare *fallbacks) (err error) {
	switch f.name {
	case "remote_addr":
		e.Peer = firstOf(value)
	case "host", "http_host":
		e.Host = cmp.Or(e.Host, value)
	case "server_name":
		spare.serverName = value
	case "time_local", "time_iso8601", "msec":
		e.Logged, err = p.parseTime(value)
	case "request":
		var ok bool
		if e.Method, e.Target, ok = strings.Cut(value, " "); !ok {
			return fmt.Errorf("the request %.40q is not HTTP", value)
		}
		if at := strings.LastIndex(e.Target, " HTTP/"); at >= 0 {
			e.Target = e.Target[:at]
		}
	case "request_method":
		e.Method = value
	case "request_uri":
		e.Target = value
	case "uri":
		spare.uri = value
	case "args", "query_string":
		spare.args = value
	case "scheme":
		e.Secure = value == "https"
	case "body_bytes_sent", "bytes_sent":
		e.Bytes, err = strconv.ParseUint(value, 10, 64)
	case "request_time":
		e.Duration, err = time.ParseDuration(value + "s")
	default:
		if f.header != "" {
			e.addHeader(f.header, value)
		}
	}
	return err
}

// cutList reads a field up to a space. nginx writes several addresses or upstreams in one variable, as "a, b" or "a : b".
func cutList(s string) (value, rest string, ok bool) {
	value, rest, ok = strings.Cut(s, " ")
	for ok && (strings.HasSuffix(value, ",") || strings.HasSuffix(value, " :") || strings.HasPrefix(rest, ": ")) {
		_, rest, ok = strings.Cut(rest, " ")
		value = s[:max(len(s)-len(rest)-1, 0)]
	}
	return value, rest, ok
}

// cutQuoted reads a field up to an end that starts with a quote. It undoes Apache's escapes (\") and nginx's (\x22).
func cutQuoted(s, end string) (value, rest string, ok bool) {
	at := strings.IndexByte(s, '"')
	if at < 0 {
		return "", "", false
	}
	value, s = s[:at], s[at:]
	if strings.Contains(value, `\`) {
		var out []byte
		for s = value + s; s != "" && s[0] != '"'; {
			c, multibyte, tail, err := strconv.UnquoteChar(s, '"')
			if err != nil || multibyte {
				c, tail = rune(s[0]), s[1:]
			}
			out, s = append(out, byte(c)), tail
		}
		value = string(out)
	}
	rest, ok = strings.CutPrefix(s, end)
	return value, rest, ok
}
