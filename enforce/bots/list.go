package bots

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/text"
)

// MaxListNames is the most names that one list may hold.
const MaxListNames = 10_000

// ParseList reads a list of bots' names: a JSON object keyed by name, as
// ai.robots.txt publishes it, or one name a line with # comments. A version
// after a name is dropped, and so is a name that browsers or anyone might send.
func ParseList(data []byte) ([]string, error) {
	list := text.Decode(data)
	var names []string
	var err error
	if strings.HasPrefix(strings.TrimSpace(list), "{") {
		var entries map[string]struct{}
		if err := json.Unmarshal([]byte(list), &entries); err != nil {
			return nil, fmt.Errorf("not a JSON object with an object for each name: %w", err)
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			// One odd key does not spoil a list that is plainly in this format.
			if name := listedName(key); CheckName(name) == nil {
				names = append(names, name)
			}
		}
	} else if names, err = parseNameLines(list); err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return IsPurpose(name) || isBareWord(name) || name == Unnamed
	})
	switch {
	case len(names) == 0:
		return nil, errors.New("the list holds no names")
	case len(names) > MaxListNames:
		return nil, fmt.Errorf("the list holds %d names, and the limit is %d", len(names), MaxListNames)
	}
	return names, nil
}

func parseNameLines(list string) ([]string, error) {
	var names []string
	for number, line := range text.Lines(list) {
		name := listedName(line)
		if IsBrowserWord(name) {
			continue
		}
		if err := CheckName(name); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		names = append(names, name)
	}
	return names, nil
}

func listedName(entry string) string {
	name, _, _ := strings.Cut(entry, "/")
	words := strings.Fields(name)
	if n := len(words); n > 1 && isDigit(words[n-1][0]) && strings.Contains(words[n-1], ".") {
		words = words[:n-1]
	}
	return strings.Join(words, " ")
}
