package bots

import "strings"

// Most User-Agents are made of a few phrases. To compare one is much faster than
// to read its words, and has the same effect. They stand in code and not in a
// table, because the processor can then run ahead on a guess of their lengths.

// skipOpening passes over "Mozilla/5.0" and what is common after it.
func (l *lexer) skipOpening() {
	rest, ok := strings.CutPrefix(l.ua, "Mozilla/5.0 ")
	if !ok {
		return
	}
	l.seen = plain
	if l.at = len(l.ua) - len(l.skipComment(rest)); l.depth == 0 {
		l.at = l.skipProducts(l.at)
	}
}

// skipComment returns what is left after a common first comment, or after its start.
// The second byte tells them apart.
func (l *lexer) skipComment(s string) string {
	if len(s) < 2 {
		return s
	}
	switch s[1] {
	case 'W':
		return strings.TrimPrefix(s, "(Windows NT 10.0; Win64; x64) ")
	case 'M':
		return strings.TrimPrefix(s, "(Macintosh; Intel Mac OS X 10_15_7) ")
	case 'X':
		return strings.TrimPrefix(s, "(X11; Linux x86_64) ")
	case 'L':
		model, ok := strings.CutPrefix(s, "(Linux; Android ")
		if !ok {
			break
		}
		l.seen |= android
		if rest, ok := strings.CutPrefix(model[modelEnd(model):], ") "); ok {
			return rest
		}
		l.depth, l.modelDepth = 1, 1
		return model
	case 'i':
		if version, ok := strings.CutPrefix(s, "(iPhone; CPU iPhone OS "); ok {
			if rest, ok := strings.CutPrefix(version[numberEnd(version, 0):], " like Mac OS X) "); ok {
				l.seen |= ios
				return rest
			}
		}
	case 'p':
		if rest, ok := strings.CutPrefix(s, "AppleWebKit/537.36 (KHTML, like Gecko; compatible; "); ok {
			l.seen, l.depth, l.geckoDepth, l.previous = l.seen|engine, 1, 1, compatible
			return rest
		}
	case 'c':
		if rest, ok := strings.CutPrefix(s, "(compatible; "); ok {
			l.depth, l.previous = 1, compatible
			return rest
		}
	}
	return s
}

// modelEnd returns the first offset at which the lexer might find more than a phone's model.
func modelEnd(s string) int {
	for i := range len(s) {
		if c := s[i]; mayEndModel[c] && (c != '/' || hasVersion(s, i)) && (!isLetter(c) || i == 0 || !isLetter(s[i-1])) {
			return i
		}
	}
	return len(s)
}

var mayEndModel = [256]bool{'(': true, ')': true, '[': true, ']': true, '/': true, 'c': true, 'h': true, 'w': true}

// skipProducts passes over the engines and browsers that follow each other from an offset on.
func (l *lexer) skipProducts(at int) int {
	for ua := l.ua; at < len(ua); {
		n, seen := productAt(ua[at:])
		if n == 0 {
			break
		}
		if ua[at+n-1] != ')' {
			if !hasVersion(ua, at+n) {
				break
			}
			n = runEnd(ua, at+n+2) - at
		}
		if at += n; at < len(ua) && ua[at] == ' ' {
			at++
		}
		l.seen |= seen
	}
	return at
}

// productAt returns the length of the phrase that s starts with, or 0. Unless
// that ends in a bracket, it counts only before a version.
func productAt(s string) (int, traits) {
	length := func(phrase string) int {
		if strings.HasPrefix(s, phrase) {
			return len(phrase)
		}
		return 0
	}
	switch s[0] {
	case 'A':
		if n := length("AppleWebKit/537.36 (KHTML, like Gecko)"); n > 0 {
			return n, engine
		}
		return length("AppleWebKit/605.1.15 (KHTML, like Gecko)"), engine
	case 'C':
		return length("Chrome") + length("CriOS"), engine
	case 'E':
		return length("Edg"), engine
	case 'F':
		return length("Firefox"), engine
	case 'G':
		return length("Gecko"), engine
	case 'M':
		if n := length("Mobile Safari"); n > 0 {
			return n, device | safari | engine
		}
		return length("Mobile"), device
	case 'S':
		return length("Safari"), safari | engine
	case 'V':
		return length("Version"), plain
	}
	return 0, 0
}
