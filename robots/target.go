package robots

import (
	"net/url"
	"path"
	"strings"
)

// Target is the path and query of a request, in the two spellings that a
// server has to judge.
type Target struct {
	sent   string // as RFC 9309 compares it
	clean  string // as a file server finds it: decoded, without dot segments or doubled slashes
	quirks quirks // why the two differ
}

type quirks uint8

const (
	dotSegment quirks = 1 << iota
	doubledSlash
	escapedDelimiter
	emptyQuery
)

// ParseTarget takes a path with its query, as it stands in a request line.
func ParseTarget(raw string) Target {
	if isPlain(raw) {
		return Target{sent: raw, clean: raw}
	}
	sent := normalize(raw)
	encoded, query, hasQuery := strings.Cut(sent, "?")
	decoded, _ := url.PathUnescape(encoded) // every escape in a normal target is valid
	cleaned := path.Clean(decoded)
	if strings.HasSuffix(decoded, "/") && cleaned != "/" {
		cleaned += "/"
	}
	clean := normalize(reescape.Replace(cleaned))
	if query != "" {
		clean += "?" + query
	}
	t := Target{sent: sent, clean: clean}
	if clean == sent {
		return t
	}
	for i, has := range [...]bool{
		strings.Contains(decoded+"/", "/../") || strings.Contains(decoded+"/", "/./"),
		strings.Contains(decoded, "//"),
		normalize(reescape.Replace(decoded)) != encoded,
		hasQuery && query == "",
	} {
		if has {
			t.quirks |= 1 << i
		}
	}
	return t
}

// reescape keeps a decoded path from being decoded twice or read as a query.
var reescape = strings.NewReplacer("%", "%25", "?", "%3F")

// Path returns the cleaned path, without the query.
func (t Target) Path() string {
	if at := strings.IndexByte(t.clean, '?'); at >= 0 {
		return t.clean[:at]
	}
	return t.clean
}

// String returns the target as it was sent, in printable ASCII.
func (t Target) String() string { return t.sent }

// RequestTarget returns the path and query that a client sends for a URL. A
// path is returned as it is, less its fragment.
func RequestTarget(rawURL string) string {
	target, _, _ := strings.Cut(rawURL, "#")
	if scheme, rest, ok := strings.Cut(target, "://"); ok && !strings.ContainsAny(scheme, "/?") {
		target = rest[strings.IndexAny(rest+"/", "/?"):]
	}
	if !strings.HasPrefix(target, "/") {
		return "/" + target
	}
	return target
}

// The classes of a byte in a URL. Any other byte is always percent-encoded.
const (
	literal    = 1 << iota // stands for itself
	unreserved             // is the same when percent-encoded
)

var classes = func() (table [256]uint8) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~" {
		table[c] = literal | unreserved
	}
	// The reserved bytes, less those that mean something in a pattern: * $ #
	for _, c := range ":/?[]@!&'()+,;=" {
		table[c] = literal
	}
	return table
}()

// isPlain reports whether raw is certain to be both normal and clean.
func isPlain(raw string) bool {
	if raw == "" || raw[0] != '/' || raw[len(raw)-1] == '?' {
		return false
	}
	return isLiteral(raw) && !strings.Contains(raw, "//") && !strings.Contains(raw, "/.")
}

func isLiteral(s string) bool {
	all := uint8(literal)
	for ; len(s) >= 8; s = s[8:] {
		all &= classes[s[0]] & classes[s[1]] & classes[s[2]] & classes[s[3]] & classes[s[4]] & classes[s[5]] & classes[s[6]] & classes[s[7]]
	}
	for i := range len(s) {
		all &= classes[s[i]]
	}
	return all != 0
}

// normalize puts a target into the form that RFC 9309, section 2.2.2, compares.
func normalize(target string) string {
	if target == "" || target[0] != '/' {
		target = "/" + target
	}
	if isLiteral(target) {
		return target
	}
	normal, _ := encode(target, false)
	return normal
}

// encode decodes escaped unreserved bytes, writes other escapes in upper case,
// and escapes every byte that cannot stand for itself. length is that of the
// result as Google counts it, which escapes no ASCII.
func encode(s string, isPattern bool) (normal string, length int) {
	const hex = "0123456789ABCDEF"
	var buf [256]byte
	out, grown := buf[:0], 0
	for i := 0; i < len(s); i++ {
		c := s[i]
		bare := classes[c]&literal != 0 || isPattern && c == '*'
		switch {
		case c == '%' && i+2 < len(s) && hexValue(s[i+1])|hexValue(s[i+2]) >= 0:
			c = byte(hexValue(s[i+1])<<4 | hexValue(s[i+2]))
			bare = classes[c]&unreserved != 0
			i += 2
		case c == '%' && isPattern && (i+2 >= len(s) || s[i+1] == '*' || s[i+2] == '*'):
			bare = true // the start of any escape, as in /*%
		case !bare && c < 0x80:
			grown += 2
		}
		if bare {
			out = append(out, c)
		} else {
			out = append(out, '%', hex[c>>4], hex[c&15])
		}
	}
	if string(out) != s {
		s = string(out)
	}
	return s, len(s) - grown
}

// hexValue is negative for a byte that is no hexadecimal digit.
func hexValue(c byte) int {
	switch {
	case '0' <= c && c <= '9':
		return int(c - '0')
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return int(c|0x20-'a') + 10
	}
	return -1
}
