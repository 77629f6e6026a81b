package robots

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMerge(t *testing.T) {
	deny := func(names ...string) []NewGroup { return []NewGroup{{Names: names, Deny: true}} }
	for name, c := range map[string]struct {
		text string
		add  Additions
		want string
	}{
		"nothing to add": {bom + "odd\r\nUser-agent: *", Additions{}, bom + "odd\r\nUser-agent: *"},
		"a last group without a rule is closed": {
			"User-agent: *\nCrawl-delay: 1", Additions{Groups: deny("A")},
			"User-agent: *\nCrawl-delay: 1\nDisallow:\n\nUser-agent: A\nDisallow: /\n",
		},
		"a replaced group takes its lines with it": {
			"User-agent: *\nDisallow: /x\nUser-agent: a/1.0\nCrawl-delay: 9\nAllow: /\nHost: h\n", Additions{Groups: deny("A")},
			"User-agent: *\nDisallow: /x\n# overridden: User-agent: a/1.0\n# overridden: Crawl-delay: 9\n# overridden: Allow: /\nHost: h\n\nUser-agent: A\nDisallow: /\n",
		},
		"a replaced name does not hand its rules to the group above": {
			"User-agent: *\nCrawl-delay: 1\nUser-agent: A\nDisallow: /\n", Additions{Groups: deny("A")},
			"User-agent: *\nCrawl-delay: 1\n# overridden: User-agent: A\nUser-agent: nobody\nDisallow: /\n\nUser-agent: A\nDisallow: /\n",
		},
		"allow and the signal stay out of a closed group": {
			"User-agent: A\nDisallow: /\n\nUser-agent: B\nCrawl-delay: 9\nDisallow: /pub\n",
			Additions{Rules: []Rule{{Allow: true, Pattern: "/pub"}}, ContentSignal: "ai-train=no", CrawlDelay: 1500 * time.Millisecond},
			"User-agent: A\nCrawl-delay: 1.5\nDisallow: /\n\n" +
				"User-agent: B\nContent-Signal: ai-train=no\nCrawl-delay: 1.5\n# overridden: Crawl-delay: 9\n# overridden: Disallow: /pub\nAllow: /pub\n\n" +
				"User-agent: *\nContent-Signal: ai-train=no\nCrawl-delay: 1.5\nAllow: /pub\n",
		},
		"allow stays out of a denied name's other group": {
			"", Additions{Rules: []Rule{{Allow: true, Pattern: "/"}}, Groups: append(deny("A"), NewGroup{Names: []string{"A", "*"}, Rules: []Rule{{Allow: true, Pattern: "/b"}}})},
			"User-agent: A\nDisallow: /\n\nUser-agent: *\nAllow: /b\nAllow: /\n\nUser-agent: A\nAllow: /b\n",
		},
		"what the file has is not repeated": {
			"User-agent: *\nDisallow: /x\nSitemap: https://a/s\n", Additions{Rules: []Rule{{Pattern: "/x"}}, Sitemaps: []string{"https://a/s", "https://a/t"}},
			"User-agent: *\nDisallow: /x\nSitemap: https://a/s\n\nSitemap: https://a/t\n",
		},
	} {
		if got := Merge(c.text, c.add); got != c.want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, c.want)
		}
	}
}

var anyFile = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"User-agent: *", "User-agent: A", "User-agent: B", "user-agent: C/1.0", "User-agent: Denied",
	"Disallow: /", "Disallow: /a", "Disallow:", "Allow: /a/b", "Allow: /", "Disallow: /*b$", "Allow: /new",
	"Crawl-delay: 3", "Noindex: /n", "Sitemap: https://a.example/s", "# a comment", "", "Unknown: line",
}), 0, 14), func(lines []string) string { return strings.Join(lines, "\n") })

// A file that is rendered and parsed again keeps every answer that the additions
// do not touch, in both readings, and every line.
func TestMergeChangesOnlyWhatIsAdded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := anyFile.Draw(t, "file")
		add := Additions{Groups: []NewGroup{{Names: []string{"Denied"}, Deny: true}}}
		common := rapid.Bool().Draw(t, "common rules")
		if common {
			add.Rules = []Rule{{Pattern: "/new"}, {Allow: true, Pattern: "/open"}}
		}
		merged := Merge(text, add)
		before, after := Parse(text), Parse(merged)
		for _, name := range []string{"A", "B", "C", "Other"} {
			was, is := before.Group(name), after.Group(name)
			for _, path := range []string{"/", "/a", "/a/b", "/b"} {
				if was.Match(path).Allowed != is.Match(path).Allowed || was.Judge(ParseTarget(path)).Allowed != is.Judge(ParseTarget(path)).Allowed {
					t.Fatalf("the answer for %s on %s changed:\n%s", name, path, merged)
				}
			}
			if was != nil && was.CrawlDelay() != is.CrawlDelay() {
				t.Fatalf("the delay of %s changed:\n%s", name, merged)
			}
			if common && (is.Judge(ParseTarget("/new")).Allowed || was.Judge(ParseTarget("/open")).Allowed && !is.Judge(ParseTarget("/open")).Allowed) {
				t.Fatalf("the common rules do not hold for %s:\n%s", name, merged)
			}
		}
		if slices.ContainsFunc([]string{"/", "/a/b", "/open"}, func(path string) bool { return after.Group("Denied").Judge(ParseTarget(path)).Allowed }) {
			t.Fatalf("the denied name may crawl:\n%s", merged)
		}
		rest := merged
		for line := range strings.Lines(text) {
			var found bool
			if _, rest, found = strings.Cut(rest, line); !found {
				t.Fatalf("lost %q:\n%s", line, merged)
			}
		}
	})
}
