package integration

import "testing"

func TestChallengeCases(t *testing.T) {
	play(t, []scenario{
		{
			"who is challenged",
			site{
				global: "servers {\ntrusted_proxies static 127.0.0.1/32\ntrusted_proxies_strict\n}",
				config: "robots {\ndisallow /costly/\nexempt /costly/open\nchallenge\n}\nreverse_proxy {$APP}",
			},
			[]request{
				{ua: chrome, path: "/page", send: headers{"X-Forwarded-Proto": "https"}, header: headers{"Set-Cookie": ""}},
				{ua: chrome, path: "/costly/a", send: headers{"X-Forwarded-Proto": "https"}, status: 403, has: []string{"<form"}, header: headers{"Cache-Control": "no-store", "Refresh": ""}},
				{ua: chrome, path: "/costly/a", send: headers{"X-Forwarded-Proto": "https", "Upgrade": "websocket"}, status: 403},
				{ua: chrome, path: "/costly/a", status: 403, header: headers{"Refresh": "0"}, send: headers{"X-Forwarded-Proto": "https", "Accept": "text/html", "Accept-Language": "en", "Accept-Encoding": "gzip", "Sec-Fetch-Site": "none", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document", "Sec-Ch-Ua": "\"Chromium\";v=\"141\""}},
				{ua: chrome, path: "/costly/a.css", send: headers{"X-Forwarded-Proto": "https", "Accept": "text/css", "Accept-Language": "en", "Accept-Encoding": "gzip", "Sec-Fetch-Site": "same-origin", "Sec-Fetch-Mode": "no-cors", "Sec-Fetch-Dest": "style", "Sec-Ch-Ua": "\"Chromium\";v=\"141\""}},
				{ua: chrome, path: "/costly/a", method: "POST"},
				{ua: chrome, path: "/costly/a", send: headers{"Authorization": "Bearer t"}},
				{ua: chrome, path: "/costly/open"},
				{ua: chrome, path: "/robots.txt"},
				{ua: "git/2.54.0", path: "/costly/a"},
				{ua: "Mozilla/5.0 (Linux) mirall/3.14.1 (Nextcloud, debian-6.1)", path: "/costly/a"},
				{ua: google, path: "/costly/a", status: 403, lacks: []string{"<form"}},
			},
		},
		{
			"patterns of its own, which search engines may crawl",
			site{
				config: "robots {\nchallenge /\n}\nreverse_proxy {$APP}",
			},
			[]request{
				{ua: chrome, path: "/page", status: 403},
				{ua: google, path: "/page"},
				{ua: google, path: "/robots.txt", lacks: []string{"Disallow: /\n"}},
			},
		},
		{
			"a dry run",
			site{
				config: "robots {\ndisallow /costly/\nchallenge\naction tag\n}\nrespond \"{http.robots.verdict} [{http.robots.doubt}]\"",
			},
			[]request{
				{ua: chrome, path: "/costly/a", has: []string{"challenged"}, lacks: []string{"[]"}},
				{ua: chrome, path: "/page", has: []string{"allowed"}, lacks: []string{"[]"}},
			},
		},
		{
			"a person at a banned address has a way in",
			site{
				global: "servers {\ntrusted_proxies static 127.0.0.1/32\ntrusted_proxies_strict\n}",
				config: "robots {\ntrap /maze/\n}\nreverse_proxy {$APP}",
			},
			[]request{
				{ua: chrome, path: "/maze/1", send: headers{"X-Forwarded-For": "198.51.100.7"}, status: 403},
				{ua: chrome, path: "/", send: headers{"X-Forwarded-For": "198.51.100.7"}, status: 403, has: []string{"<form"}, header: headers{"Refresh": ""}},
				{ua: "ChatGPT-User/1.0", path: "/maze/1", send: headers{"X-Forwarded-For": "198.51.100.8"}, status: 403},
				{ua: chrome, path: "/", send: headers{"X-Forwarded-For": "198.51.100.8"}},
			},
		},
	})
}
