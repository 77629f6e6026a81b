package app

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/lint"
	"github.com/caddyrobots/caddy-robots/robots"
)

// Misplaced reports the handlers that stand where a request which they need does not reach them.
func (a *App) Misplaced() (found []lint.Finding) {
	reported := map[*Site]bool{}
	for _, address := range a.Addresses() {
		publishers := address.publishers()
		posted := address.trace(context.Background(), http.MethodPost, enforce.RobotsPath, "").sites
		for _, site := range address.Sites {
			var why string
			switch publishes := slices.Contains(publishers, site); {
			case reported[site]:
				continue
			case !publishes && site.Own().File().String() != "":
				why = "this robots directive never answers /robots.txt, so its rules are not published; " +
					"they refuse crawlers all the same, unless a robots directive that ran before has allowed the request"
			case publishes && site.gate != nil && !slices.Contains(posted, site):
				why = "a POST does not reach this robots directive, so its button cannot let people in"
			default:
				continue
			}
			reported[site] = true
			found = append(found, lint.Finding{File: cmp.Or(site.DeclaredAt, "the config"), Problem: robots.Problem{
				Line: site.DeclaredLine, Message: why, Fix: "move it to the top of the site, outside any handle block or matcher",
			}})
		}
	}
	return found
}
