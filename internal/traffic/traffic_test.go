package traffic

import (
	"fmt"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
)

func TestEachBotAndStepKeepsItsOwnCount(t *testing.T) {
	traffic, noon := NewLive(), time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	times, catalogued := []time.Time{noon, noon.Add(-time.Second), noon.Add(liveStep - time.Second)}, 0
	for b := range bots.Builtin().All() {
		catalogued++
		for _, at := range times {
			traffic.Record(&Hit{Decision: &enforce.Decision{Client: b.Client()}, Label: b.Name, Time: at})
			traffic.Record(&Hit{Decision: &enforce.Decision{Client: bots.Client{Name: "ZebraBot", Purpose: bots.Crawler}}, Time: at})
		}
	}
	report := traffic.Report(noon, pace.NewBans())
	for _, row := range report.Bots[1:] {
		if row.Requests != 3 {
			t.Fatalf("%s has %d requests", row.Name, row.Requests)
		}
	}
	steps := report.Series[len(report.Series)-2:]
	if n := uint64(catalogued); len(report.Bots) != catalogued+1 || report.Uncatalogued[0].Requests != 3*n || steps[0].Allowed != 2*n || steps[1].Allowed != 4*n {
		t.Errorf("%d bots in %d rows, with %+v and %+v", catalogued, len(report.Bots), report.Uncatalogued, steps)
	}
}

func TestTrafficIsBoundedAndKeepsTheCommonest(t *testing.T) {
	traffic, now := NewLive(), time.Now()
	for i := range 30_000 {
		name := fmt.Sprint("Bot", i)
		if i%100 == 0 {
			name = "Often"
		}
		d := enforce.Decision{Client: bots.Client{Name: name, Purpose: bots.Crawler}, Verdict: enforce.Disallowed}
		traffic.Record(&Hit{Decision: &d, Path: "/" + name, Time: now.Add(time.Duration(i) * time.Minute)})
	}
	r := traffic.Report(now, pace.NewBans())
	if len(traffic.unknown) > 4*topKept || len(traffic.paths) > 4*topKept || len(traffic.series) > 97 || len(traffic.Counters()) != 2 {
		t.Error("a table grew past its bound")
	}
	if r.Disallowed != 30_000 || r.Uncatalogued[0].Name != "Often" || r.Paths[0].Requests != 300 {
		t.Errorf("got %d, %+v, %+v", r.Disallowed, r.Uncatalogued[0], r.Paths[0])
	}
}
