package integration

import "testing"

func TestActionCases(t *testing.T) {
	play(t, []scenario{
		{
			"each kind of bot gets its own answer",
			site{
				config: `robots {
					deny ai scanner seo
					disallow /private/
					action block 402 "See /licence" for ai
					action redirect /licence for ClaudeBot
					action abort for scanner
					action tag for seo
				}
				handle {
					reverse_proxy {$APP}
				}`,
			},
			[]request{
				{ua: gpt, path: "/", status: 402, has: []string{"See /licence"}, header: headers{"Cache-Control": "no-store"}},
				{ua: claude, path: "/", status: 302, header: headers{"Location": "/licence", "Cache-Control": "no-store"}},
				{ua: claude, path: "/licence"},
				{ua: "Mozilla/5.0 zgrab/0.x", path: "/", status: dropped},
				{ua: "Mozilla/5.0 zgrab/0.x", path: "/robots.txt"},
				{ua: "Mozilla/5.0 (compatible; AhrefsBot/7.0)", path: "/", has: []string{"X-Robots-Verdict: disallowed"}},
				{ua: google, path: "/private/a", status: 403},
			},
		},
		{
			"a preset below a prefix",
			site{
				config: "robots {\npreset gitea /git\n}\nreverse_proxy {$APP}",
			},
			[]request{
				{ua: google, path: "/git/team/app/blame/branch/main/a.go", status: 403},
				{ua: google, path: "/git/team/app"},
				{ua: google, path: "/blog/2026/blame/culture"},
			},
		},
	})
}
