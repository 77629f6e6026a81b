package robots

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/caddyrobots/caddy-robots/internal/spell"
)

// MaxProblems is the most problems that [Lint] reports for one file.
const MaxProblems = 1000

// Problem is a finding of [Lint]. Text from the file is quoted in Go syntax.
type Problem struct {
	// Line is 0 for a problem of the whole file.
	Line    int    `json:"line"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// Advice marks a finding that may well be what the author wants.
	Advice bool `json:"advice"`
}

// Lint returns the mistakes in a file's lines and structure, in order of line.
func Lint(f *File) []Problem {
	var found []Problem
	if len(f.text) > GoogleReads {
		found = append(found, Problem{
			Line:    strings.Count(f.text[:GoogleReads], "\n") + 1,
			Message: fmt.Sprintf("the file has %d KiB, and Google reads only the first 500 KiB, which end here", len(f.text)>>10),
			Fix:     "combine rules with wildcards, or disallow whole folders",
		})
	}
	o := parseOutline(f.text)
	for i := range o.blocks {
		if p, ok := lintJoin(&o.blocks[i], o.rulesOf(&o.blocks[i])); ok && len(found) < MaxProblems {
			found = append(found, p)
		}
	}
	inGroup := false
	for l := range lines(f.text) {
		if len(found) >= MaxProblems {
			break
		}
		inGroup = inGroup || l.kind == userAgent
		if p, ok := lintLine(l, inGroup); ok {
			p.Line = l.number
			found = append(found, p)
		}
	}
	slices.SortStableFunc(found, func(a, b Problem) int { return a.Line - b.Line })
	return found
}

// lintJoin reports a block whose rules reach names that they were not meant for.
func lintJoin(b *block, rules []Rule) (Problem, bool) {
	if len(b.sections) == 1 || !slices.ContainsFunc(rules, func(r Rule) bool { return !r.Allow && r.Pattern != "" }) {
		return Problem{}, false
	}
	first, last := b.sections[0], b.last().names[0]
	return Problem{
		Line: first.names[0].line,
		Message: fmt.Sprintf("the group for %.60q has no Allow or Disallow, so it is joined to the group for %.60q on line %d and gets its rules",
			first.names[0].value, last.value, last.line),
		Fix: fmt.Sprintf(`add an empty "Disallow:" after line %d`, first.fields[len(first.fields)-1].line),
	}, true
}

var secondDirective = regexp.MustCompile(`(?i)(?:\s|\\n|<br ?/?>)(?:user-agent|allow|sitemap|crawl-delay)\s*:|(?:disallow|user-agent)\s*:`)

func problem(fix, format string, args ...any) (Problem, bool) {
	return Problem{Message: fmt.Sprintf(format, args...), Fix: fix}, true
}

func advice(fix, format string, args ...any) (Problem, bool) {
	return Problem{Message: fmt.Sprintf(format, args...), Fix: fix, Advice: true}, true
}

// lintLine returns the first thing that is wrong with a line.
func lintLine(l line, inGroup bool) (Problem, bool) {
	if l.kind == blank {
		return Problem{}, false
	}
	if p, ok := lintCharacters(l); ok {
		return p, true
	}
	if p, ok := lintKey(l); ok || l.kind == unknown {
		return p, ok
	}
	switch {
	case len(l.text) > maxLine:
		return problem("shorten it", "Google cuts this line after %d bytes", maxLine)
	case strings.Contains(l.value, ":") && secondDirective.MatchString(l.value):
		return problem("put each directive on a line of its own", "several directives stand on one line, and only the first is read")
	case !inGroup && (l.kind.isRule() && l.value != "" || l.kind == crawlDelay || l.kind == noindex):
		return problem(`put "User-agent: *" above it`, "%.40q stands outside a group, before any User-agent line, and is ignored", l.key)
	}
	return lintValue(l)
}

func lintCharacters(l line) (Problem, bool) {
	content := l.content()
	if !utf8.ValidString(content) {
		return problem("save the file as UTF-8", "the line is not valid UTF-8, so it does not match the URLs that it names")
	}
	for _, r := range content {
		switch {
		case ' ' <= r && r < 0x7f, r == '\t':
		case strings.ContainsRune("“”‘’„«»", r) && (r != '’' || !strings.HasPrefix(l.value, "/")):
			return problem("remove the quotes", "curly quotes (%c) are read as part of the line", r)
		case strings.ContainsRune("‐‑–—−：", r) && l.kind == unknown, r == '：' && l.noColon:
			return problem("retype it with a plain - or :", "the typographic character %c (%U) keeps crawlers from reading this line", r, r)
		case r == '\u200c', r == '\u200d': // Persian and Indic words hold these joiners
		case unicode.IsSpace(r), unicode.In(r, unicode.Cf, unicode.Cc):
			return problem("delete it, or retype the line", "the invisible character %U is read as part of the line", r)
		}
	}
	return Problem{}, false
}

// commonKeys are those whose typos are looked for. Host and License are too
// close to ordinary words.
var commonKeys = []string{"Disallow", "Allow", "User-agent", "Sitemap", "Crawl-delay", "Noindex", "Content-Signal"}

func lintKey(l line) (Problem, bool) {
	if l.kind == unknown {
		word := l.key
		if word == "" {
			word = strings.TrimSuffix(l.content(), ":")
		}
		first, _, _ := strings.Cut(strings.Trim(word, `"'`), " ")
		for _, candidate := range []string{word, first} {
			if meant := spell.Nearest(candidate, commonKeys); meant != "" {
				return problem(fmt.Sprintf("write %q and one value", meant+":"), "crawlers ignore this line: %.60q is not a directive", l.content())
			}
		}
		if l.key == "" || l.noColon || strings.ContainsAny(l.key, " /<") || l.key == "http" || l.key == "https" {
			return advice("start it with # if it is a comment", "crawlers ignore this line: %.60q", l.content())
		}
		return Problem{}, false
	}
	if l.kind == groupField || l.kind == fileField || l.kind == license {
		return Problem{}, false
	}
	proper := keys[slices.IndexFunc(keys, func(k keyKind) bool { return k.kind == l.kind })].spelling
	switch {
	case !strings.EqualFold(l.key, proper):
		return problem(fmt.Sprintf("write %q", proper+":"), "%.40q is a typo that Google forgives and other crawlers may not", l.key)
	case l.noColon:
		return problem(fmt.Sprintf("write %q", proper+":"), "the colon is missing, which Google forgives and other crawlers may not")
	}
	return Problem{}, false
}

