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
	smallFile   = "User-agent: *\nDisallow: /wp-admin/\nAllow: /wp-admin/admin-ajax.php\nDisallow: /*?replytocom=\n"
	smallPolicy = "deny ai-training\ndisallow /search\nnoindex /drafts/\n"
	verify      = "verify block\n"
	pace        = "rate search 1000000/1s\n"
	trap        = "trap /maze/\n"

	globalOptions = "servers {\ntrusted_proxies static 127.0.0.1/32\ntrusted_proxies_strict\n}\n"
	ourOptions    = "robots {\nranges bingbot 203.0.113.0/24\nresolver 127.0.0.1:9\n}\n"
)

// scenario is a kind of request to a site that answers with respond.
type scenario struct {
	title, robots string // the body of the robots block
	agents        []string
	path          string
	status        int
}

func fromFile(name, text string) string { return "from file " + write(name, text) + "\n" + smallPolicy }

func scenarios() []scenario {
	small, large := fromFile("small.txt", smallFile), fromFile("large.txt", siteNamed("docs.oracle.com").Robots)
	one := func(ua string) []string { return []string{ua} }
	var distinct []string
	for i, ua := range strings.Split(strings.Repeat(corpus("user-agents/browsers-common.txt"), 20), "\n") {
		if ua != "" {
			distinct = append(distinct, strings.Replace(ua, "Safari/", fmt.Sprintf("Safari/%d.", i), 1))
		}
	}
	return []scenario{
		{"a browser", small, one(chrome), page, 200},
		{"browsers, all distinct", small, distinct, page, 200},
		{"a browser, all features on", small + verify + pace + trap, one(chrome), page, 200},
		{"a browser on a noindex path", small, one(chrome), "/drafts/a", 200},
		{"an allowed crawler", small, one(bing), page, 200},
		{"the same, `from site`", smallPolicy, one(bing), page, 200},
		{"the same, github.com's file", fromFile("github.txt", siteNamed("github.com").Robots), one(bing), page, 200},
		{"the same, docs.oracle.com's file", large, one(bing), page, 200},
		{"the same, with `verify block`", small + verify, one(bing), page, 200},
		{"the same, with `rate`", small + pace, one(bing), page, 200},
		{"the same, with `trap`", small + trap, one(bing), page, 200},
		{"the same, all features on", smallPolicy + verify + pace + trap, one(bing), page, 200},
		{"a refusal", small, one(gpt), page, 403},
		{"`/robots.txt`", small, one(google), "/robots.txt", 200},
	}
}

func (s scenario) site() string {
	if strings.Contains(s.robots, "from file") {
		return "robots {\n" + s.robots + "}\nrespond ok"
	}
	return "robots {\n" + s.robots + "}\nrespond /robots.txt `" + smallFile + "`\nrespond ok"
}
