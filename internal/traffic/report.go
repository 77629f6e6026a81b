package traffic

import (
	"maps"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/spell"
)

// A report's top lists have at most so many rows, and those of one bot so many.
const (
	mostRows      = 500
	mostRowsOfBot = 25
)

// However long its period, a report works on the room of four days' buckets, and on so many rows beyond that.
const reportHalves, rowsBeforeBounding = 8, 50_000

// Query chooses what a report is of.
type Query struct {
	// Site and Bot are "" for all.
	Site, Bot string
	Period    Period
	// End is the time that the period leads up to.
	End time.Time
}

// Period is how far back a report goes: 24 hours, or so many days in UTC, with the present one.
type Period int64

// The periods.
const (
	Day   Period = 1
	Week  Period = 7
	Month Period = 30
)

// ParsePeriod reads "day", "week" or "month", or "24h", "7d" or "30d".
func ParsePeriod(word string) (Period, error) {
	i, err := spell.Index("period", word, []string{"day", "week", "month", "24h", "7d", "30d"})
	return []Period{Day, Week, Month}[max(i, 0)%3], err
}

// Report is a summary of traffic.
type Report struct {
	// From and To are the ends of the period. Requests were counted for CountedSeconds of it.
	From           time.Time `json:"from"`
	To             time.Time `json:"to"`
	CountedSeconds int64     `json:"counted_seconds,omitempty"`

	// Counts is of all requests, people's too.
	Counts
	People uint64 `json:"people"`

	// These are complete. In Bots, uncatalogued ones stand as "other".
	Sites     []Row `json:"sites"`
	Purposes  []Row `json:"purposes"`
	Bots      []Row `json:"bots"`
	Doubts    []Row `json:"doubts"`
	Challenge []Row `json:"challenge"`
	Actions   []Row `json:"actions"`
	// These are top lists. Rules and Paths count the requests that were not allowed. Shapes are by their time in the app.
	Uncatalogued []Row `json:"uncatalogued"`
	Rules        []Row `json:"rules"`
	Paths        []Row `json:"paths"`
	Shapes       []Row `json:"shapes"`

	// Series holds all but people's requests in steps of StepSeconds. It lacks the steps in which nothing was counted.
	Series      []Step `json:"series"`
	StepSeconds int64  `json:"step_seconds"`
}

// Verdicts counts requests by verdict.
type Verdicts struct {
	Allowed    uint64 `json:"allowed"`
	Disallowed uint64 `json:"disallowed"`
	Throttled  uint64 `json:"throttled"`
	Banned     uint64 `json:"banned"`
	Challenged uint64 `json:"challenged"`
}

// Counts is a number of requests, with what they cost.
type Counts struct {
	Requests uint64 `json:"requests"`
	Verdicts
	Verified uint64 `json:"verified"`
	Impostor uint64 `json:"impostor"`
	// Labelled counts those that were not allowed, and that "action tag" served all the same.
	Labelled uint64 `json:"labelled"`
	// Bytes and AppSeconds leave people out, except that a replay knows their bytes.
	Bytes      uint64  `json:"bytes"`
	AppSeconds float64 `json:"app_seconds"`
}

func (t *tally) counts() Counts {
	return Counts{
		t.requests(), Verdicts{t[enforce.Allowed], t[enforce.Disallowed], t[enforce.Throttled], t[enforce.Banned], t[enforce.Challenged]},
		t[verified], t[impostor], t[labelled], t[sentBytes], float64(t[microseconds]) / 1e6,
	}
}

// Row is the counts of one site, bot, rule, path or the like.
type Row struct {
	Name    string `json:"name"`
	Purpose string `json:"purpose,omitempty"`
	Counts
	// Lines are for the Caddyfile, by what they do: "deny", "slow", "exempt", "bind" or "disallow".
	Lines map[string]string `json:"lines,omitempty"`
	// OfSearch is how many of search engines' requests a shape's line would close.
	OfSearch uint64 `json:"of_search,omitempty"`

	// A bot has these of its own.
	Sites  []Row `json:"sites,omitempty"`
	Rules  []Row `json:"rules,omitempty"`
	Paths  []Row `json:"paths,omitempty"`
	Shapes []Row `json:"shapes,omitempty"`
}

// Step is the counts of one stretch of time.
type Step struct {
	Time time.Time `json:"time"`
	Verdicts
}

// Report sums up what has been settled.
func (t *Traffic) Report(q Query) Report {
	step, steps := day, int64(q.Period)
	if q.Period == Day {
		step, steps = hour, 24
	}
	first := floor(q.End.Unix(), step) - (steps-1)*step
	r := Report{From: time.Unix(first, 0).UTC(), To: q.End.UTC(), StepSeconds: step, Series: []Step{}}
	t.settling.Lock()
	buckets := maps.Clone(t.buckets)
	t.settling.Unlock()

	var rows []row
	limit := rowsBeforeBounding
	for start := first; start <= q.End.Unix(); start += step {
		b := buckets[span{start, step}]
		if b == nil {
			continue
		}
		var ofBots tally
		for k, n := range b.rows() {
			if q.Site != "" && k.site != q.Site || q.Bot != "" && !strings.EqualFold(k.name, q.Bot) && k.listed().name != q.Bot {
				continue
			}
			rows = append(rows, row{k, *n})
			if k.kind == totals && k.name != "" {
				ofBots.add(n)
			}
		}
		if len(rows) > limit {
			rows = bounded(summed(rows), reportHalves)
			limit = len(rows) + rowsBeforeBounding
		}
		r.CountedSeconds += int64(b.Counted)
		r.Series = append(r.Series, Step{time.Unix(start, 0).UTC(), ofBots.counts().Verdicts})
	}
	sums := sums{}
	for i := range rows {
		sums.add(rows[i].key, &rows[i].tally)
	}
	sums.fill(&r)
	return r
}

// HasSite reports whether anything that is kept was counted for a site.
func (t *Traffic) HasSite(name string) bool {
	t.settling.Lock()
	defer t.settling.Unlock()
	for _, b := range t.buckets {
		for k := range b.rows() {
			if k.site == name {
				return true
			}
		}
	}
	return false
}
