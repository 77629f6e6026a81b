package bots

import (
	"iter"
	"strings"
)

// Client is who a User-Agent says it is. The zero value is a person.
type Client struct {
	// Name is "" for a person. For a bot that is not catalogued it is text of the
	// client's own: up to [MaxName] bytes of letters, digits, spaces and "-_.!".
	Name string
	// Bot is nil unless the client is catalogued.
	Bot     *Bot
	Purpose Purpose
	// Spelling is set if a catalogued client has spelled its name in another way.
	Spelling string
}

// Unnamed is the name of a program that gives none.
const Unnamed = "unknown"

// Client returns the bot as a client.
func (b *Bot) Client() Client { return Client{Name: b.Name, Bot: b, Purpose: b.Purpose} }

// Classify says who sent a User-Agent. It remembers the answers for those that repeat.
//
// Of several names the leftmost wins, and libraries rank last. A client that
// is not catalogued is judged by shape: it is a crawler if it calls itself one,
// a person if it has a browser's words and none of a program's, and otherwise a
// tool. Where a word might be a phone's model or an app's name, it is.
func (c *Catalogue) Classify(userAgent string) Client {
	return c.recent.Get(userAgent, c.read)
}

// evidence is what the words of one User-Agent have shown so far.
type evidence struct {
	ua       string
	seen     traits // anywhere
	outside  traits // of unknown words that are outside comments or have a version
	first    word   // the unknown word that is most likely the client's name
	self     word   // the first unknown name that says "bot"
	sure     word   // the first bot's name that nothing else sends
	doubtful word   // the first that an app or a phone might
	library  word
	run      word // the latest unknown words with only spaces between
}

// read goes through a User-Agent once, and allocates nothing.
func (c *Catalogue) read(ua string) Client {
	l, e := lexer{words: c.words, ua: ua}, evidence{ua: ua}
	for w, ok := l.next(); ok; w, ok = l.next() {
		// No later word can overrule this. Only a crawler's name needs a sign that no app sent it.
		if b := w.bot; b != nil && !b.library && e.self.end+e.sure.end+e.doubtful.end == 0 && l.seen&app == 0 {
			if w.declared || !b.word && !w.inComment && (!b.Purpose.Crawls() || strings.Contains(l.ua[w.end:], "://")) {
				return b.Client()
			}
		}
		e.add(w, l.seen)
	}
	e.seen |= l.seen
	return c.respelled(e.verdict())
}

func (e *evidence) add(w word, seen traits) {
	keepFirst := func(slot *word, w word) {
		if slot.end == 0 {
			*slot = w
		}
	}
	switch b := w.bot; {
	case b == nil:
	case b.word || w.inComment && seen&mobile != 0 && !hasVersion(e.ua, w.end):
		keepFirst(&e.doubtful, w)
	case b.library:
		keepFirst(&e.library, w)
		return
	default:
		keepFirst(&e.sure, w)
		return
	}
	text := e.ua[w.start:w.end]
	if numberEnd(text, 0) == len(text) {
		return
	}
	if e.run.end == 0 || e.run.end+1 != w.start || e.ua[e.run.end] != ' ' {
		e.run.start = w.start
	}
	e.run.end = w.end
	if e.first.end == 0 || w.declared && !e.first.declared && e.first.start > 0 {
		e.first = w
	}
	says := partsOf(text)
	e.seen |= says
	if !w.inComment || hasVersion(e.ua, w.end) {
		e.outside |= says
	}
	if says&saysCrawler != 0 {
		if isBareWord(text) {
			w.start = e.run.start
		}
		keepFirst(&e.self, w)
	}
}

// isBareWord reports whether text is only the "Spider" of "Zebra Spider".
func isBareWord(text string) bool {
	for _, bare := range [...]string{"bot", "robot", "spider", "crawl", "crawler", "webcrawler"} {
		if len(text) == len(bare) && hasPrefixFold(text, bare) {
			return true
		}
	}
	return false
}

func (e *evidence) has(t traits) bool { return e.seen&t != 0 }

// inApp reports whether a person's app or handset sent this, under any name it likes.
func (e *evidence) inApp() bool {
	return !e.has(signals) && (e.has(app|handset) || e.has(ios) && !e.has(safari))
}

