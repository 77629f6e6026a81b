package bots

import "strings"

// lexer yields the words of a User-Agent that may be names. It passes over the
// rest, and notes what it saw there: the words of browsers, versions, URLs,
// e-mail addresses, phone models, and the X of "like X".
type lexer struct {
	words dictionary
	ua    string
	at    int
	seen  traits

	depth      int    // of brackets
	modelDepth int    // the depth at which a phone's model stands, or 0
	geckoDepth int    // the depth of "(KHTML, like Gecko; ...)", or 0
	previous   traits // of the last word
}

// word is a word that no browser is known to send.
type word struct {
	start, end int
	bot        *Bot // the bot whose name it is, if any
	inComment  bool
	declared   bool // it follows "compatible"
}

var nameBytes = func() (table [256]bool) {
	for c := range table {
		table[c] = c >= 0x80 || isLetter(byte(c)) || isDigit(byte(c)) || strings.IndexByte("-_.!", byte(c)) >= 0
	}
	return table
}()

func isNameByte(c byte) bool { return nameBytes[c] }

// wordEnd returns the end of the word at an offset, less any full stop after it.
func wordEnd(s string, start int) int {
	end := runEnd(s, start)
	for end > start && s[end-1] == '.' {
		end--
	}
	return end
}

// runEnd returns the end of the name bytes at an offset.
func runEnd(s string, at int) int {
	for at < len(s) && isNameByte(s[at]) {
		at++
	}
	return at
}

func (l *lexer) next() (word, bool) {
	ua := l.ua
	for at := l.at; at < len(ua); {
		c := ua[at]
		switch {
		case c == ' ', c == ';':
			at++
		case c == '/' && hasVersion(ua, at):
			at = runEnd(ua, at+2)
		case !isNameByte(c) || c == '.' || c == '-':
			l.bracket(c)
			at++
		case l.modelDepth != 0 && c != 'c' && c != 'h' && c != 'w':
			// Beside a phone's model, only "compatible", "wv", a URL and a product with a version count.
			if end := runEnd(ua, at); !hasVersion(ua, end) {
				at = end
				continue
			}
			fallthrough
		default:
			if isDigit(c) {
				if end := numberEnd(ua, at); end == len(ua) || ua[end] == ' ' || ua[end] == ';' || ua[end] == ')' {
					at, l.previous = end, 0
					continue
				}
			}
			if w, ok := l.word(at); ok {
				return w, true
			}
			at = l.at
		}
	}
	return word{}, false
}

// numberEnd passes over a bare version, such as 10_15_7.
func numberEnd(s string, at int) int {
	for at < len(s) && (isDigit(s[at]) || s[at] == '.' || s[at] == '_') {
		at++
	}
	return at
}

func hasVersion(ua string, end int) bool {
	return end+1 < len(ua) && ua[end] == '/' && isDigit(ua[end+1])
}

func (l *lexer) bracket(c byte) {
	switch c {
	case '(', '[':
		l.depth++
	case ')', ']':
		l.depth = max(l.depth-1, 0)
		if l.depth < l.modelDepth {
			l.modelDepth = 0
		}
		if l.depth < l.geckoDepth {
			l.geckoDepth = 0
		}
		l.previous = 0
	}
}

// word reads the word at an offset, and reports whether it may be a name.
func (l *lexer) word(start int) (word, bool) {
	ua, previous := l.ua, l.previous
	w := word{start: start, end: wordEnd(ua, start), inComment: l.depth > l.geckoDepth}
	l.at, l.previous = w.end, 0
	text := ua[start:w.end]
	if len(text) > 3 && text[3] == '.' || w.end < len(ua) && (ua[w.end] == ':' || ua[w.end] == '@') {
		if l.skipContact(text) {
			return w, false
		}
	}
	e := l.words.find(text)
	if e == nil {
		if name := withoutVersion(text); len(name) < len(text) {
			e = l.words.find(name)
		}
	}
	if e != nil {
		var n int
		w.bot, n = e.botAt(ua[start:])
		if w.bot != nil {
			w.end = max(w.end, start+n)
			l.at = w.end
		} else if e.traits != 0 {
			l.note(e.traits, previous)
			return w, false
		}
	}
	if previous&like != 0 || l.modelDepth != 0 && !hasVersion(ua, w.end) {
		return w, false
	}
	w.declared = previous&compatible != 0
	if w.declared {
		l.seen |= declared
	}
	if isDomain(text) {
		l.seen |= saysProgram
		if rest := ua[w.end:]; len(rest) > 1 && rest[0] == '/' && isLetter(rest[1]) {
			l.skipURL(w.end)
		}
	}
	return w, true
}

// note takes in a word that browsers send.
func (l *lexer) note(t, previous traits) {
	l.seen |= t
	switch {
	case l.depth == 0:
		l.previous = t &^ compatible
		return
	case t&android != 0:
		l.modelDepth = l.depth
	case t&compatible != 0:
		l.modelDepth = 0
	case t&engine != 0 && previous&like != 0:
		l.geckoDepth = l.depth
	}
	l.previous = t
}

// withoutVersion cuts Nutch-1.4 and Foo_v2 to their names.
func withoutVersion(text string) string {
	for i := 1; i+1 < len(text); i++ {
		if c := text[i]; c == '-' || c == '_' {
			if rest := strings.TrimPrefix(text[i+1:], "v"); rest != "" && isDigit(rest[0]) {
				return text[:i]
			}
		}
	}
	return text
}

// skipContact passes over a URL or e-mail address that starts with the word just read.
func (l *lexer) skipContact(text string) bool {
	switch rest := l.ua[l.at:]; {
	case strings.HasPrefix(rest, "://"):
		l.skipURL(l.at + len("://"))
	case hasPrefixFold(text, "www."):
		l.skipURL(l.at)
	case strings.HasPrefix(rest, "@"):
		end := wordEnd(l.ua, l.at+1)
		host := l.ua[l.at+1 : end]
		l.at = end
		if dot := strings.LastIndexByte(host, '.'); dot < 0 || !isLetter(host[dot+1]) {
			return true // "Ecosia android@101.0"
		}
	default:
		return false
	}
	l.seen |= contact
	return true
}

// skipURL passes over the rest of a URL, from somewhere in its host.
func (l *lexer) skipURL(at int) {
	end := at
	for end < len(l.ua) && !endsURL[l.ua[end]] {
		end++
	}
	if _, path, ok := strings.Cut(l.ua[at:end], "/"); ok && partsOf(path)&(hints&^saysProgram) == saysCrawler {
		l.seen |= crawlerURL
	}
	l.at = end
}

var endsURL = [256]bool{' ': true, '\t': true, ';': true, ',': true, '(': true, ')': true, ']': true, '>': true}
