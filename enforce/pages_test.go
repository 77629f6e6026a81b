package enforce

import (
	"net/http"
	"slices"
	"testing"
)

func TestWhatIsNoPage(t *testing.T) {
	p := policyOf(t, Config{Bind: []string{"tool"}}, "User-agent: *\nDisallow: /\n\nUser-agent: NamedBot\nDisallow: /\n")
	for _, c := range []struct {
		userAgent, accept string
		refused, passed   []string
	}{
		{
			userAgent: "ZebraBot/1",
			passed:    []string{"/feed/", "/blog/feed/rss2/", "/?feed=rss2", "/atom.xml", "/a/b.ics", "/healthz", "/api/_health", "/health/live", "/status.php", "/.well-known/webfinger?a"},
			refused:   []string{"/feeds-and-more/a/b", "/atom/atom/commit/1", "/calendars/2030/01"},
		},
		{
			userAgent: "ZebraBot/1",
			passed:    []string{"/feeds/posts/default", "/blog.rss.xml", "/-/healthy", "/-/ready", "/remote.php/dav/public-calendars/abc?export"},
			refused:   []string{"/", "/feedback", "/health.html", "/health-tips/", "/.well-known/../a", "/sitemap.xml"},
		},
		{userAgent: "ZebraBot/1", accept: "application/json, text/plain, */*", passed: []string{"/a"}},
		{userAgent: "ZebraBot/1", accept: "application/rss+xml, text/html;q=0.1", refused: []string{"/a"}},
		{userAgent: "Zebra (a bot of User:Z) Pywikibot/9.6 requests/2.32", passed: []string{"/w/api.php"}},
		{userAgent: "NamedBot/1 mwclient/0.10", accept: "application/json", refused: []string{"/feed/"}},
		{userAgent: "GPTBot/1 mwclient/0.10", accept: "application/json", refused: []string{"/feed/"}, passed: []string{"/ads.txt", "/.well-known/security.txt"}},
	} {
		for i, target := range slices.Concat(c.refused, c.passed) {
			r := get(c.userAgent, target)
			r.Header = http.Header{"Accept": {c.accept}}
			if d := p.Decide(r, nil); d.Action.Refuses() != (i < len(c.refused)) {
				t.Errorf("%s on %s with %q: %s", c.userAgent, target, c.accept, d.Verdict)
			}
		}
	}
}
