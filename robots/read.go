package robots

import (
	"bytes"
	"errors"
	"io"
	"strings"

	plain "github.com/caddyrobots/caddy-robots/internal/text"
)

// MaxSize is the size in bytes of the largest file that [Read] accepts.
const MaxSize = 8 << 20

// maxWildcards bounds the memory of a file, since a wildcard takes a hundred times its byte.
const maxWildcards = 1_000_000

const bom = "\xef\xbb\xbf"

// ErrTooLarge is the error of [Read] for a file past its limits.
var ErrTooLarge = errors.New("the robots.txt is past the limit of 8 MiB, or of a million wildcards")

// Read returns the text of a robots.txt. UTF-16 with a byte-order mark becomes
// UTF-8, and anything else stays as it came.
func Read(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize || bytes.Count(data, []byte("*")) > maxWildcards {
		return "", ErrTooLarge
	}
	if bytes.HasPrefix(data, []byte(bom)) {
		return string(data), nil
	}
	return plain.Decode(data), nil
}

// ReadStrict is [Read] for a file that someone saved as their robots.txt: it
// also fails if that file is in another format, and says which.
func ReadStrict(r io.Reader) (string, error) {
	text, err := Read(r)
	switch {
	case err != nil:
		return "", err
	case strings.HasPrefix(text, `{\rtf`):
		return "", errors.New("this is RTF (rich text), not a robots.txt: save it as plain text")
	case isMarkup(text):
		return "", errors.New("this is HTML, not a robots.txt: save it as plain text")
	case strings.Contains(text, "\x00"):
		return "", errors.New("this holds NUL bytes, as UTF-16 without a byte-order mark and word processor files do: save it as plain text in UTF-8")
	}
	return text, nil
}

func isMarkup(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(skipBOM(text)), "<")
}

// IsRobotsTxt reports whether a site's answer is a robots.txt and not a
// fallback page: it has a robots.txt line, or nothing but comments. Markup
// needs a whole group, since a script may hold a line such as "userAgent: ua".
func IsRobotsTxt(text string) bool {
	markup, onlyComments, inGroup := isMarkup(text), true, false
	for l := range lines(text) {
		hasPath := strings.HasPrefix(l.value, "/") || strings.HasPrefix(l.value, "*")
		switch {
		case l.kind == userAgent && markup:
			inGroup = true
		case l.kind.isRule() && (hasPath || l.value == "") && (inGroup || !markup):
			return true
		case l.kind > unknown && !l.kind.isRule() && !markup:
			return true
		}
		onlyComments = onlyComments && l.kind == blank
	}
	return onlyComments
}
