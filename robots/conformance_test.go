package robots_test

import (
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/robots"
)

func TestGoogleConformanceSuite(t *testing.T) {
	for _, c := range corpus.Cases(t) {
		if got := robots.Parse(string(c.Robots)).Allowed(c.Agent, c.URL); got != c.Allowed {
			t.Errorf("%s: %q fetching %s under %q: allowed = %t", c.Topic, c.Agent, c.URL, c.Robots, got)
		}
	}
}

func TestRealFilesAgreeWithGoogle(t *testing.T) {
	for _, site := range corpus.Sites(t) {
		f := robots.Parse(site.Robots)
		for _, p := range site.Probes {
			if got := f.Allowed(p.Agent, p.Path); got != p.Allowed {
				t.Errorf("%s: %s fetching %s: allowed = %t", site.Site, p.Agent, p.Path, got)
			}
			if got := f.Group(p.Agent).Judge(robots.ParseTarget(p.Path)); got.Allowed != p.Allowed {
				t.Errorf("%s: %s fetching %s: judged allowed = %t by %v", site.Site, p.Agent, p.Path, got.Allowed, got.Rule)
			}
		}
	}
}
