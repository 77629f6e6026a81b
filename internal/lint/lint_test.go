package lint

import (
	"fmt"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/robots"
)

func policy(t testing.TB, c enforce.Config, start string) *enforce.Policy {
	t.Helper()
	s, err := enforce.Compile(c)
	if err != nil {
		t.Fatal(err)
	}
	return s.With(start, bots.Builtin())
}

func summary(found []Finding) (all string) {
	for _, f := range found {
		all += fmt.Sprintf("%s:%d advice=%t %s; %s\n", f.File, f.Line, f.Advice, f.Message, f.Fix)
	}
	return all
}

func TestLintFinds(t *testing.T) {
	const star = "User-agent: *\n"
	for _, c := range []struct {
		text   string
		line   int
		advice bool
		says   string
	}{
		{star + "Dissallow: /a", 2, false, "typo"},
		{star + "Alow: /a", 2, false, `"Allow:"`},
		{star + "Disallow /a", 2, false, "colon"},
		{star + "Disallow：/a", 2, false, "U+FF1A"},
		{"User-agent: * Disallow: /a", 1, false, "several directives"},
		{star + "Disallow: /aDisallow: /b", 2, false, "several directives"},
		{"Disallow: /a", 1, false, "outside a group"},
		{star + "Disallow: https://example.com/a", 2, false, "full URL"},
		{star + "Disallow: blog.example/h", 2, false, "a host's name"},
		{star + "Disallow: “/a”", 2, false, "curly quotes"},
		{star + "Disallow:\u00a0/a", 2, false, "U+00A0"},
		{star + "Disallow: /caf\xe9", 2, false, "UTF-8"},
		{star + "Disallow: admin/", 2, false, "matches nothing"},
		{star + "Disallow: /a /b", 2, false, "one path"},
		{"User-agent: GPTBot, CCBot\nDisallow: /", 1, false, "first name"},
		{star + "Crawl-delay: 10s", 2, false, "Crawl-delay"},
		{"Sitemap: /sitemap.xml", 1, false, "relative"},
		{"User-agent: Okapi\nCrawl-delay: 1\n\nUser-agent: ZebraBot\nDisallow: /", 1, false, "joined"},
		{star + "Disallow: /", 2, false, "whole site"},
		{"User-agent: msnbot\nDisallow: /*", 2, false, "bingbot"},
		{star + strings.Repeat("Disallow: /a-long-path\n", 23000), 22262, false, "500 KiB"},
		{star + "Disallow: /a\nUser-agent: Googlebot\nDisallow: /b", 3, true, `"/a"`},
		{"User-agent: Google-Extended\nDisallow: /", 1, true, "cannot be enforced"},
		{star + "Noindex: /print/", 2, true, "noindex_lines"},
	} {
		found := Policy(policy(t, enforce.Config{}, c.text), "f")
		if len(found) != 1 || found[0].Line != c.line || found[0].Advice != c.advice || !strings.Contains(summary(found), c.says) {
			t.Errorf("%.60q: want line %d to say %s, got:\n%s", c.text, c.line, c.says, summary(found))
		}
	}
}

func TestLintIsQuietOnOrdinaryFiles(t *testing.T) {
	for _, text := range []string{
		"",
		"User-agent: *\nDisallow: /wp-admin/\nAllow: /wp-admin/admin-ajax.php\n\nSitemap: https://example.com/wp-sitemap.xml\n",
		"User-agent: Mediapartners-Google\nDisallow: \n\nUser-agent: *\nDisallow: /search\nAllow: /\n\nSitemap: https://a.example/sitemap.xml\n",
		"\ufeffuser-agent: *\r\ndisallow: /wiki/User:\r\nDisallow: /نامه\u200cها\r\nCrawl-delay: 0.5\r\nHost: a.example\r\nClean-param: a /b\r\n",
	} {
		if found := Policy(policy(t, enforce.Config{Deny: []string{"ai"}}, text), "f"); len(found) > 0 {
			t.Errorf("%q:\n%s", text, summary(found))
		}
	}
}

func TestLintOfAMergeNamesTheRightFile(t *testing.T) {
	config := enforce.Config{Rules: enforce.Rules{Disallow: []string{"/drafts/"}}, Tags: []robots.TagRule{{Pattern: "/drafts/a", Directives: []string{"noindex"}}}}
	got := summary(Policy(policy(t, config, "User-agent: *\nDisallow: /a\nSitemap: s.xml\n"), "f"))
	if !strings.Contains(got, Served+`:3 advice=false "Disallow: /drafts/" hides the noindex`) || !strings.Contains(got, "f:3 advice=false the Sitemap") {
		t.Errorf("got:\n%s", got)
	}
}

func TestFileName(t *testing.T) {
	for name, misnamed := range map[string]bool{
		"www/Robot.txt": true, "Robots.txt": true, "robots.txt.txt": true, "robots.text": true,
		"www/robots.txt": false, "staging-robots.txt": false, "robots2.txt": false, "-": false, "": false,
	} {
		if (len(FileName(name)) > 0) != misnamed {
			t.Errorf("%s: misnamed = %t", name, !misnamed)
		}
	}
}

func TestLintAdvisesOnTheConfig(t *testing.T) {
	config := enforce.Config{
		Deny: []string{"Claude"}, Exempt: []string{"GTPBot"}, Rules: enforce.Rules{Disallow: []string{"/a,"}},
		Groups: []enforce.Group{{Who: []string{"AhrefsBot"}, Rules: enforce.Rules{CrawlDelay: 1e9}}},
	}
	got := summary(Policy(policy(t, config, "User-agent: *\nDisallow: /search\n"), "f"))
	for _, want := range []string{`write "ClaudeBot"`, `write "GPTBot"`, `comma or backslash in "/a,"`, `may now crawl "/search"`} {
		if !strings.Contains(got, want) || strings.Contains(got, "advice=false") {
			t.Errorf("want advice with %s:\n%s", want, got)
		}
	}
}

func TestLintNoticesWhatAGroupOpens(t *testing.T) {
	for name, c := range map[string]struct {
		group enforce.Group
		opens bool
	}{
		"a purpose":     {enforce.Group{Who: []string{"seo"}, Rules: enforce.Rules{CrawlDelay: 1e9}}, true},
		"a second name": {enforce.Group{Who: []string{"GPTBot", "AhrefsBot"}, Rules: enforce.Rules{Allow: []string{"/private/a"}}}, true},
		"on purpose":    {enforce.Group{Who: []string{"seo"}, Rules: enforce.Rules{Allow: []string{"/"}}}, false},
		"repeated":      {enforce.Group{Who: []string{"seo"}, Rules: enforce.Rules{Disallow: []string{"/private/"}}}, false},
	} {
		config := enforce.Config{Deny: []string{"GPTBot"}, Groups: []enforce.Group{c.group}}
		if got := summary(Policy(policy(t, config, "User-agent: *\nDisallow: /private/\n"), "f")); strings.Contains(got, `may now crawl "/private/"`) != c.opens {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}
