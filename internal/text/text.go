// Package text turns saved files into text, and any text into something that
// is safe to print.
package text

import (
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode drops a byte-order mark, and converts UTF-16 that has one to UTF-8.
func Decode(data []byte) string {
	// These decoders replace what is invalid, and never fail.
	decoded, _, _ := transform.Bytes(encoding.BOMOverride(transform.Nop), data)
	return string(decoded)
}

// NewReader is [Decode] for a stream.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, encoding.BOMOverride(transform.Nop))
}

// Lines yields the numbered lines of a list, without # comments, outer white
// space and those that are then empty. CR, LF and CRLF each end a line.
func Lines(list string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(lineEnds.Replace(list)) {
			number++
			line, _, _ = strings.Cut(line, "#")
			if line = strings.TrimSpace(line); line != "" && !yield(number, line) {
				return
			}
		}
	}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Rows yields the fields of each line of an embedded table, in which "|"
// separates fields and a line that starts with "#" is a comment.
func Rows(table string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(table) {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			fields := strings.Split(line, "|")
			for i := range fields {
				fields[i] = strings.TrimSpace(fields[i])
			}
			if !yield(fields) {
				return
			}
		}
	}
}

// Printable escapes, in Go syntax, what could drive a terminal or reorder a
// line: control characters, bidirectional overrides and invalid UTF-8.
func Printable(s string) string {
	return escape(s, func(char string) string {
		quoted := strconv.QuoteToASCII(char)
		return quoted[1 : len(quoted)-1]
	})
}

// PrintableJSON escapes, in JSON's syntax, those of them that encoding/json leaves.
func PrintableJSON(encoded []byte) string {
	return escape(string(encoded), func(char string) string {
		if char == "\n" {
			return char
		}
		return fmt.Sprintf(`\u%04x`, []rune(char)[0])
	})
}

func escape(s string, escaped func(char string) string) string {
	var out strings.Builder
	done := 0
	for at, r := range s {
		if ' ' <= r && r <= '~' {
			continue
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		if r == utf8.RuneError && size == 1 || unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(s[done:at] + escaped(s[at:at+size]))
			done = at + size
		}
	}
	if done == 0 {
		return s
	}
	return out.String() + s[done:]
}

// Clip returns a copy of at most n bytes of s, which keeps nothing else of s alive.
func Clip(s string, n int) string {
	if len(s) <= n {
		return strings.Clone(s)
	}
	return strings.ToValidUTF8(s[:n], "") + "…"
}
