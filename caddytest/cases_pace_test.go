package integration

import "testing"

func TestPaceCases(t *testing.T) {
	play(t, []scenario{
		{
			"Crawl-delay",
			site{
				config: `
				robots {
				crawl_delay 30s
				disallow /private/
				}
				reverse_proxy {$APP}
			`,
			},
			[]request{
				{ua: claude, path: "/", times: 5},
				{ua: claude, path: "/", times: 3, status: 429, header: headers{"Cache-Control": "no-store"}},
				{ua: claude, path: "/private/a", status: 403},
				{ua: claude, path: "/robots.txt", has: []string{"Crawl-delay: 30"}},
				{ua: gpt, path: "/"},
				{ua: google, path: "/", times: 20},
				{ua: chrome, path: "/", times: 20},
			},
		},
		{
			"a trap",
			site{
				global: "servers {\ntrusted_proxies static 127.0.0.1/32\ntrusted_proxies_strict\n}",
				config: "robots {\ntrap /maze/ 1h\n}\nreverse_proxy {$APP}",
			},
			[]request{
				{ua: chrome, path: "/robots.txt", has: []string{"Disallow: /maze/"}},
				{ua: chrome, path: "/maze/1", send: from("198.51.100.7"), status: 403},
				{ua: chrome, path: "/", send: from("198.51.100.7"), status: 403, header: headers{"Cache-Control": "no-store"}},
				{ua: chrome, path: "/robots.txt", send: from("198.51.100.7")},
				{ua: chrome, path: "/", send: from("198.51.100.8")},
				{ua: chrome, path: "/maze/1", send: headers{"X-Forwarded-For": "198.51.100.9", "Sec-Fetch-Site": "cross-site"}, status: 403},
				{ua: chrome, path: "/", send: from("198.51.100.9")},
			},
		},
	})
}
