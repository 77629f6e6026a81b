package bots

import (
	"bytes"
	"strings"
)

// respelled finds an unknown client among the catalogued ones whose name differs
// only in its separators or, for one that does not crawl, by a final "bot".
func (c *Catalogue) respelled(client Client) Client {
	if client.Bot != nil || client.Purpose == Human {
		return client
	}
	var buffer [MaxName]byte
	name := appendSqueezed(buffer[:0], client.Name)
	b := c.bySqueezed[string(name)]
	if stem, ok := bytes.CutSuffix(name, []byte("bot")); b == nil && ok {
		if known := c.bySqueezed[string(stem)]; known != nil && !known.Purpose.Crawls() && known.Purpose != Tool {
			b = known
		}
	}
	// The classifier may have had its reasons to pass over a name as it is catalogued.
	if b == nil || b.library || strings.EqualFold(b.Name, client.Name) || b.Purpose.Crawls() && (b.word || client.Purpose != Crawler) {
		return client
	}
	return Client{Name: b.Name, Bot: b, Purpose: b.Purpose, Spelling: client.Name}
}

// appendSqueezed appends a name in lower case, without its separators.
func appendSqueezed(out []byte, name string) []byte {
	for i := range len(name) {
		if c := name[i]; c != ' ' && c != '-' && c != '_' {
			out = append(out, lowerByte[c])
		}
	}
	return out
}
