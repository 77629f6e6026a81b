package enforce

import (
	"path"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/robots"
)

// A name that says "bot" does not make a crawler: federation, monitors, wiki bots
// and connectors have such names too. What tells them apart is that they ask for no pages.

// mayBeAService reports whether nothing but the request can say if the client crawls.
func (r *Request) mayBeAService() bool { return r.Client.Bot == nil || r.Client.Purpose == bots.AIUser }

// isServiceCall reports whether "*" leaves the request alone, on any path.
func (r *Request) isServiceCall() bool {
	if r.mayBeAService() && (r.HasCredentials() || asksForData(r.Header.Get("Accept"))) {
		return true
	}
	return (r.mayBeAService() || !r.Client.Purpose.Crawls()) && bots.UsesAPILibrary(r.UserAgent)
}

func asksForData(accept string) bool {
	accept = strings.ToLower(accept)
	has := func(part string) bool { return strings.Contains(accept, part) }
	return !has("html") && slices.ContainsFunc([]string{"json", "/xml", "rss", "atom+", "rdf+", "xrd+", "/calendar", "/event-stream"}, has)
}

var (
	serviceFolders = strings.Fields("feed feeds rss atom public-calendars health")
	// serviceNames are those of feeds, calendars and health checks, less any extension.
	serviceNames = strings.Fields("feed feeds rss rss2 atom podcast calendar ical " +
		"health healthz healthy healthcheck health-check health_check heartbeat livez liveness ready readyz readiness alive ping status up")
	serviceExtensions = strings.Fields(".rss .atom .ics .ical")
)

// isServicePath reports whether a target is that of a well-known URI, a feed, a calendar or a health check.
func isServicePath(t robots.Target) bool {
	clean := strings.ToLower(strings.TrimSuffix(t.Path(), "/"))
	folder, file := path.Split(clean)
	extension := path.Ext(file)
	query, _ := t.Query()
	switch {
	case strings.HasPrefix(clean, "/.well-known/"), slices.Contains(serviceExtensions, extension), file == "index.xml", strings.HasSuffix(file, ".rss.xml"), strings.HasSuffix(file, ".atom.xml"):
		return true
	case strings.Contains(extension, "htm"):
		return false
	case strings.Contains("&"+query, "&feed="), slices.Contains(serviceNames, strings.Trim(strings.TrimSuffix(file, extension), "_")):
		return true
	}
	return slices.Contains(serviceFolders, path.Base(folder)) || strings.HasPrefix(folder, "/feeds/")
}
