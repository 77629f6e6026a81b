package bots

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/spell"
)

// MaxName is the length in bytes of the longest name. One in a User-agent is cut to it.
const MaxName = 64

// Who selects clients by purpose or by robots.txt name. Exactly one field is set.
type Who struct {
	Purposes Purposes
	Name     string
}

// ParseWho reads a purpose, a name or "*". Any name is possible, so a word is
// taken for a mistyped purpose only if it is close to one and looks like one.
func ParseWho(word string) (Who, error) {
	set, err := ParsePurposes(word)
	if err == nil {
		return Who{Purposes: set}, nil
	}
	if word == "*" {
		return Who{Name: word}, nil
	}
	if Builtin().Lookup(word) != nil {
		return Who{Name: word}, nil
	}
	switch lower := strings.ToLower(word); {
	case slices.Contains(vagueWords, lower) || isBareWord(word):
		return Who{}, fmt.Errorf("%q is no bot's name: write * for all crawlers, a purpose such as ai-training, or a name, in quotes if it has spaces", word)
	case lower == "private_ranges", strings.Contains(word, ".") && strings.Trim(word, "0123456789./*") == "":
		return Who{}, fmt.Errorf("%q is no bot's name: only exempt takes addresses, such as 192.0.2.7 or 192.0.2.0/24", word)
	case strings.HasPrefix(word, "ai-"),
		len(word) > 2 && (word == lower || strings.HasPrefix(lower, "ai-")) && spell.Nearest(word, purposeWords) != "":
		return Who{}, err
	}
	return Who{Name: word}, CheckName(word)
}

// vagueWords are what people write for a kind of bot. As names they would match nothing.
var vagueWords = []string{"all", "any", "everyone", "bots", "robots", "crawlers", "spiders", "scrapers", "training"}

// CheckName returns an error if a word cannot be the name of a bot.
func CheckName(name string) error {
	unfit := func(r rune) bool { return r >= 0x80 || r != ' ' && r != '\'' && !isNameByte(byte(r)) }
	switch {
	case name == "" || len(name) > MaxName:
		return fmt.Errorf("a bot's name has 1 to %d bytes, and %.70q has %d", MaxName, name, len(name))
	case strings.ContainsFunc(name, unfit), !isNameByte(name[0]), !isNameByte(name[len(name)-1]):
		return fmt.Errorf("%q is not a bot's name: write one name, without a version, comma or pattern", name)
	case IsBrowserWord(name):
		return fmt.Errorf("%q is a word that people's browsers send, so it cannot name a bot", name)
	}
	return nil
}

// Selects reports whether the client has the purpose or answers to the name.
// "*" selects crawlers.
func (w Who) Selects(c Client) bool {
	switch w.Name {
	case "":
		return w.Purposes.Has(c.Purpose)
	case "*":
		return c.Purpose.Crawls()
	}
	return strings.EqualFold(w.Name, c.Name) || strings.EqualFold(w.Name, c.Spelling) || c.Bot != nil && strings.EqualFold(w.Name, c.Bot.Names[0])
}
