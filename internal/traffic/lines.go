package traffic

import (
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
)

// botLines returns the lines of a Caddyfile that act on a client. Each of them loads.
func botLines(w who) map[string]string {
	word := w.name
	switch {
	case w.purpose == bots.Human:
		return nil
	case w.name == Other && !w.unlisted, w.name == bots.Unnamed:
		// Those that have no one name can be addressed only by their purpose.
		lines := map[string]string{"slow": "rate " + w.purpose.String() + " 60/1m"}
		if !w.purpose.Crawls() {
			lines["bind"] = "bind " + w.purpose.String()
		}
		return lines
	case strings.ContainsAny(word, " '"):
		word = `"` + word + `"`
	}
	if who, err := bots.ParseWho(w.name); err != nil || who.Name == "" {
		return nil
	}
	return map[string]string{"deny": "deny " + word, "slow": "rate " + word + " 60/1m", "exempt": "exempt " + word}
}

// shapeLines is nil for a shape whose pattern would close the whole site.
func shapeLines(shape string) map[string]string {
	if shape == "/" || shape == "/*" {
		return nil
	}
	return map[string]string{"disallow": "disallow " + patternOf(shape)}
}

func patternOf(shape string) string {
	// A pattern is a prefix, so a path that the shape has whole needs its end marked.
	if !strings.HasSuffix(shape, "*") && !strings.Contains(shape, "?") {
		return shape + "$"
	}
	return strings.TrimSuffix(shape, "*")
}
