package integration

import "testing"

func TestSiteFileCases(t *testing.T) {
	play(t, []scenario{
		{
			"one word enforces the app's own file",
			site{
				config: "robots\nreverse_proxy {$APP}",
				files: map[string]string{
					"app/robots.txt": "# ours\nUser-agent: *\nDisallow: /wp-admin/\nAllow: /wp-admin/admin-ajax.php\nNoindex: /print/\n\nUser-agent: Go-http-client\nDisallow: /\n",
				},
			},
			[]request{
				{ua: google, path: "/wp-admin/", status: 403},
				{ua: google, path: "/wp-admin/admin-ajax.php"},
				{ua: google, path: "/print/a", tag: []string{}},
				{ua: "Go-http-client/1.1", method: "POST", path: "/hook"},
				{ua: google, path: "/robots.txt", has: []string{"# ours\nUser-agent: *\nDisallow: /wp-admin/\n"}},
			},
		},
		{
			"the first request of all is still served by its own route",
			site{
				config: `
				robots
				root * www
				encode gzip
				handle /api/* {
					respond "api"
				}
				handle {
					file_server
				}
			`,
				files: map[string]string{
					"www/robots.txt": "User-agent: *\nDisallow: /api/private\n",
					"www/page.txt":   "page",
					"robots.txt":     "User-agent: *\nDisallow: /\n",
				},
			},
			[]request{
				{ua: google, path: "/page.txt", send: headers{"Range": "bytes=0-1"}, status: 206, has: []string{"pa"}},
				{ua: google, path: "/api/private", status: 403},
				{ua: google, path: "/api/open", has: []string{"api"}},
			},
		},
		{
			"the Caddyfile adds to the app's file, and wins",
			site{
				config: `
				robots {
					deny GPTBot
					disallow /beta/
				}
				reverse_proxy {$APP}
			`,
				files: map[string]string{
					"app/robots.txt": "User-agent: GPTBot\nUser-agent: Googlebot\nAllow: /\n\nUser-agent: *\nDisallow: /cart\n\nLicense: https://shop.example/license.xml\nSitemap: https://shop.example/s.xml\n",
				},
			},
			[]request{
				{ua: gpt, path: "/", status: 403},
				{ua: google, path: "/cart"},
				{ua: google, path: "/beta/a", status: 403},
				{ua: unknown, path: "/cart", status: 403},
				{ua: chrome, path: "/robots.txt", has: []string{"License: https://shop.example/license.xml", "Sitemap: https://shop.example/s.xml"}},
			},
		},
		{
			"added groups do not join a last group that has no rule; Noindex lines on request",
			site{
				config: `
				robots {
				deny GPTBot
				noindex_lines
				}
				reverse_proxy {$APP}
			`,
				files: map[string]string{
					"app/robots.txt": "User-agent: *\nCrawl-delay: 1\nNoindex: /print/",
				},
			},
			[]request{
				{ua: google, path: "/print/a", tag: []string{"noindex"}},
				{ua: google, path: "/robots.txt", has: []string{"Disallow:\n"}},
				{ua: gpt, path: "/", status: 403},
			},
		},
		{
			"a single-page app has no robots.txt",
			site{
				config: `
				robots {
					disallow /account
				}
				root * www
				try_files {path} /index.html
				file_server
			`,
				files: map[string]string{
					"www/index.html": "<!doctype html><title>App</title>",
				},
			},
			[]request{
				{ua: google, path: "/robots.txt", has: []string{"Disallow: /account"}, lacks: []string{"doctype"}},
				{ua: google, path: "/", has: []string{"App"}},
			},
		},
		{
			"a file saved by Notepad as Unicode",
			site{
				config: "robots {\nfrom file robots.txt\n}\nreverse_proxy {$APP}",
				files: map[string]string{
					"robots.txt": utf16("User-agent: *\r\nDisallow: /Temp/\r\n"),
				},
			},
			[]request{
				{ua: google, path: "/Temp/a", status: 403},
				{ua: google, path: "/robots.txt", has: []string{"Disallow: /Temp/"}},
			},
		},
	})
}
