package robots

import (
	"slices"
	"strings"
)

// signals is the Content-Signal lines of a group, one for each path.
type signals []signalLine

type signalLine struct {
	path  string // "" for the whole site
	pairs []string
}

func parseSignal(value string) (l signalLine) {
	words := strings.Fields(value)
	if len(words) > 0 && strings.ContainsAny(words[0][:1], "/*") {
		l.path, words = strings.TrimSuffix(words[0], ","), words[1:]
	}
	words = strings.Fields(strings.ReplaceAll(strings.Join(words, " "), ",", " "))
	if l.path == "/" {
		l.path = ""
	}
	// "search = yes" is one pair too.
	l.pairs = strings.Fields(strings.NewReplacer(" = ", "=", " =", "=", "= ", "=").Replace(strings.Join(words, " ")))
	return l
}

// add takes in a line's value.
func (all *signals) add(value string) {
	if l := parseSignal(value); len(l.pairs) > 0 && !all.absorb(value) {
		*all = append(*all, l)
	}
}

// absorb reports whether there is a line for a value's path. If so, that line gets the keys that it lacks.
func (all signals) absorb(value string) bool {
	l := parseSignal(value)
	at := slices.IndexFunc(all, func(known signalLine) bool { return known.path == l.path })
	if at < 0 {
		return false
	}
	keyOf := func(pair string) string {
		key, _, _ := strings.Cut(pair, "=")
		return strings.ToLower(key)
	}
	for _, pair := range l.pairs {
		if !slices.ContainsFunc(all[at].pairs, func(known string) bool { return keyOf(known) == keyOf(pair) }) {
			all[at].pairs = append(slices.Clip(all[at].pairs), pair)
		}
	}
	return true
}

func (all signals) lines() (out []string) {
	for _, l := range all {
		out = append(out, "Content-Signal: "+strings.TrimSpace(l.path+" "+strings.Join(l.pairs, ", ")))
	}
	return out
}
