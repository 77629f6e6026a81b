package bots

import "strings"

// lexer yields the words of a User-Agent that may be names. It passes over the
// rest, and notes what it saw there: the words of browsers, versions, URLs,
// e-mail addresses, phone models, and the X of "like X".
type lexer struct {
	words   *wordTable
	phrases *phraseTable
	ua      string
	at      int
	seen    traits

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

var isNameByte = func() (t [256]bool) {
	for c := range t {
		t[c] = isLetter(byte(c)) || isDigit(byte(c)) || c >= 0x80 || strings.IndexByte("-_.!", byte(c)) >= 0
	}
	return t
}()

// wordEnd returns the end of the word at an offset, less any full stop after it.
func wordEnd(s string, start int) int {
	end := runEnd(s, start)
	for end > start && s[end-1] == '.' {
		end--
	}
	return end
}

func runEnd(s string, at int) int {
	for at < len(s) && isNameByte[s[at]] {
		at++
	}
	return at
}

func (l *lexer) next() (word, bool) {
	ua := l.ua
	for at := l.at; at < len(ua); {
		c := ua[at]
		switch {
		case c == ' ':
			at++
		case c == '/' && hasVersion(ua, at):
			at = runEnd(ua, at+2)
		case !isNameByte[c] || c == '.' || c == '-':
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
			if phrases := l.phrases[c]; phrases != nil {
				if n := l.skipPhrase(ua[at:], phrases); n > 0 {
					at += n
					continue
				}
			}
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
		if name := withoutVersion(text); name != text {
			e = l.words.find(name)
		}
	}
	if e != nil {
		var n int
		if w.bot, n = e.botAt(ua[start:]); w.bot != nil {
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
	if w.declared = previous&compatible != 0; w.declared {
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

// phraseTable holds, by first byte, runs of text that most browsers send. To
// compare one is much faster than to read its words, and has the same effect.
type phraseTable [256][]phrase

type phrase struct {
	text   string
	traits traits
	opens  bool // it leaves a bracket open, in which a model follows
}

var commonPhrases = func() (t phraseTable) {
	for _, p := range []phrase{
		{"Mozilla/5.0 (Windows NT 10.0; Win64; x64) ", plain, false},
		{"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) ", plain, false},
		{"Mozilla/5.0 (X11; Linux x86_64) ", plain, false},
		{"Mozilla/5.0 (Linux; Android ", plain | android, true},
		{"Mozilla/5.0 (Linux; U; Android ", plain | android, true},
		{"Mozilla/5.0 ", plain, false},
		{"Mobile Safari", device | safari | engine, false},
		{"Mobile", device, false},
		{"AppleWebKit/537.36 (KHTML, like Gecko) ", engine, false},
		{"AppleWebKit/605.1.15 (KHTML, like Gecko) ", engine, false},
		{"Chrome", engine, false},
		{"CriOS", engine, false},
		{"Firefox", engine, false},
		{"Gecko", engine, false},
		{"Edg", engine, false},
		{"Safari", safari | engine, false},
		{"Version", plain, false},
		{"iPhone; CPU iPhone OS ", ios | plain, false},
		{"Windows NT ", plain, false},
		{"like Mac OS X", plain, false},
	} {
		t[p.text[0]] = append(t[p.text[0]], p)
	}
	return t
}()

// skipPhrase returns the length of the phrase that rest starts with, or 0.
func (l *lexer) skipPhrase(rest string, phrases []phrase) int {
	if l.previous&like != 0 || l.modelDepth != 0 {
		return 0
	}
	for i := range phrases {
		p := &phrases[i]
		n := len(p.text)
		// Phrases differ at their ends, so one byte there rules most of them out.
		if len(rest) <= n || rest[n-2] != p.text[n-2] || rest[:n] != p.text || p.text[n-1] != ' ' && rest[n] != '/' && rest[n] != ')' {
			continue
		}
		l.seen, l.previous = l.seen|p.traits, 0
		if p.opens {
			l.depth++
			l.modelDepth = l.depth
		}
		return n
	}
	return 0
}
