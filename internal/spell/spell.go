// Package spell finds the word that a mistyped one was meant to be.
package spell

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that is closest to word in any letter case,
// or "" if none is close: one edit away, or two for words of six bytes or more.
func Nearest(word string, known []string) string {
	word = strings.ToLower(word)
	nearest, limit := "", 1
	if len(word) >= 6 {
		limit = 2
	}
	for _, candidate := range known {
		if len(word) > len(candidate)+limit || len(candidate) > len(word)+limit {
			continue
		}
		if d := distance(word, strings.ToLower(candidate)); d <= limit {
			nearest, limit = candidate, d-1
		}
	}
	return nearest
}

// distance counts two letters that have changed places as one edit.
func distance(a, b string) int {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] && a[i] == b[i+1] && a[i+1] == b[i] && a[:i] == b[:i] && a[i+2:] == b[i+2:] {
			return 1
		}
	}
	return levenshtein.ComputeDistance(a, b)
}

// Index returns where a word stands, in any letter case, among known ones in
// lower case. If it is not there, the error is that of [Unknown].
func Index(what, word string, known []string) (int, error) {
	if i := slices.Index(known, strings.ToLower(word)); i >= 0 {
		return i, nil
	}
	return -1, Unknown(what, word, known)
}

// Unknown returns the error for a word that is not among the known ones. It
// names the likely word or, failing that, all of them.
func Unknown(what, word string, known []string) error {
	if nearest := Nearest(word, known); nearest != "" {
		return fmt.Errorf("unknown %s %q: did you mean %q?", what, word, nearest)
	}
	return fmt.Errorf("unknown %s %q: use one of %s", what, word, strings.Join(known, ", "))
}

// ParseAll reads each of some words, and stops at the first mistake.
func ParseAll[T any](words []string, parse func(string) (T, error)) ([]T, error) {
	values := make([]T, len(words))
	for i, word := range words {
		var err error
		if values[i], err = parse(word); err != nil {
			return nil, err
		}
	}
	return values, nil
}
