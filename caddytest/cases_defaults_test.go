package integration

import "testing"

func TestDefaultCases(t *testing.T) {
	play(t, []scenario{
		{
			"behind a TLS proxy that trusted_proxies does not list",
			site{
				config: "robots\n@plain header X-Forwarded-Proto http\nredir @plain https://{host}{uri} 301\nreverse_proxy {$APP}\n",
				files:  map[string]string{"app/robots.txt": "User-agent: *\nDisallow: /cart\n"},
			},
			[]request{
				{ua: google, path: "/robots.txt", send: headers{"X-Forwarded-Proto": "https"}, has: []string{"Disallow: /cart"}},
				{ua: google, path: "/cart", send: headers{"X-Forwarded-Proto": "https"}, status: 403},
			},
		},
		{
			"behind a port mapping, with an app that redirects to its public address",
			site{
				config: "robots {\n\tdeny GPTBot\n}\n@elsewhere expression `{hostport} != \"blog.example:8080\"`\nredir @elsewhere http://blog.example:8080{uri} 301\nreverse_proxy {$APP}\n",
				files:  map[string]string{"app/robots.txt": "User-agent: *\nDisallow: /wp-admin/\n"},
			},
			[]request{
				{ua: google, path: "/robots.txt", send: headers{"Host": "blog.example:8080"}, has: []string{"Disallow: /wp-admin/", "User-agent: GPTBot"}},
				{ua: google, path: "/wp-admin/", send: headers{"Host": "blog.example:8080"}, status: 403},
			},
		},
		{
			"a site that was closed for a deploy is open as soon as its file says so",
			site{
				config: "robots\nreverse_proxy {$APP}",
				files:  map[string]string{"app/robots.txt": "User-agent: *\nDisallow: /\n"},
			},
			[]request{
				{ua: google, path: "/a", status: 403},
				{ua: google, path: "/robots.txt", set: map[string]string{"app/robots.txt": "User-agent: *\nDisallow: /cart\n"}, has: []string{"Disallow: /cart"}},
				{ua: google, path: "/a"},
			},
		},
		{
			"a site that answers only its CDN keeps its file, and shows it to no one else",
			site{
				config: `robots {
					deny GPTBot
				}
				@cdn header X-Origin-Key k
				handle @cdn {
					reverse_proxy {$APP}
				}
				handle {
					respond 404
				}`,
				files: map[string]string{"app/robots.txt": "User-agent: *\nDisallow: /back-office/\n"},
			},
			[]request{
				{ua: google, path: "/robots.txt", send: headers{"X-Origin-Key": "k"}, has: []string{"Disallow: /back-office/", "User-agent: GPTBot"}},
				{ua: google, path: "/robots.txt", lacks: []string{"back-office"}},
				{ua: gpt, path: "/", send: headers{"X-Origin-Key": "k"}, status: 403},
			},
		},
		{
			"a site's own block adds to an imported one",
			site{
				caddyfile: `(bots) {
					robots {
						deny ai-training
					}
				}
				:{$PORT} {
					import bots
					robots {
						group GPTBot
						disallow /guide/
						exempt /licence
						action block 402
					}
					reverse_proxy {$APP}
				}`,
			},
			[]request{
				{ua: gpt, path: "/"},
				{ua: claude, path: "/", status: 402},
				{ua: claude, path: "/licence"},
				{ua: google, path: "/guide/", status: 402},
			},
		},
		{
			"a dry run after an import refuses nothing",
			site{
				config: `robots {
				deny ai-training
				}
				robots {
				action tag
				disallow /guide/
				}
				reverse_proxy {$APP}`,
			},
			[]request{
				{ua: google, path: "/guide/", has: []string{"X-Robots-Verdict: disallowed"}},
				{ua: gpt, path: "/", has: []string{"X-Robots-Verdict: disallowed"}},
			},
		},
		{
			"private_ranges means what it means elsewhere in Caddy",
			site{
				config: "robots {\ndisallow /x\nexempt private_ranges\n}\nreverse_proxy {$APP}",
			},
			[]request{
				{ua: unknown, path: "/x"},
			},
		},
		{
			"services that say bot, at an app that ships a closed file",
			site{
				config: "robots\nreverse_proxy {$APP}",
				files:  map[string]string{"app/robots.txt": "User-agent: *\nDisallow: /\n"},
			},
			[]request{
				{ua: "Nextcloud-Server-Crawler/33.0.1", path: "/ocm-provider/"},
				{ua: "PixelFedBot/1.0.0 (Pixelfed/0.12.5; +https://photos.example)", path: "/users/a"},
				{ua: "Koj Bot", path: "/"},
				{ua: "AppSignalBot/1.0 (+https://monitor.example)", path: "/"},
				{ua: "Mozilla/5.0 (compatible; AnytypeBot/1.0; +https://notes.example/bot)", path: "/"},
				{ua: "WPMU DEV Broken Link Checker Local Engine", path: "/"},
				{ua: "CoolBot/0.1 (bots@wiki.example) mwclient/0.10.1", path: "/api.php?action=query"},
				{ua: unknown, path: "/_matrix/client/v3/sync", send: headers{"Authorization": "Bearer t"}},
				{ua: unknown, path: "/users/a", send: headers{"Accept": "application/activity+json"}},
				{ua: unknown, path: "/.well-known/nodeinfo"},
				{ua: unknown, path: "/feed.xml"},
				{ua: unknown, path: "/calendar.ics"},
				{ua: unknown, path: "/health"},
				{ua: "Claude-User", path: "/mcp", send: headers{"Authorization": "Bearer t"}},
				{ua: "Claude-User", path: "/.well-known/oauth-protected-resource"},
				{ua: "Claude-User", path: "/article", status: 403},
				{ua: unknown, path: "/article", status: 403},
				{ua: unknown, path: "/article", send: headers{"Accept": "text/html,application/xml;q=0.9,*/*;q=0.8"}, status: 403},
				{ua: gpt, path: "/feed.xml", send: headers{"Accept": "application/json"}, status: 403},
			},
		},
		{
			"a rule that names a feed still holds",
			site{
				config: "robots {\ndisallow /feed.xml\n}\nreverse_proxy {$APP}",
			},
			[]request{
				{ua: unknown, path: "/feed.xml", status: 403},
			},
		},
		{
			"a denied crawler can read the site's terms",
			site{
				config: "robots {\ndeny ai-training *\n}\nreverse_proxy {$APP}",
				files:  map[string]string{"app/robots.txt": "License: https://shop.example/license.xml\n"},
			},
			[]request{
				{ua: gpt, path: "/.well-known/tdmrep.json"},
				{ua: gpt, path: "/robots.txt", send: headers{"Host": "shop.example"}, has: []string{"License:"}},
				{ua: gpt, path: "/license.xml", send: headers{"Host": "shop.example"}},
				{ua: "AdsTxtCrawler/1.0", path: "/ads.txt"},
				{ua: gpt, path: "/page", status: 403},
			},
		},
		{
			"the catalogue's purposes",
			site{
				config: "robots {\ndeny ai\n}\nreverse_proxy {$APP}",
			},
			[]request{
				{ua: "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; KimiBot/1.0; +https://ai.example/crawlers", path: "/", status: 403},
				{ua: "Mozilla/5.0 (compatible; WARDBot/1.0; http://monitor.example/robot)", path: "/"},
			},
		},
		{
			"the shared opt-out from training, and Bing's directives",
			site{
				config: `robots {
					deny ai-training
					content_signal search=yes
					content_signal /news/ ai-input=no
					robots_tag /paid/ ai-training:disallow ai-grounding:disallowextended for bingbot
				}
				reverse_proxy {$APP}`,
				files: map[string]string{"app/robots.txt": "User-agent: *\nContent-Signal: /paid/ ai-train=no\nDisallow: /cart\n"},
			},
			[]request{
				{ua: chrome, path: "/robots.txt", has: []string{"User-agent: __usage_ai-training\nDisallow: /\n", "\nContent-Signal: /paid/ ai-train=no", "Content-Signal: /news/ ai-input=no"}},
				{ua: bing, path: "/paid/a", header: headers{"X-Robots-Tag": "ai-training:disallow"}},
			},
		},
		{
			"a made-up forwarding header does not save a fake",
			site{
				global: `servers {
					trusted_proxies static 127.0.0.1/32
					trusted_proxies_strict
				}
				robots {
					ranges Googlebot 203.0.113.0/24
					resolver 127.0.0.1:9
				}`,
				config: "robots {\nverify block\ntrap /maze/\n}\nreverse_proxy {$APP}",
			},
			[]request{
				{ua: google, path: "/", send: headers{"X-Forwarded-For": "192.0.2.77, 198.51.100.7", "Via": "1.1 x"}, status: 403},
				{ua: google, path: "/", send: headers{"X-Forwarded-For": "203.0.113.7, 198.51.100.7", "Via": "1.1 cdn"}, has: []string{"X-Robots-Identity: unverified"}},
				{ua: chrome, path: "/maze/1", send: headers{"X-Forwarded-For": "64:ff9b::198.51.100.9"}, status: 403},
				{ua: chrome, path: "/", send: headers{"X-Forwarded-For": "64:ff9b::198.51.100.10"}},
			},
		},
	})
}
