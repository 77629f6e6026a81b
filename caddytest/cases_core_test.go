package integration

import "testing"

func TestCoreCases(t *testing.T) {
	play(t, []scenario{
		{
			"generated file, enforced",
			site{
				config: `
				robots {
					deny ai-training
					disallow /search /admin/ /*.json$
					allow /search/about
					sitemap /sitemap.xml
				}
				header Cache-Control "public, max-age=3600"
				reverse_proxy {$APP}
			`,
			},
			[]request{
				{ua: gpt, path: "/robots.txt", send: headers{"Host": "shop.example"}, has: []string{"User-agent: GPTBot", "User-agent: Google-Extended", "Disallow: /admin/", "Sitemap: http://shop.example/sitemap.xml"}, header: headers{"Content-Type": "text/plain"}},
				{ua: gpt, method: "HEAD", path: "/robots.txt"},
				{ua: gpt, path: "/", status: 403, has: []string{"/robots.txt"}, header: headers{"Cache-Control": "no-store"}},
				{ua: gpt, method: "POST", path: "/form", status: 403},
				{ua: "gptbot/1.2", path: "/", status: 403},
				{ua: "GPTBot/1.2 Googlebot/2.1", path: "/", status: 403},
				{ua: "meta-externalagent/1.1", path: "/", status: 403},
				{ua: "facebookexternalhit/1.1", path: "/"},
				{ua: "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.4 Safari/605.1.15 (Applebot/0.1; +http://www.apple.com/go/applebot)", path: "/"},
				{ua: "git/2.54.0 (Windows 11) vscode/1.123.0 (Visual Studio Code)", path: "/r.git/info/refs"},
				{ua: google, path: "/", has: []string{"X-Robots-Bot: Googlebot", "X-Robots-Purpose: search", "X-Robots-Verdict: allowed"}, header: headers{"Vary": ""}},
				{ua: google, path: "/search?q=1", status: 403},
				{ua: google, path: "/search/about"},
				{ua: google, path: "/Admin/"},
				{ua: google, path: "/a.json", status: 403},
				{ua: google, path: "/a.json.html"},
				{ua: unknown, path: "/admin/x", status: 403},
				{ua: unknown, path: "//admin/x", status: 403},
				{ua: unknown, path: "/%61dmin/x", status: 403},
				{ua: unknown, path: "/pub/..%2fadmin/x", status: 403},
				{ua: unknown, path: "/robots.txt/../admin/x", status: 403},
				{ua: chrome, path: "/admin/x", send: headers{"X-Robots-Bot": "Googlebot"}, lacks: []string{"Googlebot"}},
			},
		},
		{
			"everything disallowed, and the people and services that must not notice",
			site{
				config: `
				robots {
					disallow /
				}
				reverse_proxy {$APP}
			`,
			},
			[]request{
				{ua: google, path: "/", status: 403},
				{ua: unknown, path: "/", status: 403},
				{ua: unknown, path: "/.well-known/acme-challenge/t"},
				{ua: unknown, method: "POST", path: "/hook"},
				{ua: "AdsBot-Google (+http://www.google.com/adsbot.html)", path: "/"},
				{ua: "Mozilla/5.0 (Linux; Android 10; CUBOT_P20) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Mobile Safari/537.36", path: "/"},
				{ua: "git/2.54.0", path: "/r.git/info/refs?service=git-upload-pack"},
				{ua: "Mozilla/5.0 (compatible; Miniflux/2.2.0; +https://miniflux.app)", path: "/feed/"},
				{ua: "Feedly/1.0 (+http://www.feedly.com/fetcher.html; like FeedFetcher-Google)", path: "/feed/", has: []string{"X-Robots-Purpose: feed"}},
				{ua: "Mozilla/5.0+(compatible; UptimeRobot/2.0; http://www.uptimerobot.com/)", path: "/health", has: []string{"X-Robots-Purpose: monitor"}},
				{ua: "TelegramBot (like TwitterBot)", path: "/", has: []string{"X-Robots-Purpose: preview"}},
				{ua: "http.rb/5.1.1 (Mastodon/4.2.1; +https://spider.example/)", path: "/users/a"},
				{ua: "WordPress/6.5; https://robots.example", path: "/wp-cron.php"},
				{ua: "ReadYou/{env.HOME}(26)", path: "/api", lacks: []string{"ReadYou//"}},
				{ua: "curl/8.5.0", path: "/"},
				{path: "/"},
			},
		},
		{
			"a file: one crawler free, one shut out, the rest kept from two folders",
			site{
				config: `
				robots {
					from file robots.txt
				}
				reverse_proxy {$APP}
			`,
				files: map[string]string{
					"robots.txt": "\ufeffUser-agent: Googlebot\r\nDisallow:\r\nUser-agent: msnbot\r\nUser-agent: MJ12bot\r\nUser-agent: Okapi\r\nUser-agent: Mozilla\r\nDisallow:*\r\n# the rest\r\nUser-agent:*\r\nDisallow: /cache/\r\nDisallow: /logs # and logs.php\r\nDisallow: /café\r\n",
				},
			},
			[]request{
				{ua: google, path: "/logs"},
				{ua: "Googlebot-Image/1.0", path: "/logs"},
				{ua: "Mozilla/5.0 (compatible; Google-InspectionTool/1.0)", path: "/logs"},
				{ua: "msnbot/2.0b (+http://search.msn.com/msnbot.htm)", path: "/", status: 403},
				{ua: "Mozilla/5.0 (compatible; MJ12bot/v1.4.8; http://mj12bot.com/)", path: "/", status: 403},
				{ua: "Okapi/3.1", path: "/", status: 403},
				{ua: chrome, path: "/logs"},
				{ua: unknown, path: "/logs.php", status: 403},
				{ua: unknown, path: "/caf%c3%a9", status: 403},
				{ua: unknown, path: "/cache"},
			},
		},
		{
			"a Crawl-delay between two User-agent lines shuts nobody out",
			site{
				config: `
				robots {
					from file robots.txt
				}
				reverse_proxy {$APP}
			`,
				files: map[string]string{
					"robots.txt": "User-agent: bingbot\nCrawl-delay: 2\n\nUser-agent: ZebraBot\nDisallow: /\n",
				},
			},
			[]request{
				{ua: bing, path: "/"},
				{ua: unknown, path: "/", status: 403},
			},
		},
		{
			"naming a crawler does not open the common paths to it",
			site{
				config: `
				robots {
					disallow /private/
					group GPTBot {
						disallow /news/
					}
					group * {
						disallow /search
					}
				}
				reverse_proxy {$APP}
			`,
			},
			[]request{
				{ua: gpt, path: "/private/a", status: 403},
				{ua: gpt, path: "/news/a", status: 403},
				{ua: gpt, path: "/search"},
				{ua: google, path: "/search", status: 403},
			},
		},
		{
			"runs first, on the original URL",
			site{
				config: `
				handle_path /app/* {
					respond "app"
				}
				handle {
					rewrite * /index.html
					respond "fallback"
				}
				redir /old /new
				robots {
					disallow /app/private /old
				}
			`,
			},
			[]request{
				{ua: google, path: "/app/private", status: 403},
				{ua: google, path: "/old", status: 403},
				{ua: google, path: "/app/open", has: []string{"app"}},
				{ua: google, path: "/robots.txt", has: []string{"Disallow: /app/private"}, lacks: []string{"fallback"}},
			},
		},
		{
			"tag instead of block, and act on the matcher",
			site{
				config: `
				robots {
					disallow /private/
					action tag
				}
				@late {
					path /private/late
					bot {
						verdict disallowed
					}
				}
				respond @late "{http.robots.bot} {http.robots.purpose} {http.robots.verdict}" 410
				@ai bot ai
				redir @ai /licence
				reverse_proxy {$APP}
			`,
			},
			[]request{
				{ua: google, path: "/private/a", send: headers{"Connection": "X-Robots-Verdict"}, has: []string{"X-Robots-Verdict: disallowed"}},
				{ua: google, path: "/private/late", status: 410, has: []string{"Googlebot search disallowed"}},
				{ua: chrome, path: "/private/late"},
				{ua: claude, path: "/", status: 302},
			},
		},
		{
			"X-Robots-Tag",
			site{
				config: `
				robots {
					noindex /drafts/ /*.pdf$ /gone/
					nofollow /drafts/links
					robots_tag /drafts/public index
					robots_tag /news/ nosnippet for googlebot
				}
				handle /gone/* {
					error 404
				}
				handle /drafts/own {
					header X-Robots-Tag "noindex, noarchive"
					respond "own"
				}
				reverse_proxy {$APP}
			`,
			},
			[]request{
				{ua: chrome, path: "/", tag: []string{}},
				{ua: chrome, path: "/drafts/a", tag: []string{"noindex"}},
				{ua: google, path: "/drafts/a", tag: []string{"noindex"}},
				{ua: chrome, path: "/%64rafts/a", tag: []string{"noindex"}},
				{ua: chrome, path: "/x/y.pdf", tag: []string{"noindex"}},
				{ua: chrome, path: "/drafts/links", tag: []string{"noindex", "nofollow"}},
				{ua: chrome, path: "/drafts/public", tag: []string{"index"}},
				{ua: chrome, path: "/drafts/own", tag: []string{"noindex", "noarchive"}},
				{ua: chrome, path: "/gone/a", status: 404, tag: []string{"noindex"}},
				{ua: chrome, path: "/news/a", tag: []string{"googlebot: nosnippet"}},
				{ua: chrome, path: "/robots.txt", lacks: []string{"Disallow: /drafts/"}},
			},
		},
	})
}
