package robots

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/caddyrobots/caddy-robots/internal/seeded"
)

// slowMatch is the obvious matcher: every rule in turn, as a regular expression.
func slowMatch(rules []Rule, target string) (result Result) {
	result.Allowed = true
	best := 0
	for i, r := range rules {
		patterns := []string{r.Pattern}
		if at := strings.LastIndex(r.Pattern, "/"); r.Allow && at >= 0 && strings.HasPrefix(r.Pattern[at:], "/index.htm") {
			patterns = append(patterns, r.Pattern[:at]+"/$")
		}
		for _, pattern := range patterns {
			if pattern == "" || pattern[0] != '/' && pattern[0] != '*' {
				continue
			}
			body, anchored := strings.CutSuffix(pattern, "$")
			body, length := encode(body, true)
			expr := "^" + strings.ReplaceAll(regexp.QuoteMeta(body), `\*`, ".*")
			if anchored {
				expr, length = expr+"$", length+1
			}
			if (length > best || length == best && r.Allow && !result.Allowed) && regexp.MustCompile(expr).MatchString(normalize(target)) {
				best, result = length, Result{r.Allow, &rules[i]}
			}
		}
	}
	return result
}

func joined(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(s []string) string { return strings.Join(s, "") })
}

var (
	anyPattern = joined("/", "/", "a", "b", "ab", "*", "*", "$", "?", "é", "%c3%a9", "%61", "%2F", "%2a", "/index.html")
	anyTarget  = rapid.Map(joined("/", "a", "a", "b", "ab", "*", "$", "?", "é", "%C3%A9", "%62", "%2f", "%", "index.html"), func(s string) string { return "/" + s })
)

func TestMatchEqualsTheSlowMatcher(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "User-agent: *\n"
		for _, pattern := range rapid.SliceOfN(anyPattern, 0, 12).Draw(t, "patterns") {
			text += Rule{Allow: rapid.Bool().Draw(t, "allow"), Pattern: rapid.SampledFrom([]string{"/", "/", "*", ""}).Draw(t, "start") + pattern}.String() + "\n"
		}
		f := Parse(text)
		for _, target := range rapid.SliceOfN(anyTarget, 4, 4).Draw(t, "targets") {
			if got, want := f.Group().Match(target), slowMatch(f.rules, target); got != want {
				t.Fatalf("%s under %q: got %v, want %v", target, text, got.Rule, want.Rule)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("\xef\xbb\xbfUser-agent: *\r\nDisallow: /a*b$\rAllow: /a/index.html # x\n", "/a/b")
	f.Add("useragent a\nCrawl-delay: 1\nNoindex: /x\nUser-agent: b/1\ndisalow: *\nSitemap: x", "/%61/../é?*")
	f.Fuzz(func(t *testing.T, text, target string) {
		file := Parse(text)
		Lint(file)
		IsRobotsTxt(text)
		merged := Parse(Merge(text, Additions{Groups: []NewGroup{{Names: []string{"Zebra-Denied"}, Deny: true}}}))
		if merged.Allowed("Zebra-Denied", target) {
			t.Errorf("the denied name may fetch %q", target)
		}
		for _, g := range file.Groups() {
			if got, want := g.Match(target), slowMatch(g.Rules(), target); got.Allowed != want.Allowed {
				t.Errorf("%s fetching %q: got %v, want %v", g.Name, target, got.Rule, want.Rule)
			}
			if whole, cut := namesOf(g.Name); whole != "zebra-denied" && cut != "zebra-denied" &&
				merged.Group(whole).Match(target).Allowed != g.Match(target).Allowed {
				t.Errorf("the merge changed the answer for %q", g.Name)
			}
		}
	})
}

// slowTarget takes no shortcut for a target that is normal or clean already.
func slowTarget(raw string) Target {
	sent, _ := encode("/"+strings.TrimPrefix(raw, "/"), false)
	return cleanTarget(sent)
}

func TestParseTargetEqualsTheLongWay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		raw := joined("/", "/", "/a", ".", "?", "abcde/", "%2E", "%2F", "%3F", "%2f", "%C3", "%25", "%20", "%40", "%", "é", "*", "x=1").Draw(t, "target")
		if got, want := ParseTarget(raw), slowTarget(raw); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q is %+v, want %+v", raw, got, want)
		}
	})
}

func FuzzTarget(f *testing.F) {
	for _, seed := range []string{"/a//b/../%2e%2E/c%2Fd?x=%zz", "", "*", "/é#", "/%25%34%31", "/a/.?"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		target := ParseTarget(raw)
		if slow := slowTarget(raw); !reflect.DeepEqual(target, slow) {
			t.Errorf("%q is %+v, but the long way %+v", raw, target, slow)
		}
		path := target.Path()
		if path[0] != '/' || strings.Contains(path, "//") || strings.Contains(path+"/", "/../") || strings.Contains(path+"/", "/./") {
			t.Errorf("%q is cleaned to %q", raw, path)
		}
		if again := ParseTarget(target.clean()); again.clean() != target.clean() {
			t.Errorf("%q is cleaned to %q, and that to %q", raw, target.clean(), again.clean())
		}
		if strings.ContainsFunc(target.sent+target.clean(), func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Errorf("%q is not printable as %+v", raw, target)
		}
	})
}

