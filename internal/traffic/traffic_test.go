package traffic

import (
	"fmt"
	"maps"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/robots"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func hit(site, name, target string, verdict enforce.Verdict, at time.Time) *Hit {
	h := &Hit{Decision: enforce.Decision{Client: bots.Builtin().Classify(name), Verdict: verdict}, Site: site, Target: robots.ParseTarget(target), Time: at, Bytes: 1000, InApp: time.Second}
	if h.Client.Bot != nil {
		h.Label = h.Client.Name
	}
	if verdict != enforce.Allowed {
		h.Action.Kind, h.Reason = enforce.Block, enforce.Reason{Kind: enforce.ByDisallow, Pattern: "/"}
	}
	return h
}

func TestShapesAndTheirLines(t *testing.T) {
	for target, want := range map[string]string{
		"/w/index.php?title=A&action=history": "/w/index.php?title=*&action=", "/team/app/commit/4f2a9c": "/team/app/commit/*", "/blog/2026/a-long-post": "/blog/*",
		"/?sort=price": "/?sort=", "/shop/shoes?sort=up&secret": "/shop/*?sort=", "/items/17/history": "/items/*/history", "/search": "/search", "/docs/": "/docs/",
		"/a/b/c/d/e/f/g": "/a/b/c/d/*", "/a/1/c/d/e": "/a/*/c/d/*", "/wiki/Caf%C3%A9": "/wiki/*", "/my-own-diary": "/*", "/": "/", "/a/1/": "/a/*",
		"/in?c2VjcmV0MQ==": "/in?", "/in?q=": "/in?q=",
	} {
		parsed := robots.ParseTarget(target)
		shape := string(appendShape(nil, parsed))
		pattern, hasLine := strings.CutPrefix(shapeLines(shape)["disallow"], "disallow ")
		closes := robots.NewPatterns(pattern)
		if shape != want || hasLine == (want == "/" || want == "/*") || hasLine && (closes.Find(parsed) < 0 || closes.Find(robots.ParseTarget("/")) >= 0) {
			t.Errorf("%s has the shape %s, and the pattern %q", target, shape, pattern)
		}
	}
}

func TestLongPathsStayApartAndWhole(t *testing.T) {
	for pad := range 9 {
		start := "/" + strings.Repeat("a", pad) + strings.Repeat("समाचार", 40)
		one, other := string(appendPath(nil, robots.ParseTarget(start+"एक"))), string(appendPath(nil, robots.ParseTarget(start+"दो")))
		if decoded, err := url.PathUnescape(one); one == other || err != nil || !utf8.ValidString(decoded) {
			t.Errorf("got %s", one)
		}
	}
}

func TestPeriodsFollowTheClock(t *testing.T) {
	traffic, now := New(int(Month)), noon
	for ; now.Sub(noon) < 40*24*time.Hour; now = now.Add(time.Hour) {
		traffic.Tick(now)
		traffic.Record(hit("a", "GPTBot", "/a", enforce.Disallowed, now))
		traffic.Record(hit("b", "ZebraBot", "/b?q=secret", enforce.Allowed, now))
		traffic.People("b").Add(1)
		traffic.Tick(now.Add(time.Minute))
	}
	end := now.Add(-time.Minute) // 11:59
	for period, hours := range map[Period]uint64{Day: 24, Week: 6*24 + 12, Month: 29*24 + 12} {
		all, a, zebra := traffic.Report(Query{Period: period, End: end}), traffic.Report(Query{Site: "a", Period: period, End: end}), traffic.Report(Query{Bot: "zebrabot", Period: period, End: end})
		if all.Requests != 3*hours || all.People != hours || all.CountedSeconds != 60*int64(hours) || a.Disallowed != hours || a.Requests != hours || a.AppSeconds != 0 {
			t.Errorf("%d days: %+v, and at one site %+v", period, all.Counts, a.Counts)
		}
		if bot := zebra.Uncatalogued[0]; zebra.AppSeconds != float64(hours) || bot.Sites[0].Name != "b" || bot.Paths[0].Name != "/b?q=" || bot.Lines["deny"] != "deny ZebraBot" {
			t.Errorf("%d days: %+v", period, bot)
		}
	}
	if len(traffic.buckets) > 30+25 {
		t.Errorf("%d buckets", len(traffic.buckets))
	}
}

func TestAFloodKeepsTotalsAndTheCommonest(t *testing.T) {
	traffic := New(1)
	for i := range 100_000 {
		name := fmt.Sprint("Zebra", i, "Bot")
		if i%100 == 0 {
			name = "OftenBot"
		}
		traffic.Record(hit("a", name, "/"+name, enforce.Disallowed, noon))
	}
	if open := traffic.open[noon.Unix()]; len(open.cells) > mostUnlisted+1 || open.detailBytes > mostDetailBytes+2*longestPath || len(traffic.Counters(noon)) != 1 {
		t.Error("a table grew past its bound")
	}
	traffic.Settle()
	r := traffic.Report(Query{Period: Day, End: noon})
	if r.Disallowed != 100_000 || r.Actions[0].Requests != 100_000 || r.Uncatalogued[0].Name != "OftenBot" || r.Paths[0].Requests != 1000 {
		t.Errorf("got %d, %+v, %+v", r.Disallowed, r.Uncatalogued[0].Name, r.Paths[0])
	}
}

func TestAThousandSitesFitTheirMemory(t *testing.T) {
	traffic, names := New(int(Month)), bots.Builtin().NamesFor(1 << bots.Search)[:70]
	for site := range 1000 {
		for i, name := range names {
			traffic.Record(hit(fmt.Sprint("site", site, ".example"), name, fmt.Sprint("/page/", site*i, "?q=1"), enforce.Verdict(i%2), noon))
		}
	}
	traffic.Settle()
	total := 0
	for s, b := range traffic.buckets {
		size := cap(b.Rows)
		for _, name := range b.Names {
			size += 24 + len(name)
		}
		total += size * map[int64]int{hour: 25, day: 30}[s.seconds]
	}
	t.Logf("with every bucket full: %d MB", total/1e6)
	if r := traffic.Report(Query{Period: Week, End: noon}); total > 64e6 || r.Requests != 70_000 {
		t.Errorf("%d requests take %d bytes", r.Requests, total)
	}
}

func TestALineSaysWhatSearchWouldLose(t *testing.T) {
	traffic := New(1)
	traffic.Record(hit("a", "GPTBot", "/blog/x1", enforce.Allowed, noon))
	traffic.Record(hit("a", "Googlebot", "/blog/news/item", enforce.Allowed, noon))
	traffic.Record(hit("a", "GPTBot", "/cart", enforce.Allowed, noon))
	traffic.Record(hit("a", "Googlebot", "/item?123", enforce.Allowed, noon))
	traffic.Settle()
	got := map[string]uint64{}
	for _, shape := range traffic.Report(Query{Period: Day, End: noon}).Shapes {
		got[shape.Name] = shape.OfSearch
	}
	if !maps.Equal(got, map[string]uint64{"/blog/*": 1, "/blog/news/*": 1, "/cart": 0, "/item?": 1}) {
		t.Error(got)
	}
}
