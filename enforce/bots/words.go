package bots

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/text"
)

// traits is a set of things that were seen in a User-Agent. See words.txt.
type traits uint32

const (
	engine traits = 1 << iota
	safari
	handset
	android
	ios
	device
	app
	plain
	compatible
	like

	saysCrawler
	saysFeed
	saysMonitor
	saysPreview
	saysWebhook
	saysProgram
	saysBrowser
	saysAPI

	contact    // a URL or an e-mail address
	crawlerURL // a URL whose path says "bot"
	declared   // "compatible;" before a word that no browser sends

	mobile  = handset | android | ios | device
	hints   = saysCrawler | saysFeed | saysMonitor | saysPreview | saysWebhook | saysProgram
	signals = contact | declared
)

//go:embed words.txt
var wordsFile string

var vocabulary = parseVocabulary()

type part struct {
	text   string
	traits traits
}

type wordLists struct {
	browser           map[string]traits
	parts             [32 * 32][]part // by pairIndex of their first two bytes
	domains, surnames []string
}

func pairIndex(a, b byte) int { return int(a&31)<<5 | int(b&31) }

func parseVocabulary() *wordLists {
	kinds := map[string]traits{
		"engine": engine, "safari": safari | engine, "handset": handset | engine, "android": android, "ios": ios,
		"device": device, "app": app, "plain": plain, "compatible": compatible, "like": like,
		"part crawler": saysCrawler, "part feed": saysFeed, "part monitor": saysMonitor, "part preview": saysPreview,
		"part webhook": saysWebhook, "part program": saysProgram, "part browser": saysBrowser, "part api": saysAPI,
	}
	v := &wordLists{browser: map[string]traits{}}
	for row := range text.Rows(strings.ToLower(wordsFile)) {
		for word := range strings.FieldsSeq(row[1]) {
			switch kind := row[0]; {
			case kind == "domain":
				v.domains = append(v.domains, word)
			case kind == "surname":
				v.surnames = append(v.surnames, word)
			case strings.HasPrefix(kind, "part "):
				at := pairIndex(word[0], word[1])
				v.parts[at] = append(v.parts[at], part{word, kinds[kind]})
			default:
				v.browser[word] = kinds[kind]
			}
		}
	}
	return v
}

// IsBrowserWord reports whether people's browsers send this word.
func IsBrowserWord(word string) bool { return vocabulary.browser[strings.ToLower(word)] != 0 }

// UsesAPILibrary reports whether a User-Agent names a library for some application's API.
func UsesAPILibrary(userAgent string) bool { return partsOf(userAgent)&saysAPI != 0 }

// partsOf returns what the parts of a word, or of a URL's path, say.
func partsOf(word string) (found traits) {
	for i := 0; i+2 < len(word); i++ {
		for _, p := range vocabulary.parts[pairIndex(word[i], word[i+1])] {
			if hasPrefixFold(word[i:], p.text) && (p.text != "bot" || endsInRobot(word, i+3)) {
				found |= p.traits
			}
		}
	}
	return found
}

// endsInRobot tells the "bot" of FooBot, robots and BotPoke, which ends at the
// offset, from that of botany, BOTTLE and CUBOT.
func endsInRobot(word string, end int) bool {
	rest := word[end:]
	if rest != "" && rest[0] == 's' {
		rest = rest[1:]
	}
	if rest != "" && isLetter(rest[0]) && (rest[0] >= 'a' || word[end-1] < 'a') {
		return false
	}
	return !slices.ContainsFunc(vocabulary.surnames, func(name string) bool {
		start := end - len(name)
		return start >= 0 && hasPrefixFold(word[start:], name) && (start == 0 || !isLetter(word[start-1]))
	})
}

func isDomain(word string) bool {
	// Endings have two to four letters.
	for dot := len(word) - len(".io"); dot >= max(1, len(word)-len(".info")); dot-- {
		if word[dot] == '.' {
			return isLetter(word[len(word)-1]) && slices.Contains(vocabulary.domains, word[dot+1:])
		}
	}
	return false
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }

// hasPrefixFold is strings.HasPrefix for ASCII in any case. prefix is in lower case.
func hasPrefixFold(s, prefix string) bool {
	if len(s) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if lowerByte[s[i]] != prefix[i] {
			return false
		}
	}
	return true
}

var lowerByte = func() (t [256]byte) {
	for c := range t {
		t[c] = byte(c)
		if isLetter(byte(c)) {
			t[c] |= 0x20
		}
	}
	return t
}()