func TestJudgeSeesThroughSpellings(t *testing.T) {
	g := Parse("User-agent: *\nDisallow: /private/\nDisallow: /a.html$\nDisallow: /x/y\nAllow: /x%2Fy\nAllow: /pub/\nDisallow: /café\n").Group()
	for target, want := range map[string]bool{
		"/private/a": false, "//private/a": false, "/./private/a": false, "/pub/../private/a": false, "/pub/%2e%2e/private/a": false,
		"/pub/..%2Fprivate/a": false, "/private%2Fa": false, "/priv%61te/a": false, "/#/../private/a": false, "/private/../pub/a": false,
		"/a.html?": false, "/a.html/.": false, "/a.html/x/..": false, "/caf%c3%a9": false, "/x%2Fy/../../private/a": false,
		"/%zz/../private/a": false, "/%zz/..%2fprivate/a": false,
		"/private": true, "/PRIVATE/a": true, "/priv%2561te/a": true, "/a.html?x": true, "/pub/?to=/../private/": true, "/x%2Fy": true,
	} {
		if got := g.Judge(ParseTarget(target)); got.Allowed != want {
			t.Errorf("%s: allowed = %t by %v", target, got.Allowed, got.Rule)
		}
	}
}

func TestGroupsJoinedByAccident(t *testing.T) {
	f := Parse("User-agent: bingbot\nCrawl-delay: 2.5\nNoindex: /x\n\nUser-agent: ZebraBot\nDisallow: /\n")
	bing, zebra, root := f.Group("bingbot"), f.Group("zebrabot"), ParseTarget("/")
	if bing.Match("/").Allowed || !bing.Judge(root).Allowed || zebra.Judge(root).Allowed {
		t.Error("RFC 9309 joins the groups, and a server refuses only ZebraBot")
	}
	if bing.CrawlDelay().Seconds() != 2.5 || zebra.CrawlDelay() != 0 || len(bing.Noindex()) != 1 || len(zebra.Noindex()) != 0 {
		t.Error("Crawl-delay and Noindex are bingbot's alone")
	}
}

func TestManyWildcards(t *testing.T) {
	text, path := "User-agent: *\nDisallow: /"+strings.Repeat("*a", 2000)+"*b\n", "/"
	for i := range 2000 {
		text += fmt.Sprintf("Disallow: /*k%d-*z*q$\n", i)
		path += fmt.Sprintf("k%d-za", i)
	}
	g := Parse(text).Group()
	if !g.Match(path).Allowed || g.Match(path+"q").Allowed || g.Match(path+"b").Rule.Line != 2 {
		t.Error("wrong answer")
	}
	if !g.Affords(ParseTarget(path[:AlwaysAffordable])) || g.Affords(ParseTarget(strings.Repeat(path, 64))) {
		t.Error("the limit is not between 8 KiB and 1 MB")
	}
}

func TestMatchDoesNotAllocate(t *testing.T) {
	f := Parse("User-agent: Googlebot\nDisallow: /*/b/*.pdf$\nAllow: /a\n")
	if n := testing.AllocsPerRun(10, func() { f.Group("Googlebot").Judge(ParseTarget("/a/b/c.pdf?x=1")) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAnOddAllowExcusesOnlyItsOwnKindOfSpelling(t *testing.T) {
	g := Parse("User-agent: *\nDisallow: /private/\nDisallow: /a\nAllow: /*?\nAllow: /*%2Fok\n").Group()
	for target, want := range map[string]bool{
		"/a?": true, "/private%2Fok": true, "//private/x?a": false, "//private/x?": false, "/private%2Fx?a": false, "/./private%2Fok": false,
	} {
		if got := g.Judge(ParseTarget(target)); got.Allowed != want {
			t.Errorf("%s: allowed = %t by %v", target, got.Allowed, got.Rule)
		}
	}
}

func TestRepeatedAndScatteredNamesStaySmall(t *testing.T) {
	text := "User-agent: *\nDisallow: /g\n" + strings.Repeat("User-agent: *\n", 100) + strings.Repeat("Noindex: /n\n", 100) + "User-agent: joined\nDisallow: /j\n"
	for i := range 100 {
		text += fmt.Sprintf("User-agent: *\nUser-agent: b%d\nDisallow: /p%d$\n", i, i)
	}
	f := Parse(text)
	g := f.Group()
	if len(g.Noindex()) != 100 || len(g.tries) != 1 {
		t.Errorf("%d Noindex lines, %d tries", len(g.Noindex()), len(g.tries))
	}
	if g.Judge(ParseTarget("/p7")).Allowed || g.Match("/j").Allowed || !g.Judge(ParseTarget("/j")).Allowed || !f.Allowed("b8", "/p7") {
		t.Error("an answer changed")
	}
}

func TestAFileWithoutAGroupSaysNothing(t *testing.T) {
	g := Parse("# empty").Group("Googlebot")
	if g.CrawlDelay() != 0 || g.Rules() != nil || g.Noindex() != nil || !g.Match("/").Allowed {
		t.Error("the nil group has something to say")
	}
}
