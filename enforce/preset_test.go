package enforce

import (
	"slices"
	"testing"

	"github.com/caddyrobots/caddy-robots/robots"
)

func TestPresetsYield(t *testing.T) {
	wiki, forge := []Preset{{App: "MediaWiki"}}, []Preset{{App: "forgejo", Prefix: "/git/"}}
	for _, c := range []struct {
		config          Config
		start           string
		refused, passed []string
	}{
		{
			config:  Config{Presets: wiki},
			refused: []string{"/wiki/Special:Random", "/w/index.php?diff=2&title=A", "/wiki/A?action=history", "/index.php?title=Spezial:Suche", "/wiki/Sp%C3%A9cial:Recherche"},
			passed:  []string{"/wiki/Holiday_Special:_Part_1", "/index.php?title=A", "/wiki/Special:AllPages", "/shop?transaction=1", "/index.php?title=Category:A&pagefrom=B"},
		},
		{
			config: Config{Presets: []Preset{{App: "mediawiki", Prefix: "/w"}, {App: "mediawiki", Prefix: "/wiki"}}},
			refused: []string{
				"/wiki/special:RecentChanges", "/wiki/Spezial:Suche", "/w/index.php?title=SPECIAL:Log", "/w/rest.php/v1/page/A/history",
				"/w/index.php?title=Special:AllPages&from=F&title=A&action=history",
			},
			passed: []string{"/wiki/Special:AllPages", "/w/index.php?title=Special:AllPages&from=F", "/w/rest.php/v1/page/A", "/shop?action=a"},
		},
		{
			config:  Config{Presets: []Preset{{App: "gitweb", Prefix: "/cgi-bin/gitweb.cgi"}, {App: "wordpress", Prefix: "/blog"}}},
			refused: []string{"/cgi-bin/gitweb.cgi?p=a.git;a=snapshot", "/cgi-bin/gitweb.cgi/a.git/log", "/blog?s=a", "/blog?p=1&replytocom=2", "/blog/?s=a"},
			passed:  []string{"/cgi-bin/gitweb.cgi?p=a.git;a=summary", "/blog?p=1", "/blogroll?s=a"},
		},
		{
			config:  Config{Presets: []Preset{{App: "cgit"}, {App: "wordpress"}}, Rules: Rules{Allow: []string{"/search/$", "/*/log/$", "/~", "/*1$", "/*~$"}}},
			refused: []string{"/search/a/page/9", "/a/log/?ofs=500", "/a/commit/"}, passed: []string{"/search/", "/a/log/", "/~a/commit/"},
		},
		{
			config:  Config{Presets: forge},
			refused: []string{"/git/a/b/archive/main.tar.gz", "/git/a/b/find/branch/main"}, passed: []string{"/git/a/b/raw/branch/main/archive/a.png", "/git/a/b/src/branch/main/find/a.go"},
		},
		{config: Config{Presets: wiki}, start: "User-agent: *\nDisallow: /", refused: []string{"/wiki/Special:AllPages"}},
		{config: Config{Presets: wiki, Rules: Rules{Allow: []string{"/*oldid="}}}, passed: []string{"/index.php?title=A&oldid=1"}, refused: []string{"/index.php?title=A&diff=1"}},
		{
			config:  Config{Presets: forge, Rules: Rules{Allow: []string{"/git/a/b/"}, Disallow: []string{"/git/a/b/wiki"}}},
			passed:  []string{"/git/a/b/commits/branch/main", "/git/a/commits/issues", "/a/b/commits/"},
			refused: []string{"/git/a/c/commits/branch/main", "/git/a/b/wiki/Home"},
		},
	} {
		p := policyOf(t, c.config, c.start)
		for i, target := range slices.Concat(c.refused, c.passed) {
			if p.Decide(get("Googlebot", target), nil).Action.Refuses() != (i < len(c.refused)) {
				t.Errorf("%s under\n%s", target, p.File())
			}
		}
	}
}

func TestEveryPresetIsASoundFile(t *testing.T) {
	for _, app := range presetApps {
		f := policyOf(t, Config{Presets: []Preset{{App: app}}}, "").File()
		if problems := robots.Lint(f); len(problems) > 0 || len(f.Group().Rules()) < 5 || !f.Allowed("Googlebot", "/") {
			t.Errorf("%s: %v in\n%s", app, problems, f)
		}
	}
}
