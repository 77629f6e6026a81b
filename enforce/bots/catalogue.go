// Package bots tells from a User-Agent who is asking: a person, a bot of the
// catalogue, or a program that no list knows.
package bots

import (
	_ "embed"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/caddyrobots/caddy-robots/internal/memo"
	"github.com/caddyrobots/caddy-robots/internal/text"
	"github.com/caddyrobots/caddy-robots/robots"
)

// Bot is an entry of the catalogue. Its fields are for reading only.
type Bot struct {
	Name     string  `json:"name"`
	Operator string  `json:"operator"`
	Purpose  Purpose `json:"purpose"`
	// Names are those that it looks for in a robots.txt, in order, before "*".
	Names []string `json:"robots_names"`
	// IgnoresWildcard is set if it obeys only a group that names it.
	IgnoresWildcard bool `json:"ignores_wildcard"`
	// ObeysDelay is set if its operator documents support for Crawl-delay.
	ObeysDelay bool `json:"obeys_crawl_delay"`
	// Control is set for a name that stands in robots.txt but is never sent.
	Control bool `json:"control_only"`

	library bool // others build on it, so any other name in a User-Agent wins
	word    bool // people's apps and browsers may send it too
}

// Catalogue is an immutable set of bots, and the classifier that knows them.
type Catalogue struct {
	bots       []*Bot
	byName     map[string]*Bot // in lower case
	bySqueezed map[string]*Bot // the same, without separators
	words      dictionary
	recent     memo.Table[Client]
}

//go:embed catalogue.txt
var catalogueFile string

// Builtin returns the catalogue that is compiled in.
func Builtin() *Catalogue { return builtin() }

var builtin = sync.OnceValue(func() *Catalogue {
	var all []*Bot
	for fields := range text.Rows(catalogueFile) {
		bot, err := parseBot(fields)
		if err != nil {
			panic(fmt.Sprintf("catalogue.txt: %q: %v", fields, err))
		}
		all = append(all, bot)
	}
	return newCatalogue(all)
})

func parseBot(fields []string) (*Bot, error) {
	fields = append(fields, "", "", "", "")
	purpose, err := ParsePurpose(fields[2])
	if err != nil {
		return nil, err
	}
	b := &Bot{Name: fields[0], Operator: fields[1], Purpose: purpose, Names: fields[:1:1]}
	if fields[3] != "" {
		b.Names = strings.Split(fields[3], ", ")
	}
	flags := map[string]*bool{
		"ignores-*": &b.IgnoresWildcard, "crawl-delay": &b.ObeysDelay, "control": &b.Control,
		"library": &b.library, "word": &b.word,
	}
	for flag := range strings.FieldsSeq(fields[4]) {
		if flags[flag] == nil {
			return nil, fmt.Errorf("unknown flag %q", flag)
		}
		*flags[flag] = true
	}
	return b, CheckName(b.Name)
}

func newCatalogue(all []*Bot) *Catalogue {
	c := &Catalogue{bots: all, byName: make(map[string]*Bot, len(all)), bySqueezed: make(map[string]*Bot, len(all)), words: newDictionary(all)}
	for _, b := range all {
		c.byName[strings.ToLower(b.Name)] = b
		c.bySqueezed[string(appendSqueezed(nil, b.Name))] = b
	}
	return c
}

// All yields the entries.
func (c *Catalogue) All() iter.Seq[*Bot] { return slices.Values(c.bots) }

// Lookup returns the bot with this name in any letter case, or nil.
func (c *Catalogue) Lookup(name string) *Bot { return c.byName[strings.ToLower(name)] }

// NamesFor returns the robots.txt names that address the bots of some purposes.
func (c *Catalogue) NamesFor(set Purposes) []string {
	var names []string
	for _, b := range c.bots {
		if set.Has(b.Purpose) {
			names = append(names, b.Names[0])
		}
	}
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return slices.CompactFunc(names, strings.EqualFold)
}

// Expand returns the robots.txt names that a word of the configuration stands for:
// those of a purpose's bots, or else the one name.
func (c *Catalogue) Expand(word string) []string {
	if set, err := ParsePurposes(word); err == nil {
		return c.NamesFor(set)
	}
	if b := c.Lookup(word); b != nil && !slices.Contains(b.Names, b.Name) {
		return b.Names[:1:1] // it answers to another name than the one it sends
	}
	return []string{word}
}

// Entry is a name to add to a catalogue. It must pass [CheckName].
type Entry struct {
	Name    string
	Purpose Purpose
}

// Correct returns a catalogue with the entries added. One that is already
// there gets the new purpose and keeps its other facts.
func (c *Catalogue) Correct(entries []Entry) *Catalogue {
	return c.with(entries, func(e Entry, known *Bot) *Bot {
		b := Bot{Name: e.Name, Names: []string{e.Name}}
		if known != nil {
			b = *known
		}
		b.Purpose = e.Purpose
		return &b
	})
}

// Extend returns a catalogue with the entries of someone else's list added.
// What it knows already stands, and the new names count only in a User-Agent
// that is a program's by its shape, so that no list can make a browser a bot.
// A name that would also address a known bot of another purpose is left out.
func (c *Catalogue) Extend(entries []Entry) *Catalogue {
	if len(entries) == 0 {
		return c
	}
	answering := map[string]Purposes{}
	for _, b := range c.bots {
		for _, name := range b.Names {
			answering[strings.ToLower(name)] |= 1 << b.Purpose
		}
	}
	entries = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		return (answering[strings.ToLower(e.Name)]|answering[robots.Cut(e.Name)])&^(1<<e.Purpose) != 0
	})
	return c.with(entries, func(e Entry, known *Bot) *Bot {
		if known != nil {
			return known
		}
		return &Bot{Name: e.Name, Purpose: e.Purpose, Names: []string{e.Name}, word: true}
	})
}

func (c *Catalogue) with(entries []Entry, choose func(e Entry, known *Bot) *Bot) *Catalogue {
	if len(entries) == 0 {
		return c
	}
	all := slices.Clone(c.bots)
	at := make(map[string]int, len(all))
	for i, b := range all {
		at[strings.ToLower(b.Name)] = i
	}
	for _, e := range entries {
		key := strings.ToLower(e.Name)
		if i, ok := at[key]; ok {
			all[i] = choose(e, all[i])
		} else {
			at[key] = len(all)
			all = append(all, choose(e, nil))
		}
	}
	return newCatalogue(all)
}
