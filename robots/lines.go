package robots

import (
	"iter"
	"slices"
	"strings"
)

// maxLine is where Google cuts a line. It uses what comes before.
const maxLine = 2083*8 - 1

// kind is what a line says.
type kind uint8

const (
	blank kind = iota // empty, or only a comment
	unknown
	userAgent
	allow
	disallow
	sitemap
	license
	fileField // an extension that speaks of the whole file
	crawlDelay
	noindex
	contentSignal
	groupField // any other extension that speaks of its group
)

func (k kind) isRule() bool { return k == allow || k == disallow }

// isGroupField reports whether the line belongs to a group but, not being a
// rule, does not end the group's list of names.
func (k kind) isGroupField() bool { return k >= crawlDelay }

type keyKind struct {
	spelling string
	kind     kind
}

// keys holds the known keys, then the typos that Google accepts. As for
// Google, a key need only start with one of them.
var keys = []keyKind{
	{"Disallow", disallow}, {"Allow", allow}, {"User-agent", userAgent}, {"Sitemap", sitemap},
	{"Crawl-delay", crawlDelay}, {"Noindex", noindex}, {"Content-Signal", contentSignal},
	{"Content-Usage", groupField}, {"Request-rate", groupField}, {"Visit-time", groupField},
	{"Host", fileField}, {"Clean-param", fileField}, {"License", license},

	{"useragent", userAgent}, {"user agent", userAgent}, {"site-map", sitemap}, {"dissallow", disallow},
	{"dissalow", disallow}, {"disalow", disallow}, {"diasllow", disallow}, {"disallaw", disallow},
}

// line is one line of a file.
type line struct {
	text       string // all of it, without the line end
	key, value string
	number     int
	kind       kind
	noColon    bool
}

// lines yields the lines of a file. CR, LF and CRLF each end one.
func lines(text string) iter.Seq[line] {
	return func(yield func(line) bool) {
		rest, lf := skipBOM(text), -1
		for number := 1; rest != ""; number++ {
			// lf is kept between lines, so that a file with only CRs is searched once.
			if lf < 0 {
				if lf = strings.IndexByte(rest, '\n'); lf < 0 {
					lf = len(rest)
				}
			}
			end, next := lf, lf+1
			if cr := strings.IndexByte(rest[:lf], '\r'); cr >= 0 {
				end = cr
				if cr+1 < lf {
					next = cr + 1
				}
			}
			if !yield(parseLine(rest[:end], number)) {
				return
			}
			rest, lf = rest[min(next, len(rest)):], lf-next
		}
	}
}

// skipBOM drops a UTF-8 byte-order mark, or as much of one as is there.
func skipBOM(text string) string {
	n := 0
	for n < len(bom) && n < len(text) && text[n] == bom[n] {
		n++
	}
	return text[n:]
}

func parseLine(text string, number int) line {
	l := line{text: text, number: number}
	content := l.content()
	if content == "" {
		return l
	}
	l.kind = unknown
	at := strings.IndexByte(content, ':')
	if at < 0 {
		// Exactly two words are a key and a value whose colon was forgotten.
		at = strings.IndexAny(content, " \t")
		if at < 0 || strings.ContainsAny(trim(content[at:]), " \t") {
			return l
		}
		l.noColon = true
	}
	l.key, l.value = trim(content[:at]), trim(content[at+1:])
	for _, k := range keys {
		if n := len(k.spelling); len(l.key) >= n && (l.key[:n] == k.spelling || strings.EqualFold(l.key[:n], k.spelling)) {
			l.kind = k.kind
			break
		}
	}
	return l
}

// content returns the line without its comment and outer white space.
func (l line) content() string {
	text := l.text[:min(len(l.text), maxLine)]
	if at := strings.IndexByte(text, '#'); at >= 0 {
		text = text[:at]
	}
	return trim(text)
}

// trim drops ASCII white space only, as crawlers do.
func trim(s string) string {
	for s != "" && isSpace(s[0]) {
		s = s[1:]
	}
	for s != "" && isSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// SameRules reports whether two files differ at most in comments, sitemaps and lines that mean nothing.
func SameRules(a, b string) bool {
	rules := func(text string) (all []field) {
		for l := range lines(text) {
			if l.kind > unknown && l.kind != sitemap {
				all = append(all, field{value: l.value, kind: l.kind})
			}
		}
		return all
	}
	return a == b || slices.Equal(rules(a), rules(b))
}
