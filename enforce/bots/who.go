package bots

import (
	"fmt"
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
	lower := strings.ToLower(word)
	if len(word) > 2 && Builtin().Lookup(word) == nil && (word == lower || strings.HasPrefix(lower, "ai-")) {
		if spell.Nearest(word, purposeWords) != "" {
			return Who{}, err
		}
	}
	return Who{Name: word}, CheckName(word)
}

// CheckName returns an error if a word cannot be the name of a bot.
func CheckName(name string) error {
	unfit := func(r rune) bool { return r >= 0x80 || r != ' ' && r != '\'' && !isNameByte[r] }
	switch {
	case name == "" || len(name) > MaxName:
		return fmt.Errorf("a bot's name has 1 to %d bytes, and %.70q has %d", MaxName, name, len(name))
	case strings.ContainsFunc(name, unfit), !isNameByte[name[0]], !isNameByte[name[len(name)-1]]:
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
	return strings.EqualFold(w.Name, c.Name) || c.Bot != nil && strings.EqualFold(w.Name, c.Bot.Names[0])
}
