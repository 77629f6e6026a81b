package robots

import (
	"fmt"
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
		"allow, the delay and the signal stay out of a closed group": {
			"User-agent: A\nDisallow: /\n\nUser-agent: B\nCrawl-delay: 9\nDisallow: /pub\n",
			Additions{Rules: []Rule{{Allow: true, Pattern: "/pub"}}, ContentSignal: "ai-train=no", CrawlDelay: 1500 * time.Millisecond},
			"User-agent: A\nDisallow: /\n\n" +
				"User-agent: B\nContent-Signal: ai-train=no\nCrawl-delay: 1.5\n# overridden: Crawl-delay: 9\n# overridden: Disallow: /pub\nAllow: /pub\n\n" +
				"User-agent: *\nContent-Signal: ai-train=no\nCrawl-delay: 1.5\nAllow: /pub\n",
		},
		"allow stays out of a denied name's other group": {
			"", Additions{Rules: []Rule{{Allow: true, Pattern: "/"}}, Groups: append(deny("A"), NewGroup{Names: []string{"A", "*"}, Rules: []Rule{{Allow: true, Pattern: "/b"}}})},
			"User-agent: A\nDisallow: /\n\nUser-agent: *\nAllow: /b\nAllow: /\n\nUser-agent: A\nAllow: /b\n",
		},
		"a rule is not copied where it changes nothing": {
			"User-agent: A\nDisallow: /\nUser-agent: B\nDisallow: /\nAllow: /pub\nUser-agent: *\nDisallow: /x\n", Additions{Rules: []Rule{{Pattern: "/x/y"}, {Pattern: "/pub/z"}}},
			"User-agent: A\nDisallow: /\nUser-agent: B\nDisallow: /\nAllow: /pub\nDisallow: /pub/z\nUser-agent: *\nDisallow: /x\nDisallow: /x/y\nDisallow: /pub/z\n",
		},
		"nothing is copied into a preference": {
			"User-agent: __usage_ai-training\nUser-agent: A\nDisallow: /paid/\n", Additions{Rules: []Rule{{Allow: true, Pattern: "/paid/"}}, CrawlDelay: time.Second},
			"# overridden: User-agent: __usage_ai-training\nUser-agent: A\nCrawl-delay: 1\n# overridden: Disallow: /paid/\nAllow: /paid/\n\n" +
				"User-agent: __usage_ai-training\nDisallow: /paid/\n\nUser-agent: *\nCrawl-delay: 1\nAllow: /paid/\n",
		},
		"a signal's path may hold a comma or start with a wildcard": {
			"User-agent: *\nContent-Signal: *.doc ai-train=yes\nDisallow:\n", Additions{ContentSignals: []string{"search=yes", "/c,d/ search=no"}},
			"User-agent: *\nContent-Signal: search=yes\nContent-Signal: /c,d/ search=no\nContent-Signal: *.doc ai-train=yes\nDisallow:\n",
		},
		"signals merge by key and path": {
			"User-agent: *\nContent-Signal: Search = no, ai-input=no\nContent-Signal: /paid/ ai-train=no\nDisallow:\n", Additions{ContentSignals: []string{"search=yes", "/new/ use=full"}},
			"User-agent: *\nContent-Signal: search=yes, ai-input=no\nContent-Signal: /new/ use=full\n# overridden: Content-Signal: Search = no, ai-input=no\n" +
				"Content-Signal: /paid/ ai-train=no\nDisallow:\n",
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
		merged := mergeAs(rapid.SampledFrom([]layout{inPlace, gathered, onTop}).Draw(t, "layout"), text, add)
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
		whole, moved := MergeLines(text, add)
		for i, line := range slices.Collect(strings.Lines(text)) {
			if got := strings.Split(whole, "\n")[moved[i]-1]; strings.TrimPrefix(got, "# overridden: ") != strings.TrimSuffix(line, "\n") {
				t.Fatalf("line %d has not moved to %d:\n%s", i+1, moved[i], whole)
			}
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

func mergeAs(layout layout, text string, add Additions) string {
	m := newMerger(parseOutline(text), add, newCommon(add), layout)
	m.editBlocks()
	merged, _ := m.write(text)
	return merged
}

// Leaving a rule out, or writing it elsewhere, gives the answers that copying it into each group would.
func TestEveryLayoutMeansTheSame(t *testing.T) {
	anyRule := rapid.Custom(func(t *rapid.T) Rule {
		return Rule{Allow: rapid.Bool().Draw(t, "allow"), Pattern: rapid.SampledFrom([]string{"/", "/a", "/a/b", "/a/b/c", "/*b$", "*c", "/new"}).Draw(t, "pattern")}
	})
	rapid.Check(t, func(t *rapid.T) {
		own, add := rapid.SliceOfN(anyRule, 1, 4).Draw(t, "own"), Additions{Rules: rapid.SliceOfN(anyRule, 1, 3).Draw(t, "added")}
		text, c := "User-agent: A\n"+strings.Join(ruleLines(own), "\n"), newCommon(add)
		withAllows := !closes(own)
		kept := slices.DeleteFunc(shaped(own), func(r shapedRule) bool { return c.overrules(r, withAllows) })
		want := Parse("User-agent: A\n" + strings.Join(ruleLines(rulesOnly(slices.Concat(kept, c.rulesFor(withAllows)))), "\n"))
		for _, layout := range []layout{inPlace, gathered, onTop} {
			got := Parse(mergeAs(layout, text, add))
			for _, path := range []string{"/", "/a", "/a/b", "/a/b/c", "/b", "/c", "/new"} {
				if got.Allowed("A", path) != want.Allowed("A", path) {
					t.Fatalf("%s in layout %d:\n%s", path, layout, got)
				}
			}
		}
	})
}

func TestAMergeStaysInProportion(t *testing.T) {
	add := Additions{Groups: []NewGroup{{Names: []string{"Denied"}, Deny: true}}, CrawlDelay: time.Second}
	for i := range 30 {
		add.Rules = append(add.Rules, Rule{Pattern: fmt.Sprintf("/some/costly/path/%d/", i)})
	}
	groups := func(n int, rule string) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, "User-agent: %c%c%c%cbot\n%s\n\n", 'a'+i%26, 'a'+i/26%26, 'a'+i/676%26, 'a'+i/17576, rule)
		}
		return text.String() + "User-agent: Googlebot\nDisallow: /g\n\nUser-agent: *\nDisallow: /x\n"
	}
	for _, text := range []string{groups(600, "Disallow: /"), groups(600, "Disallow: /a"), groups(60_000, "Disallow: /a")} {
		merged := Merge(text, add)
		if strings.Contains(text, "/a") && len(merged) > 2*len(text) || !strings.Contains(text, "/a") && len(merged) > len(text)*3/2 {
			t.Errorf("%d bytes have become %d", len(text), len(merged))
		}
		read, whole := Parse(merged[:min(len(merged), GoogleReads)]), Parse(merged)
		if read.Allowed("Denied", "/") || read.Allowed("Googlebot", "/some/costly/path/29/") || read.Allowed("Other", "/some/costly/path/29/") {
			t.Errorf("of %d bytes, Google does not read the additions", len(text))
		}
		if whole.Allowed("bwaabot", "/some/costly/path/29/") || whole.Allowed("bwaabot", "/a") || whole.Allowed("Other", "/x") || !whole.Allowed("Googlebot", "/x") {
			t.Errorf("of %d bytes, a group has lost its meaning", len(text))
		}
	}
}
