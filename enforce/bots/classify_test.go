package bots

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/corpus"
)

const (
	desktop = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36"
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148"
)

func phone(model string) string {
	return "Mozilla/5.0 (Linux; Android 13; " + model + ") AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Mobile Safari/537.36"
}

var samples = []struct {
	userAgent, name string
	purpose         Purpose
}{
	{desktop, "", Human},
	{desktop + " NewBrowser/1.0", "", Human},
	{"Lynx/2.9.0 libwww-FM/2.14 SSL-MM/1.4.1", "", Human},
	{"Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; Trident/4.0; Abbot)", "", Human},

	// A phone's model and an app's name may be any word.
	{phone("CUBOT_P20"), "", Human},
	{phone("GPTBot"), "", Human},
	{phone("Spider X2 Build/Robot"), "", Human},
	{phone("SM-G991B; wv") + " Instagram 300.0 Android (33/13; 420dpi; XBot; Yeti; en_US)", "", Human},
	{phone("SM-G991B; wv") + " ChatBot/2.1", "", Human},
	{iPhone + " Tweetbot/5.0", "", Human},
	{iPhone + " WhatsApp/2.23", "", Human},
	{iPhone + " [Pinterest/iOS]", "", Human},
	{desktop + " Cursor/3.0 Electron/39.8.1", "", Human},
	{desktop + " Code/1.99 Electron/39.8.1", "", Human},
	{"Spider%20Solitaire/3 CFNetwork/1494 Darwin/23.4.0", "Spider", Tool},
	{"Yeti/1.0 CFNetwork/1494 Darwin/23.4.0", "Yeti", Tool},

	{"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", "Googlebot", Search},
	{phone("Nexus 5X Build/MMB29P") + " (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", "Googlebot", Search},
	{phone("Pixel 2 Build/OPD3; Storebot-Google/1.0"), "Storebot-Google", Search},
	{"gptbot/1.2", "GPTBot", AITraining},
	{desktop + " GPTBot/1.2", "GPTBot", AITraining},
	{"Sogou web spider/4.0(+http://www.sogou.com/docs/help/webmasters.htm#07)", "Sogou web spider", Search},
	{"Mozilla/5.0 (compatible; Yahoo! Slurp; http://help.yahoo.com/help/us/ysearch/slurp)", "Slurp", Search},
	{"Mozilla/5.0 (compatible; adidxbot/2.0; +http://www.bing.com/bingbot.htm)", "adidxbot", Ads},
	{strings.Repeat("x ", 1<<16) + "GPTBot/1.2", "GPTBot", AITraining},

	// The leftmost name wins, libraries rank last, and names are whole tokens.
	{"GPTBot/1.2 Googlebot/2.1", "GPTBot", AITraining},
	{"ZebraBot/1.0 (compatible; Googlebot/2.1)", "ZebraBot", Crawler},
	{"python-requests/2.31 GPTBot/1.2", "GPTBot", AITraining},
	{"python-requests/2.31 ZebraBot/1.0", "ZebraBot", Crawler},
	{"MyShop/3.1 okhttp/4.12", "MyShop", Tool},
	{"http.rb/5.1.1 (Mastodon/4.2.1; +https://spider.example/)", "Mastodon", Preview},
	{"TelegramBot (like TwitterBot)", "TelegramBot", Preview},
	{"Reader/1.0 (like Googlebot)", "Reader", Tool},
	{"NotGPTBot/1.0", "NotGPTBot", Crawler},
	{"Okapi/1.0 (+https://example.com/GPTBot-notes/x.botany)", "Okapi", Crawler},
	{"Okapi/1.0 (+https://googlebot.example/about; GPTBot@example.com)", "Okapi", Tool},

	// Shapes.
	{"Mozilla/5.0 (compatible; ZebraBot/0.3; +https://zebra.example/)", "ZebraBot", Crawler},
	{"Zebra Spider/1.0", "Zebra Spider", Crawler},
	{"Mozilla/5.0 (compatible; Okapi/3.1; +https://okapi.example/crawler.html)", "Okapi", Crawler},
	{desktop + " ZebraBot/1.0", "ZebraBot", Crawler},
	{"Botany/1.0 (+https://example.com/bottles)", "Botany", Tool},
	{"ZebraRSSBot/1.0", "ZebraRSSBot", Feed},
	{"ZebraUptimeBot/1.0", "ZebraUptimeBot", Monitor},
	{"Zebra-LinkPreviewBot/1.0", "Zebra-LinkPreviewBot", Preview},
	{"Nextcloud Server Crawler", "Nextcloud Server Crawler", Preview},
	{"Nextcloud-Server-Crawler/33.0.1", "Nextcloud Server Crawler", Preview},
	{"nextcloud_server_crawler", "Nextcloud Server Crawler", Preview},
	{"MastodonBot/1.0", "Mastodon", Preview},
	{"GPT-Bot/1.0", "GPTBot", AITraining},
	{"JavaBot/1.0", "JavaBot", Crawler},
	{"zebra-deploy-bot/1.0", "zebra-deploy-bot", Tool},
	{"zebra-linkchecker/1 (+https://zebra.example/docs/bots)", "zebra-linkchecker", Monitor},
	{"Mozilla/5.00 (Nikto/2.1.6) (Evasions:None)", "Nikto", Scanner},
	{"Zebra-Webhook-Bot/1.0", "Zebra-Webhook-Bot", Tool},
	{strings.Replace(desktop, "Chrome", "HeadlessChrome", 1), "HeadlessChrome", Tool},
	{"git/2.54.0 (Windows 11) vscode/1.123.0 (Visual Studio Code)", "git", Tool},
	{"Stripe/1.0 (+https://stripe.com/docs/webhooks)", "Stripe", Tool},
	{"ReadYou/{env.HOME}(26)", "ReadYou", Tool},
	{"", Unnamed, Tool},
	{"Mozilla/5.0", Unnamed, Tool},
}

