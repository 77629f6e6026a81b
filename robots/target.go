package robots

import (
	"net/url"
	"path"
	"strings"
)

// Target is the path and query of a request, in the two spellings that a
// server has to judge.
type Target struct {
	sent    string // as RFC 9309 compares it
	pathEnd int    // in the clean spelling
	odd     *oddSpelling
}

// oddSpelling is that of a target which was not sent clean.
type oddSpelling struct {
	clean  string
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
	marks := marksOf(raw)
	if marks&(unusual|percent|question|afterSlash) == 0 && strings.HasPrefix(raw, "/") {
		return Target{sent: raw, pathEnd: len(raw)}
	}
	sent := normalizeMarked(raw, marks)
	encoded, query, hasQuery := strings.Cut(sent, "?")
	if marks = marksOf(encoded); marks&afterSlash != 0 || marks&percent != 0 && escapedIn(encoded)&reserved != 0 || hasQuery && query == "" {
		return cleanTarget(sent)
	}
	return Target{sent: sent, pathEnd: len(encoded)}
}

// cleanTarget works out the clean spelling of a normal target.
func cleanTarget(sent string) Target {
	encoded, query, hasQuery := strings.Cut(sent, "?")
	decoded, _ := url.PathUnescape(encoded) // every escape in a normal target is valid
	cleaned := path.Clean(decoded)
	if strings.HasSuffix(decoded, "/") && cleaned != "/" {
		cleaned += "/"
	}
	clean := normalize(reescape.Replace(cleaned))
	t := Target{sent: sent, pathEnd: len(clean)}
	if query != "" {
		clean += "?" + query
	}
	if clean == sent {
		return t
	}
	t.odd = &oddSpelling{clean: clean}
	for i, has := range [...]bool{
		strings.Contains(decoded+"/", "/../") || strings.Contains(decoded+"/", "/./"),
		strings.Contains(decoded, "//"),
		normalize(reescape.Replace(decoded)) != encoded,
		hasQuery && query == "",
	} {
		if has {
			t.odd.quirks |= 1 << i
		}
	}
	return t
}

// reescape keeps a decoded path from being decoded twice or read as a query.
var reescape = strings.NewReplacer("%", "%25", "?", "%3F")

// clean returns the target as a file server finds it: decoded, without dot segments or doubled slashes.
func (t Target) clean() string {
	if t.odd != nil {
		return t.odd.clean
	}
	return t.sent
}

func (t Target) quirks() quirks {
	if t.odd != nil {
		return t.odd.quirks
	}
	return 0
}

// Path returns the cleaned path, without the query.
func (t Target) Path() string { return t.clean()[:t.pathEnd] }

// Query returns what follows the "?" as it was sent, and whether there is one.
func (t Target) Query() (query string, ok bool) {
	_, query, ok = strings.Cut(t.sent, "?")
	return query, ok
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
