package bots

import (
	"slices"
	"strings"
)

// dictionary holds the words that mean something in a User-Agent, in lower case:
// those that browsers send, and the first word of each bot's name.
type dictionary map[string]*meaning

type meaning struct {
	traits traits
	names  []botName // that start with the word, the longest first
}

type botName struct {
	lower string
	bot   *Bot
}

func newDictionary(all []*Bot) dictionary {
	d := make(dictionary, len(all)+len(vocabulary.browser))
	for word, traits := range vocabulary.browser {
		d[word] = &meaning{traits: traits}
	}
	for _, b := range slices.SortedFunc(slices.Values(all), func(a, b *Bot) int { return len(b.Name) - len(a.Name) }) {
		lower := strings.ToLower(b.Name)
		first := lower[:wordEnd(lower, 0)]
		if d[first] == nil {
			d[first] = new(meaning)
		}
		d[first].names = append(d[first].names, botName{lower, b})
	}
	return d
}

// find returns the meaning of a word in any letter case, or nil.
func (d dictionary) find(word string) *meaning {
	var lower [MaxName]byte
	if len(word) > len(lower) {
		return nil
	}
	for i := range len(word) {
		lower[i] = lowerByte[word[i]]
	}
	return d[string(lower[:len(word)])]
}

// botAt returns the bot whose whole name text starts with, and that name's length.
// text starts with the word, which may have a version attached, as in Nutch-1.4.
func (m *meaning) botAt(text string) (*Bot, int) {
	for _, name := range m.names {
		n := len(name.lower)
		if isOneWord(name.lower) || hasPrefixFold(text, name.lower) && wordEnd(text, n) == n {
			return name.bot, n
		}
	}
	return nil, 0
}
