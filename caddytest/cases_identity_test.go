package integration

import "testing"

func TestIdentityCases(t *testing.T) {
	play(t, []scenario{
		{
			"ranges, behind a trusted proxy",
			site{
				global: `
				servers {
					trusted_proxies static 127.0.0.1/32
					trusted_proxies_strict
				}
				robots {
					ranges Googlebot 203.0.113.0/24 2001:db8:1::/48
					resolver 127.0.0.1:9
				}
			`,
				config: "robots {\nverify block\n}\nreverse_proxy {$APP}",
			},
			[]request{
				{ua: google, path: "/", send: from("203.0.113.7"), has: []string{"X-Robots-Identity: verified"}},
				{ua: google, path: "/", send: from("::ffff:203.0.113.7"), has: []string{"X-Robots-Identity: verified"}},
				{ua: google, path: "/", send: from("2001:db8:1::5"), has: []string{"X-Robots-Identity: verified"}},
				{ua: google, path: "/", send: from("198.51.100.7"), status: 403},
				{ua: google, path: "/robots.txt", send: from("198.51.100.7")},
				{ua: google, path: "/", send: from("10.0.0.7"), has: []string{"X-Robots-Identity: unverified"}},
				{ua: unknown, path: "/", send: from("198.51.100.7"), has: []string{"X-Robots-Identity: unverified"}},
			},
		},
		{
			"a proxy that Caddy does not trust proves nothing either way",
			site{
				global: "robots {\nranges Googlebot 203.0.113.0/24\nresolver 127.0.0.1:9\n}",
				config: "robots {\nverify block\n}\nreverse_proxy {$APP}",
			},
			[]request{
				{ua: google, path: "/", send: from("203.0.113.7"), has: []string{"X-Robots-Identity: unverified"}},
			},
		},
	})
}
