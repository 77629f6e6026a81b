package robots_test

import (
	"fmt"

	"github.com/caddyrobots/caddy-robots/robots"
)

func Example() {
	f := robots.Parse("User-agent: *\nDisallow: /admin/\nAllow: /admin/help\n")
	fmt.Println(f.Allowed("ZebraBot", "https://example.com/admin/users"))
	fmt.Println(f.Allowed("ZebraBot", "/admin/help"))
	// Output:
	// false
	// true
}

func ExampleGroup_Match() {
	f := robots.Parse("User-agent: Googlebot\nDisallow: /*.pdf$\n")
	// Googlebot-Image obeys its own group if there is one, and else Googlebot's.
	result := f.Group("Googlebot-Image", "Googlebot").Match("/papers/a.pdf")
	fmt.Printf("allowed: %t, by %q on line %d\n", result.Allowed, result.Rule, result.Rule.Line)
	// Output: allowed: false, by "Disallow: /*.pdf$" on line 2
}

func ExampleMerge() {
	fmt.Print(robots.Merge("# ours\nUser-agent: *\nAllow: /beta/\n", robots.Additions{
		Rules:  []robots.Rule{{Pattern: "/beta/"}},
		Groups: []robots.NewGroup{{Names: []string{"GPTBot"}, Deny: true}},
	}))
	// Output:
	// # ours
	// User-agent: *
	// # overridden: Allow: /beta/
	// Disallow: /beta/
	//
	// User-agent: GPTBot
	// Disallow: /
}

func ExampleLint() {
	for _, p := range robots.Lint(robots.Parse("User-agent: *\nDisallow: https://example.com/tmp/\n")) {
		fmt.Printf("%d: %s; %s\n", p.Line, p.Message, p.Fix)
	}
	// Output: 2: "https://example.com/tmp/" is a full URL, which matches nothing; write only the path, "/tmp/"
}

func ExampleTags_Match() {
	tags := robots.NewTags([]robots.TagRule{
		{Pattern: "/drafts/", Directives: []string{"noindex"}},
		{Pattern: "/*.pdf$", Directives: []string{"nosnippet"}, For: "googlebot"},
	})
	fmt.Printf("%q\n", tags.Match(robots.ParseTarget("/drafts/a.pdf")).AppendLines(nil))
	// Output: ["googlebot: nosnippet" "noindex"]
}
