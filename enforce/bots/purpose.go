package bots

import (
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/spell"
)

// Purpose is why a client makes requests.
type Purpose uint8

// The purposes from Search to Crawler are those of crawlers. The rest act for
// a person, or on the site's own behalf.
const (
	Human Purpose = iota
	Search
	AITraining
	AISearch
	AIUser
	SEO
	Ads
	Archive
	Scanner
	Crawler // of no more specific purpose, which includes all that are not catalogued
	Preview
	Feed
	Monitor
	Tool
)

var purposeNames = []string{
	"human", "search", "ai-training", "ai-search", "ai-user", "seo", "ads", "archive", "scanner",
	"crawler", "preview", "feed", "monitor", "tool",
}

func (p Purpose) String() string { return purposeNames[p] }

// MarshalText implements [encoding.TextMarshaler].
func (p Purpose) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// Crawls reports whether clients of this purpose are held to "User-agent: *" by default.
func (p Purpose) Crawls() bool { return Search <= p && p <= Crawler }

// ParsePurpose reads the purpose of a bot, in any letter case. No bot is "human".
func ParsePurpose(word string) (Purpose, error) {
	i, err := spell.Index("purpose", word, purposeNames[1:])
	return Purpose(i + 1), err
}

// Purposes is a set of purposes.
type Purposes uint16

// Has reports whether p is in the set.
func (set Purposes) Has(p Purpose) bool { return set&(1<<p) != 0 }

// Names returns those of the purposes in the set.
func (set Purposes) Names() (names []string) {
	for p, name := range purposeNames {
		if set.Has(Purpose(p)) {
			names = append(names, name)
		}
	}
	return names
}

var purposeWords = append(slices.Clone(purposeNames[1:]), "ai")

// ParsePurposes reads a purpose, or "ai" for the three that start with it.
func ParsePurposes(word string) (Purposes, error) {
	if strings.EqualFold(word, "ai") {
		return 1<<AITraining | 1<<AISearch | 1<<AIUser, nil
	}
	if i := slices.Index(purposeNames, strings.ToLower(word)); i >= 0 {
		return 1 << i, nil
	}
	return 0, spell.Unknown("purpose", word, purposeWords)
}

// IsPurpose reports whether [ParsePurposes] takes the word.
func IsPurpose(word string) bool {
	return strings.EqualFold(word, "ai") || slices.Contains(purposeNames, strings.ToLower(word))
}