func lintValue(l line) (Problem, bool) {
	switch l.kind {
	case userAgent:
		if whole, _ := namesOf(l.value); whole == "" || strings.ContainsAny(whole[:1], `"'`) || whole[0] == '*' && whole != "*" {
			return problem("write a crawler's name, or * alone", "%.60q names no crawler", l.value)
		}
		if strings.Contains(l.value, ",") && !strings.Contains(l.value, "(") {
			return problem("give each name a User-agent line of its own", "only the first name in %.60q is read", l.value)
		}
	case allow, disallow, noindex:
		return lintPattern(l)
	case sitemap:
		if u, err := url.Parse(l.value); err != nil || u.Scheme == "" || u.Host == "" {
			return problem("write the full URL, starting with https://", "the Sitemap %.80q is relative, and crawlers need an absolute URL", l.value)
		}
	case crawlDelay:
		if _, ok := parseDelay(l.value); !ok {
			return problem("write a number of seconds up to 86400, such as 10 or 0.5", "the Crawl-delay %.40q makes no sense and is ignored", l.value)
		}
	default:
	}
	return Problem{}, false
}

var (
	startsWithHost   = regexp.MustCompile(`^(?i)(?:[a-z0-9-]+\.)+[a-z]{2,}(?::\d+)?/`)
	startsWithScript = regexp.MustCompile(`^(?i)[^/]*\.(?:php|cgi|aspx?|jsp|html?|git)/`)
)

func lintPattern(l line) (Problem, bool) {
	switch v := l.value; {
	case v == "":
	case strings.HasPrefix(v, "http://"), strings.HasPrefix(v, "https://"):
		return problem(fmt.Sprintf("write only the path, %.80q", RequestTarget(v)), "%.80q is a full URL, which matches nothing", v)
	case v[0] == '"', v[0] == '\'':
		return problem("remove the quotes", "%.80q starts with a quote, and matches nothing", v)
	case startsWithHost.MatchString(v) && !startsWithScript.MatchString(v):
		return problem(fmt.Sprintf("write only the path, %.80q", v[strings.IndexByte(v, '/'):]), "%.80q starts with a host's name, and matches nothing", v)
	case v[0] != '/' && v[0] != '*':
		return problem("start it with / or *", "%.80q matches nothing, since every path starts with /", v)
	case strings.Contains(v, " /"), strings.Contains(v, "\t/"), strings.Contains(v, ",/"):
		return problem("give each path a line of its own", "%.80q is read as one path", v)
	}
	return Problem{}, false
}
