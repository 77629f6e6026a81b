package enforce

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/corpus"
	_ "github.com/caddyrobots/caddy-robots/internal/seeded"
	"github.com/caddyrobots/caddy-robots/robots"
)

const chrome = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36"

type fataler interface{ Fatalf(string, ...any) }

func policyOf(t fataler, c Config, start string) *Policy {
	s, err := Compile(c)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return s.With(start, bots.Builtin())
}

func get(userAgent, target string) *Request {
	return &Request{
		Method: http.MethodGet, Host: "example.com", UserAgent: userAgent, Target: robots.ParseTarget(target),
		Client: bots.Builtin().Classify(userAgent), Address: identity.Address{IP: netip.MustParseAddr("198.51.100.7")},
	}
}

// clocked is a state whose clock stands still until the test moves it.
type clocked struct {
	State
	now time.Time
}

func newState() *clocked {
	return &clocked{State{new(pace.Memory), pace.NewBans(), new(pace.Memory)}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (s *clocked) decide(p *Policy, r *Request) Decision {
	r.Time = s.now
	return p.Decide(r, &s.State)
}

func TestWhoIsBound(t *testing.T) {
	closed := func(names ...string) string {
		return "User-agent: " + strings.Join(names, "\nUser-agent: ") + "\nDisallow: /\n"
	}
	for _, c := range []struct {
		name            string
		config          Config
		start, method   string
		refused, passed []string
	}{
		{
			name: "* binds crawlers", start: closed("*"),
			refused: []string{"Googlebot/2.1", "ChatGPT-User/1.0", "ZebraBot/1"},
			passed:  []string{chrome, "", "curl/8", "Slackbot 1.0", "Feedly/1.0", "UptimeRobot/2.0", "AdsBot-Google", "Okapi/1"},
		},
		{name: "* binds GET and HEAD", start: closed("*"), method: "POST", passed: []string{"Googlebot/2.1"}},
		{name: "bind", config: Config{Bind: []string{"tool"}}, start: closed("*"), refused: []string{"curl/8", ""}, passed: []string{chrome, "Feedly/1.0"}},
		{
			name: "a name binds on every method", start: closed("Okapi", "Teleport Pro", "Feedly", "AdsBot-Google"), method: "POST",
			refused: []string{"okapi/1", "Mozilla/5.0 (compatible; Okapi/3)", "Teleport Pro/1.29", "Feedly/1.0", "AdsBot-Google"},
			passed:  []string{"OkapiPlus/1", "Reader/1 (like Okapi)", "Reader/1 (+https://example.com/Okapi)", chrome + " Okapi/1"},
		},
		{
			name: "a copied block list spares tools and people", start: closed("Java", "Wget/1.6", "Python-urllib", "Mozilla", "Code", "Microsoft URL Control"),
			passed: []string{"Java/17", "Wget/1.21", "Shop/1 Python-urllib/3", "ZebraBot/1 Python-urllib/3", chrome, "Microsoft Office/16.0", "App/1 (Visual Studio Code)"},
		},
		{name: "but not under bind tool", config: Config{Bind: []string{"tool"}}, start: closed("Java"), refused: []string{"Java/17"}},
		{name: "nor in the Caddyfile", config: Config{Deny: []string{"Wget", "okhttp"}}, refused: []string{"Wget/1.21", "Shop/1 okhttp/4"}, passed: []string{"curl/8"}},
		{
			name: "chains", start: closed("Googlebot", "Yandex") + "User-agent: Googlebot-Video\nAllow: /\n",
			refused: []string{"Googlebot-Image/1.0", "Applebot/0.1", "YandexBot/3.0"}, passed: []string{"Googlebot-Video/1.0", "GoogleOther"},
		},
		{
			name: "a group is an exception to a denied purpose", config: Config{Deny: []string{"ai"}, Groups: []Group{{Who: []string{"ChatGPT-User"}}}},
			refused: []string{"GPTBot/1.2", "Claude-User/1"}, passed: []string{"ChatGPT-User/1.0"},
		},
		{
			name:    "but not a group for more than was denied",
			config:  Config{Deny: []string{"ai-training"}, Groups: []Group{{[]string{"ai"}, Rules{Disallow: []string{"/x"}}}}},
			start:   closed("*"),
			refused: []string{"GPTBot/1.2"}, passed: []string{"ChatGPT-User/1.0", "OAI-SearchBot/1.0"},
		},
		{
			name:    "a group that only allows a part keeps the denial",
			config:  Config{Deny: []string{"ai"}, Groups: []Group{{[]string{"GPTBot"}, Rules{Allow: []string{"/public/"}}}}},
			refused: []string{"GPTBot/1.2"},
		},
		{name: "exempt", config: Config{Exempt: []string{"bingbot", "seo"}}, start: closed("*"), refused: []string{"Googlebot"}, passed: []string{"bingbot/2", "AhrefsBot/7"}},
		{name: "exempt address", config: Config{Exempt: []string{"198.51.100.0/24"}}, start: closed("*"), passed: []string{"Googlebot"}},
		{name: "exempt path", config: Config{Exempt: []string{"/page$"}}, start: closed("*"), passed: []string{"Googlebot"}},
	} {
		p := policyOf(t, c.config, c.start)
		for i, userAgent := range slices.Concat(c.refused, c.passed) {
			r := get(userAgent, "/page")
			r.Method = cmp.Or(c.method, r.Method)
			if d := p.Decide(r, nil); (d.Action.Status == http.StatusForbidden) != (i < len(c.refused)) {
				t.Errorf("%s: %q gets %+v", c.name, userAgent, d)
			}
		}
	}
}

func TestNoListedNameShutsASearchEngineOut(t *testing.T) {
	var listed []bots.Entry
	for _, name := range []string{"Googlebot Extended", "bingbot2", "Applebot.AI", "Yandex GPT", "Yandex", "Okapi 2"} {
		listed = append(listed, bots.Entry{Name: name, Purpose: bots.AITraining})
	}
	own, _ := Compile(Config{Deny: []string{"ai-training"}})
	f := own.With("", bots.Builtin().Extend(listed)).File()
	for b := range bots.Builtin().All() {
		if b.Purpose == bots.Search && !f.Group(b.Names...).Match("/").Allowed {
			t.Errorf("%s is shut out", b.Name)
		}
	}
	if f.Allowed("Okapi 2", "/") {
		t.Error("a harmless name was left out")
	}
}

func TestATranslatorsRangeExemptsOnlyThoseWhoComeThroughIt(t *testing.T) {
	for _, network := range []string{"64:ff9b::/96", "64:ff9b::/64"} {
		p := policyOf(t, Config{Deny: []string{"GPTBot"}, Exempt: []string{network}}, "")
		for client, isRefused := range map[string]bool{"64:ff9b::198.51.100.7": false, "198.51.100.7": true} {
			r := get("GPTBot", "/")
			r.Address = identity.AddressOf(client, client, false, nil)
			if p.Decide(r, nil).Action.Refuses() != isRefused {
				t.Errorf("%s under %s", client, network)
			}
		}
	}
}

func TestAnExemptPathIsNoWayToAnother(t *testing.T) {
	p := policyOf(t, Config{Exempt: []string{"/health"}}, "User-agent: *\nDisallow: /\n")
	for _, target := range []string{"/health/../a", "/robots.txt/../a", "/.well-known/acme-challenge/../../a"} {
		if p.Decide(get("Googlebot", target), nil).Action.Status == 0 {
			t.Errorf("%s gets through", target)
		}
	}
}

var anyConfig = rapid.Custom(func(t *rapid.T) Config {
	some := func(label string, words ...string) []string {
		return rapid.SliceOfN(rapid.SampledFrom(words), 0, 2).Draw(t, label)
	}
	rules := func() Rules {
		return Rules{Allow: some("allow", "/", "/a/b", "/*.pdf$"), Disallow: some("disallow", "/", "/a", "/a/b", "/*?")}
	}
	who := []string{"*", "ai", "search", "GPTBot", "Googlebot", "ZebraBot"}
	c := Config{Rules: rules(), Deny: some("deny", who...), Bind: some("bind", "tool", "feed")}
	if names := some("group", who...); len(names) > 0 {
		c.Groups = []Group{{names, rules()}}
	}
	return c
})

var anyStart = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"User-agent: *", "User-agent: Googlebot", "User-agent: GPTBot", "User-agent: msnbot", "User-agent: ZebraBot/1", "User-agent: Mozilla",
	"Disallow: /", "Disallow: /a", "Disallow:", "Allow: /a/b", "Crawl-delay: 3",
}), 0, 10), func(lines []string) string { return strings.Join(lines, "\n") })

func TestPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := policyOf(t, anyConfig.Draw(t, "config"), anyStart.Draw(t, "start"))
		served := robots.Parse(p.Served("https://example.com"))
		target := rapid.SampledFrom([]string{"/", "/a", "/a/b", "/c.pdf", "/c?q"}).Draw(t, "target")
		for userAgent, names := range map[string][]string{
			"Googlebot/2.1": {"Googlebot"}, "Googlebot-Image/1.0": {"Googlebot-Image", "Googlebot"},
			"bingbot/2.0": {"bingbot", "msnbot"}, "GPTBot/1.2": {"GPTBot"}, "ZebraBot/1": {"ZebraBot"},
		} {
			g := served.Group(names...)
			refused := p.Decide(get(userAgent, target), nil).Action.Status != 0
			if refused && g.Match(target).Allowed || !refused && !g.Judge(robots.ParseTarget(target)).Allowed {
				t.Fatalf("%s on %s: refused = %t under\n%s", userAgent, target, refused, served)
			}
			if p.Decide(get(userAgent, "/robots.txt"), nil).Action.Status != 0 {
				t.Fatalf("%s is refused /robots.txt", userAgent)
			}
		}
		for _, userAgent := range []string{chrome, "Slackbot 1.0", "UptimeRobot/2.0"} {
			if p.Decide(get(userAgent, target), nil).Action.Status != 0 {
				t.Fatalf("%s is refused", userAgent)
			}
		}
	})
}

