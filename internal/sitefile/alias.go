package sitefile

import (
	"path"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/robots"
)

// Unalias returns /robots.txt for a target that the site sends its visitors to for that file, and else the target.
func (a *Answer) Unalias(t robots.Target) robots.Target {
	for _, alias := range a.Aliases {
		switch {
		case alias.String() == t.String():
			return robots.ParseTarget(enforce.RobotsPath)
		case alias.Path() == t.Path() && isNamedRobots(t) && isSignedAnew(alias, t):
			query, _ := t.Query()
			return robots.ParseTarget(enforce.RobotsPath + "?" + query)
		}
	}
	return t
}

func isNamedRobots(t robots.Target) bool { return "/"+path.Base(t.Path()) == enforce.RobotsPath }

// isSignedAnew reports whether two targets' queries differ only in signatures and times, and not in a word such as that of action=raw.
func isSignedAnew(alias, t robots.Target) bool {
	const longestWord = 15
	known, _ := alias.Query()
	query, _ := t.Query()
	return slices.EqualFunc(strings.Split(known, "&"), strings.Split(query, "&"), func(old, pair string) bool {
		name, value, _ := strings.Cut(old, "=")
		return pair == old || strings.HasPrefix(pair, name+"=") && (len(value) > longestWord || strings.ContainsAny(value, "0123456789"))
	})
}