func (e *evidence) verdict() Client {
	purpose := e.shape()
	named := e.sure
	if named.bot != nil && named.bot.Purpose.Crawls() && e.inApp() {
		named = word{}
	}
	if d := e.doubtful; d.bot != nil && (named.bot == nil || d.start < named.start && !e.has(engine)) && e.believes(d, purpose) {
		named = d
	}
	ownNameLeads := purpose == Crawler && e.self.end != 0 && e.self.end < named.start && !isBareWord(e.text(e.self))
	if named.bot != nil && !ownNameLeads {
		return named.bot.Client()
	}
	if lib := e.library.bot; lib != nil && e.self.end == 0 && (purpose == Tool || purpose == lib.Purpose ||
		purpose == Crawler && lib.Purpose.Crawls() || purpose == Human && !e.inApp()) {
		if e.first.end == 0 || e.first.start > 0 {
			return lib.Client()
		}
		purpose = lib.Purpose
	}
	switch {
	case purpose == Human:
		return Client{}
	case e.self.end != 0:
		return Client{Name: e.text(e.self), Purpose: purpose}
	case e.first.end != 0:
		return Client{Name: e.text(e.first), Purpose: purpose}
	}
	return Client{Name: Unnamed, Purpose: purpose}
}

func (e *evidence) text(w word) string { return e.ua[w.start:min(w.end, w.start+MaxName)] }

// believes reports whether a doubtful name is a bot's, given the shape of the rest.
func (e *evidence) believes(w word, shape Purpose) bool {
	switch {
	case shape == Human:
		return false
	case e.has(contact), w.declared:
		return true
	case e.has(declared):
		return hasVersion(e.ua, w.end) || partsOf(e.text(w))&hints != 0
	case e.has(engine):
		return !w.inComment && partsOf(e.text(w))&hints != 0
	}
	return !w.bot.Purpose.Crawls() || !e.has(app|mobile) && (!w.inComment || hasVersion(e.ua, w.end))
}

// shape returns the purpose that the User-Agent shows without the catalogue.
func (e *evidence) shape() Purpose {
	says := e.seen
	if e.has(mobile) && !e.has(signals) {
		says = e.outside
	}
	browser := e.has(engine|saysBrowser) || e.has(mobile) && (e.first.end == 0 || e.first.start > 0)
	browser = browser && !e.isPrefixed() && (e.first.end != 0 || !isOneWord(e.ua))
	if browser && !e.has(signals) && (e.inApp() || says&hints == 0) {
		return Human
	}
	switch {
	case says&saysFeed != 0:
		return Feed
	case says&saysMonitor != 0:
		return Monitor
	case says&saysPreview != 0:
		return Preview
	case says&saysWebhook != 0, e.inApp():
		return Tool
	case e.has(crawlerURL):
		return Crawler
	case says&saysCrawler == 0:
		return Tool
	case e.has(signals), !e.has(mobile) && !browser, browser && !e.self.inComment, browser && !e.has(mobile) && hasVersion(e.ua, e.self.end):
		return Crawler
	}
	return Tool
}

// isPrefixed reports whether a bare word or a comma stands before a browser's
// whole User-Agent, as in "Foo Mozilla/5.0". An app would give its version there.
func (e *evidence) isPrefixed() bool {
	if e.first.end == 0 || e.first.start > 0 {
		return false
	}
	prefix, _, found := strings.Cut(e.ua, "Mozilla/")
	prefix = strings.TrimRight(prefix, " ")
	return found && (strings.HasSuffix(prefix, ",") || isOneWord(strings.TrimRight(prefix, "|;")))
}

// isOneWord is true of "Chrome", which no browser sends.
func isOneWord(ua string) bool { return len(ua) <= MaxName && runEnd(ua, 0) == len(ua) }

// Names yields the names by which a robots.txt may address a client, the
// foremost first. For a catalogued bot they are those that it documents. For any
// other they are the products in its User-Agent. A person has none.
func (c *Catalogue) Names(client Client, userAgent string) iter.Seq[string] {
	return func(yield func(string) bool) {
		switch {
		case client.Purpose == Human:
		case client.Spelling != "" && !yield(client.Spelling):
		case client.Bot != nil:
			for _, name := range client.Bot.Names {
				if !yield(name) {
					return
				}
			}
		default:
			c.products(client, userAgent, yield)
		}
	}
}

// products yields the client's name, then each run of words in the User-Agent,
// whole and cut to its first word: "Teleport Pro", then "Teleport".
func (c *Catalogue) products(client Client, ua string, yield func(string) bool) {
	if client.Name != Unnamed && !yield(client.Name) {
		return
	}
	l := lexer{words: c.words, ua: ua}
	for w, ok := l.next(); ok; {
		head, end := w, w.end
		for w, ok = l.next(); ok && w.start == end+1 && ua[end] == ' ' && !isDigit(ua[w.start]); w, ok = l.next() {
			end = w.end
		}
		if end != head.end && end-head.start <= MaxName && !yield(ua[head.start:end]) {
			return
		}
		if name := ua[head.start:head.end]; len(name) <= MaxName && !yield(withoutVersion(name)) {
			return
		}
	}
}