func TestNoPersonInTheListsIsRefused(t *testing.T) {
	// Beside "*", every name that any real file has.
	start := "User-agent: *\n"
	for _, site := range corpus.Sites(t) {
		for _, g := range robots.Parse(site.Robots).Groups() {
			start += "User-agent: " + g.Name + "\n"
		}
	}
	everyone, named := policyOf(t, Config{Rules: Rules{Disallow: []string{"/"}}, Deny: []string{"ai", "seo"}}, ""), policyOf(t, Config{}, start+"Disallow: /\n")
	for _, list := range []string{"browsers-common.txt", "browsers-devices.txt", "people-odd.txt"} {
		for _, userAgent := range corpus.Lines(t, "user-agents/"+list) {
			if everyone.Decide(get(userAgent, "/"), nil).Action.Status != 0 || list != "people-odd.txt" && named.Decide(get(userAgent, "/"), nil).Action.Status != 0 {
				t.Errorf("%q is refused", userAgent)
			}
		}
	}
}

func TestMergingIntoRealFilesChangesNoOtherAnswer(t *testing.T) {
	config := Config{Deny: []string{"ai-training"}, Rules: Rules{Disallow: []string{"/zebra-crossing/"}}}
	denied := bots.Builtin().NamesFor(1 << bots.AITraining)
	for _, site := range corpus.Sites(t) {
		before, after := robots.Parse(site.Robots), policyOf(t, config, site.Robots).File()
		agents := []string{"Googlebot", "bingbot", "ProbeBot"}
		for _, g := range before.Groups() {
			name, _, _ := strings.Cut(g.Name, "/")
			if g.Name != "" && !slices.ContainsFunc(denied, func(d string) bool { return strings.EqualFold(d, name) }) {
				agents = append(agents, g.Name)
			}
		}
		for _, agent := range agents {
			for _, probe := range site.Probes {
				if before.Allowed(agent, probe.Path) != after.Allowed(agent, probe.Path) {
					t.Errorf("%s: the answer for %s on %s changed", site.Site, agent, probe.Path)
				}
			}
		}
		if after.Allowed("GPTBot", "/") || after.Allowed("Googlebot", "/zebra-crossing/") {
			t.Errorf("%s: the additions do not hold", site.Site)
		}
	}
}

func TestAGroupThatOpensPartStaysClosedElsewhere(t *testing.T) {
	p := policyOf(t, Config{Deny: []string{"ai"}, Groups: []Group{{Who: []string{"GPTBot"}, Rules: Rules{Allow: []string{"/news/"}, Disallow: []string{"/news/old/"}}}}}, "")
	for target, refused := range map[string]bool{"/": true, "/news/a": false, "/news/old/a": true} {
		if p.Decide(get("GPTBot", target), nil).Action.Refuses() != refused {
			t.Errorf("%s under\n%s", target, p.File().Group("GPTBot").Rules())
		}
	}
}
