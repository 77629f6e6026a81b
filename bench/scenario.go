package main

import (
	"net/http"
	"slices"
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
	allFeatures = smallPolicy + verify + pace + trap + "challenge\n"

	behindProxy = "servers {\ntrusted_proxies static 127.0.0.1/32\ntrusted_proxies_strict\n}\n"
	ourOptions  = behindProxy + "robots {\nranges bingbot 203.0.113.0/24\nranges GPTBot 203.0.113.0/24\nresolver 127.0.0.1:9\n}\n"
)

// These are the headers beside the User-Agent, as names and values in turn. The requests come through a trusted proxy.
var (
	botHeaders       = []string{"Accept", "*/*", "Accept-Encoding", "gzip", "X-Forwarded-For", "203.0.113.7"}
	chromeOwnHeaders = []string{
		"Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8", "Accept-Encoding", "gzip", "Accept-Language", "en-US,en;q=0.9",
		"Sec-Ch-Ua", `"Chromium";v="141"`, "Sec-Ch-Ua-Mobile", "?0", "Sec-Ch-Ua-Platform", `"Windows"`, "Sec-Fetch-Dest", "document",
		"Sec-Fetch-Mode", "navigate", "Sec-Fetch-Site", "none", "Upgrade-Insecure-Requests", "1",
	}
	chromeHeaders = slices.Concat(chromeOwnHeaders, []string{"X-Forwarded-For", "203.0.113.7", "X-Forwarded-Proto", "https"})
)

// scenario is a kind of request to a site that answers with respond.
type scenario struct {
	title, robots string // the body of the robots block
	agent         string
	headers       []string
	path          string
	status        int
	hasPass       bool
}

func fromFile(name, text string) string { return "from file " + write(name, text) + "\n" + smallPolicy }

var scenarios = []scenario{
	{"a browser", smallPolicy, chrome, chromeHeaders, page, 200, false},
	{"a browser, all features on", allFeatures, chrome, chromeHeaders, page, 200, false},
	{"the same, with a pass on a checked page", allFeatures, chrome, chromeHeaders, "/search", 200, true},
	{"a crawler", smallPolicy, bing, botHeaders, page, 200, false},
	{"a crawler, all features on", allFeatures, bing, botHeaders, page, 200, false},
	{"a refusal, all features on", allFeatures, gpt, botHeaders, page, 403, false},
	{"a challenge", allFeatures, chrome, chromeHeaders, "/search", 403, false},
	{"`/robots.txt`", smallPolicy, google, botHeaders, "/robots.txt", 200, false},
}

// smallSite has a robots.txt of its own.
const smallSite = "respond /robots.txt `" + smallFile + "`\nrespond ok"

// withPass presses the button, and returns the scenario with the cookie that it earns.
func (s scenario) withPass(p process) scenario {
	r := must(http.NewRequest(http.MethodPost, "http://"+p.addr+s.path+"?robots-pass=button", nil))
	r.Header.Set("User-Agent", s.agent)
	resp := must(http.DefaultTransport.RoundTrip(r))
	check(resp.Body.Close())
	s.headers = append(slices.Clone(s.headers), "Cookie", "theme=dark; robots-pass="+resp.Cookies()[0].Value)
	return s
}
