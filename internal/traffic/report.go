package traffic

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
)

// ReportRows is the length of a report's top lists.
const ReportRows = 25

// Report is a summary of traffic.
type Report struct {
	// Counts is of all requests, people's too.
	Counts
	People uint64            `json:"people"`
	Doubts map[string]uint64 `json:"doubts"`

	// Purposes and Bots are complete. In Bots, uncatalogued ones stand as "other".
	Purposes []Row `json:"purposes"`
	Bots     []Row `json:"bots"`
	// These three are top lists. Rules and Paths count the requests that were not allowed.
	Uncatalogued []Row `json:"uncatalogued"`
	Rules        []Row `json:"rules"`
	Paths        []Row `json:"paths"`

	// Series holds the bots' requests in steps of StepSeconds.
	Series      []Step `json:"series"`
	StepSeconds int64  `json:"step_seconds"`

	// Bans holds the newest of BanCount bans.
	Bans     []pace.Ban `json:"bans"`
	BanCount int        `json:"ban_count"`
}

// Verdicts counts requests by verdict.
type Verdicts struct {
	Allowed    uint64 `json:"allowed"`
	Disallowed uint64 `json:"disallowed"`
	Throttled  uint64 `json:"throttled"`
	Banned     uint64 `json:"banned"`
	Challenged uint64 `json:"challenged"`
}

func (v *Verdicts) add(verdict enforce.Verdict, n uint64) {
	*[...]*uint64{&v.Allowed, &v.Disallowed, &v.Throttled, &v.Banned, &v.Challenged}[verdict] += n
}

// Counts is a number of requests, by verdict and by identity.
type Counts struct {
	Requests uint64 `json:"requests"`
	// Bytes is known only from logs.
	Bytes uint64 `json:"bytes"`
	Verdicts
	Verified uint64 `json:"verified"`
	Impostor uint64 `json:"impostor"`
}

func (c *Counts) include(t *tally) {
	c.Requests += t.requests
	c.Bytes += t.bytes
	for verdict, by := range t.by {
		c.add(enforce.Verdict(verdict), by[0]+by[1]+by[2])
		c.Verified += by[identity.Verified-1]
		c.Impostor += by[identity.Impostor-1]
	}
}

// Row is the counts of one bot, purpose, rule or path.
type Row struct {
	Name    string `json:"name"`
	Purpose string `json:"purpose,omitempty"`
	Counts
}

// Step is the counts of one stretch of time.
type Step struct {
	Time time.Time `json:"time"`
	Verdicts
}

// Report sums the traffic up, with the bans that are in force.
func (t *Traffic) Report(now time.Time, bans *pace.Bans) Report {
	active := bans.Active(now)
	r := Report{Doubts: t.Doubts(), People: t.people.Load(), Bans: active[:min(len(active), 100)], BanCount: len(active), Series: []Step{}}
	people := &tally{requests: r.People, bytes: t.peopleBytes.Load(), by: [5][3]uint64{{r.People}}}
	r.include(people)
	purposes := map[bots.Purpose]*tally{bots.Human: people}

	t.mu.Lock()
	defer t.mu.Unlock()
	for key, counts := range t.known {
		r.include(counts)
		if purposes[key.purpose] == nil {
			purposes[key.purpose] = new(tally)
		}
		purposes[key.purpose].merge(counts)
	}
	botRow := func(k botKey) Row { return Row{Name: cmp.Or(k.name, "browsers"), Purpose: k.purpose.String()} }
	r.Purposes = rows(purposes, len(purposes), func(p bots.Purpose) Row { return Row{Name: p.String()} })
	r.Bots = rows(t.known, len(t.known), botRow)
	r.Uncatalogued = rows(t.unknown, ReportRows, botRow)
	r.Rules = rows(t.rules, ReportRows, func(reason enforce.Reason) Row { return Row{Name: reason.String()} })
	r.Paths = rows(t.paths, ReportRows, func(path string) Row { return Row{Name: path} })

	first, last := t.span()
	if t.live {
		last = now.Unix() / t.step
		first = last - int64(liveWindow/liveStep) + 1
	}
	r.StepSeconds = t.step
	for at := first; at <= last; at++ {
		step := Step{Time: time.Unix(at*t.step, 0).UTC()}
		if counts := t.series[at]; counts != nil {
			step.Verdicts = Verdicts{counts[0], counts[1], counts[2], counts[3], counts[4]}
		}
		r.Series = append(r.Series, step)
	}
	return r
}

func (c *tally) merge(other *tally) {
	c.requests += other.requests
	c.bytes += other.bytes
	for verdict, by := range other.by {
		for id, n := range by {
			c.by[verdict][id] += n
		}
	}
}

// rows returns the rows with the most requests.
func rows[K comparable](tallies map[K]*tally, most int, name func(K) Row) []Row {
	all := make([]Row, 0, len(tallies))
	for key, counts := range tallies {
		if row := name(key); counts.requests > 0 {
			row.include(counts)
			all = append(all, row)
		}
	}
	slices.SortFunc(all, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), strings.Compare(a.Name, b.Name), strings.Compare(a.Purpose, b.Purpose))
	})
	return all[:min(len(all), most)]
}