func TestClassify(t *testing.T) {
	for _, s := range samples {
		if got := Builtin().Classify(s.userAgent); got.Name != s.name || got.Purpose != s.purpose {
			t.Errorf("%.200q: got %q (%s), want %q (%s)", s.userAgent, got.Name, got.Purpose, s.name, s.purpose)
		}
	}
}

func TestClassifyDoesNotAllocate(t *testing.T) {
	c := Builtin()
	for _, s := range samples {
		if n := testing.AllocsPerRun(2, func() { c.read(s.userAgent) }); n != 0 {
			t.Errorf("%.200q: %v allocations", s.userAgent, n)
		}
	}
}

// checkNames checks that whatever a client sends, its names are fit for a header and a log.
func checkNames(t *testing.T, ua string) {
	c := Builtin()
	got, want := c.Classify(ua), c.read(ua)
	if got != want {
		t.Fatalf("%q: got %+v, but read afresh %+v", ua, got, want)
	}
	if len(got.Name) > MaxName || (got.Name == "") != (got.Purpose == Human) || strings.ContainsAny(got.Name, "{}<>\"\r\n\x00\x1b") {
		t.Fatalf("%q: unfit name in %+v", ua, got)
	}
	for name := range c.Names(got, ua) {
		if name == "" || len(name) > MaxName {
			t.Fatalf("%q: unfit name %q", ua, name)
		}
	}
}

func FuzzClassify(f *testing.F) {
	for _, s := range samples {
		f.Add(s.userAgent[:min(len(s.userAgent), 300)])
	}
	f.Fuzz(func(t *testing.T, ua string) { checkNames(t, ua) })
}

func TestUserAgentLists(t *testing.T) {
	share := func(is func(Client) bool, files ...string) float64 {
		hits, total := 0, 0
		for _, file := range files {
			for _, ua := range corpus.Lines(t, "user-agents/"+file) {
				checkNames(t, ua)
				if total++; is(Builtin().Classify(ua)) {
					hits++
				}
			}
		}
		t.Logf("%v: %d of %d", files, hits, total)
		return float64(hits) / float64(total)
	}
	isBot := func(c Client) bool { return c.Purpose != Human }
	if got := share(isBot, "automated.txt"); got < 0.995 {
		t.Errorf("found only %.4f of the bots", got)
	}
	if got := share(isBot, "browsers-common.txt", "browsers-devices.txt"); got > 0.003 {
		t.Errorf("took %.4f of the browsers for bots", got)
	}
	if got := share(func(c Client) bool { return c.Purpose.Crawls() }, "browsers-common.txt", "browsers-devices.txt", "people-odd.txt"); got > 0 {
		t.Errorf("took %.4f of the people for crawlers", got)
	}
}

func TestNoListMakesABrowserABot(t *testing.T) {
	browsers := slices.Concat(corpus.Lines(t, "user-agents/browsers-devices.txt"), corpus.Lines(t, "user-agents/people-odd.txt"))
	var entries []Entry
	for _, ua := range browsers {
		for word := range strings.FieldsFuncSeq(ua, func(r rune) bool { return r > 0x7f || !isNameByte(byte(r)) }) {
			if CheckName(word) == nil {
				entries = append(entries, Entry{word, AITraining})
			}
		}
	}
	extended := Builtin().Extend(entries)
	for _, ua := range browsers {
		if got := extended.Classify(ua); Builtin().Classify(ua).Purpose == Human && got.Purpose != Human {
			t.Errorf("%q became %+v", ua, got)
		}
	}
}

func TestCatalogueCoversTheAIList(t *testing.T) {
	var list map[string]json.RawMessage
	if err := json.Unmarshal(corpus.Bytes(t, "bot-lists/ai-robots.json"), &list); err != nil {
		t.Fatal(err)
	}
	for key := range list {
		if name := listedName(key); Builtin().Lookup(name) == nil && name != "Code" && name != "Spider" {
			t.Errorf("%s is missing", key)
		}
	}
}
