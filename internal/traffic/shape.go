package traffic

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/caddyrobots/caddy-robots/robots"
)

const (
	// longestPath has room for a headline in a script that takes nine bytes a letter.
	longestPath      = 1500
	longestWord      = 24
	mostSegments     = 4
	mostQueryNames   = 6
	longestQueryName = 32
)

// appendPath appends a target's path and the names in its query, such as /shop?page=&sort=.
func appendPath(out []byte, t robots.Target) []byte {
	path := t.Path()
	if len(path) > longestPath {
		// It ends before a whole letter, and with a mark that tells it from others that start alike.
		end := longestPath
		for end > 2 && (path[end-1] == '%' || path[end-2] == '%' || path[end] == '%' && strings.IndexByte("89AB", path[min(end+1, len(path)-1)]) >= 0) {
			end--
		}
		path = fmt.Sprintf("%s… (%04x)", path[:end], crc32.ChecksumIEEE([]byte(path))&0xffff)
	}
	return appendQueryNames(append(out, path...), t, "=&")
}

// appendShape appends the robots.txt pattern for a target and those that are like it.
// It keeps the plain words of the path that name a part of a site, and the names in the query:
//
//	/w/index.php?title=A&action=history  /w/index.php?title=*&action=
//	/team/app/commit/4f2a9c              /team/app/commit/*
//	/blog/2026/a-post                    /blog/*
func appendShape(out []byte, t robots.Target) []byte {
	rest, depth, afterWildcard := t.Path()[1:], 0, false
	for more := true; more; depth++ {
		var segment string
		segment, rest, more = strings.Cut(rest, "/")
		// The last of several segments names one page among many, unless it is a script or follows an ID.
		isName := !more && depth > 0 && !afterWildcard && !strings.Contains(segment, ".")
		switch {
		case segment == "" && !afterWildcard, depth < mostSegments && !isName && isPlainWord(segment):
			out, afterWildcard = append(append(out, '/'), segment...), false
		case !afterWildcard:
			out, afterWildcard = append(out, "/*"...), true
		}
		if depth >= mostSegments {
			break
		}
	}
	return appendQueryNames(out, t, "=*&")
}

func isPlainWord(segment string) bool {
	word, extension, hasExtension := strings.Cut(segment, ".")
	if word == "" || len(word) > longestWord || hasExtension && !isScript(extension) || strings.Count(word, "-") > 1 {
		return false
	}
	for i := range len(word) {
		if c := word[i]; (c < 'a' || c > 'z') && c != '-' && c != '_' {
			return false
		}
	}
	return true
}

func isScript(extension string) bool {
	return extension == "php" || extension == "cgi" || extension == "aspx" || extension == "jsp" || extension == "git"
}

// appendQueryNames leaves out a parameter that may be all value: one without "=", or with only the padding of base64.
func appendQueryNames(out []byte, t robots.Target, separator string) []byte {
	query, hasQuery := t.Query()
	if !hasQuery {
		return out
	}
	out = append(out, '?')
	names := 0
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, hasValue := strings.Cut(parameter, "=")
		if !hasValue || strings.Trim(value, "=") == "" && !isPlainWord(name) || len(name) > longestQueryName || names == mostQueryNames {
			break
		}
		out, names = append(append(out, name...), separator...), names+1
	}
	if names > 0 {
		out = out[:len(out)-len(separator)+1]
	}
	return out
}
