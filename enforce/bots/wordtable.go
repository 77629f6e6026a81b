package bots

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// wordTable finds a word in any letter case without copying it, which a Go map
// cannot do. It is a hash table with linear probing.
type wordTable struct {
	slots   []uint32 // index in entries, plus 1
	entries []wordEntry
}

// wordEntry fits a cache line.
type wordEntry struct {
	key    wordKey
	word   string // in lower case
	traits traits
	bot    *Bot        // whose whole name it is
	longer *longerName // the longest that goes on after the word
}

type longerName struct {
	lower   string
	bot     *Bot
	shorter *longerName
}

func newWordTable(all []*Bot) wordTable {
	t := wordTable{slots: make([]uint32, 4<<bits.Len(uint(len(all)+len(vocabulary.browser))))}
	for word, traits := range vocabulary.browser {
		t.insert(word).traits = traits
	}
	for _, b := range slices.SortedFunc(slices.Values(all), func(a, b *Bot) int { return len(a.Name) - len(b.Name) }) {
		lower := strings.ToLower(b.Name)
		if e := t.insert(lower[:wordEnd(lower, 0)]); e.word == lower {
			e.bot = b
		} else {
			e.longer = &longerName{lower, b, e.longer}
		}
	}
	return t
}

// wordKey is a word's length, and its first and last bytes in lower case. It is
// the whole of a word of up to 16 bytes, and takes no loop to make.
type wordKey struct {
	head, tail uint64
	length     int
}

func keyOf(word string) wordKey {
	const lower = 0x2020202020202020 // no two name bytes but a letter's cases differ only in this bit
	switch n := len(word); {
	case n >= 8:
		return wordKey{load64(word) | lower, load64(word[n-8:]) | lower, n}
	case n >= 4:
		return wordKey{uint64(load32(word)) | lower, uint64(load32(word[n-4:])) | lower, n}
	default:
		return wordKey{uint64(word[0]) | uint64(word[n/2])<<8 | lower, uint64(word[n-1]) | lower, n}
	}
}

func load32(s string) uint32 { return binary.LittleEndian.Uint32([]byte(s[:4])) }
func load64(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

func (t *wordTable) slot(word string) *uint32 {
	key, mask := keyOf(word), uint64(len(t.slots)-1)
	high, low := bits.Mul64(key.head^0x9e3779b97f4a7c15, key.tail+uint64(key.length)*0xc2b2ae3d27d4eb4f)
	for at := (high ^ low) & mask; ; at = (at + 1) & mask {
		slot := &t.slots[at]
		if *slot == 0 {
			return slot
		}
		if e := &t.entries[*slot-1]; e.key == key && (key.length <= 16 || hasPrefixFold(word, e.word)) {
			return slot
		}
	}
}

func (t *wordTable) insert(word string) *wordEntry {
	slot := t.slot(word)
	if *slot == 0 {
		t.entries = append(t.entries, wordEntry{key: keyOf(word), word: word})
		*slot = uint32(len(t.entries))
	}
	return &t.entries[*slot-1]
}

func (t *wordTable) find(word string) *wordEntry {
	if slot := *t.slot(word); slot != 0 {
		return &t.entries[slot-1]
	}
	return nil
}

// botAt returns the bot whose whole name text starts with, and that name's length.
func (e *wordEntry) botAt(text string) (*Bot, int) {
	for name := e.longer; name != nil; name = name.shorter {
		if n := len(name.lower); hasPrefixFold(text, name.lower) && wordEnd(text, n) == n {
			return name.bot, n
		}
	}
	return e.bot, e.key.length
}
