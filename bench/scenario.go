package main

import (
	"fmt"
	"strings"
)

const (
	chrome = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36"
	google = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
	bing   = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm) Chrome/116.0.1938.76 Safari/537.36"
	gpt    = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)"

	page        = "/blog/2026/a-post-about-robots"
	search      = "/wiki/Caf%C3%A9?utm_source=newsletter&ref=https%3A%2F%2Fexample.org%2F"
	smallFile   = "User-agent: *\nDisallow: /wp-admin/\nAllow: /wp-admin/admin-ajax.php\nDisallow: /*?replytocom=\n"
	smallPolicy = "deny ai-training\ndisallow /search\nnoindex /drafts/\n"
	verify      = "verify block\n"
	pace        = "rate search 1000000/1s\n"
	trap        = "trap /maze/\n"

	globalOptions = "servers {\ntrusted_proxies static 127.0.0.1/32\ntrusted_proxies_strict\n}\n"
	ourOptions    = "robots {\nranges bingbot 203.0.113.0/24\nresolver 127.0.0.1:9\n}\n"
)

// These are the headers beside the User-Agent, as names and values in turn.
var (
	fewHeaders = []string{"Accept", "*/*", "Accept-Encoding", "gzip", "X-Forwarded-For", "203.0.113.7"}
	// With the labels these are more than eight, so Go's map of them has to grow.
	bingHeaders   = append([]string{"From", "bingbot(at)microsoft.com", "Cache-Control", "no-cache", "Pragma", "no-cache"}, fewHeaders...)
	chromeHeaders = append([]string{
		"Accept-Language", "en-US,en;q=0.9", "Cookie", "theme=dark", "Priority", "u=0, i", "Referer", "https://example.org/",
		"Sec-Ch-Ua", `"Chromium";v="141"`, "Sec-Ch-Ua-Mobile", "?0", "Sec-Ch-Ua-Platform", `"Windows"`, "Sec-Fetch-Dest", "document",
		"Sec-Fetch-Mode", "navigate", "Sec-Fetch-Site", "cross-site", "Upgrade-Insecure-Requests", "1",
	}, fewHeaders...)
)

// scenario is a kind of request to a site that answers with respond.
type scenario struct {
	title, robots string // the body of the robots block
	agents        []string
	headers       []string
	path          string
	status        int
}

func fromFile(name, text string) string { return "from file " + write(name, text) + "\n" + smallPolicy }

func scenarios() []scenario {
	small := fromFile("small.txt", smallFile)
	one := func(ua string) []string { return []string{ua} }
	var distinct []string
	for i, ua := range strings.Split(strings.Repeat(corpus("user-agents/browsers-common.txt"), 20), "\n") {
		if ua != "" {
			distinct = append(distinct, strings.Replace(ua, "Safari/", fmt.Sprintf("Safari/%d.", i), 1))
		}
	}
	const features = verify + pace + trap
	return []scenario{
		{"a browser", small, one(chrome), fewHeaders, page, 200},
		{"browsers, all distinct", small, distinct, fewHeaders, page, 200},
		{"an allowed crawler", small, one(bing), fewHeaders, page, 200},
		{"the same, all features on", smallPolicy + features, one(bing), fewHeaders, page, 200},
		{"a refusal", small, one(gpt), fewHeaders, page, 403},
		{"`/robots.txt`", small, one(google), fewHeaders, "/robots.txt", 200},
	}
}

func (s scenario) directive() string { return "robots {\n" + s.robots + "}\n" }

// app is the rest of the site.
func (s scenario) app() string {
	if strings.Contains(s.robots, "from file") {
		return "respond ok"
	}
	return "respond /robots.txt `" + smallFile + "`\nrespond ok"
}
