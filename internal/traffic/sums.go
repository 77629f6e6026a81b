package traffic

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/robots"
)

// list adds tallies up by name.
type list map[string]*tally

func (l list) add(name string, n *tally) {
	if l[name] == nil {
		l[name] = new(tally)
	}
	l[name].add(n)
}

func (l list) addAll(more list) {
	for name, n := range more {
		l.add(name, n)
	}
}

// rows returns the heaviest.
func (l list) rows(k kind, most int) []Row {
	names := slices.SortedFunc(maps.Keys(l), func(a, b string) int {
		return cmp.Or(cmp.Compare(k.weight(l[b]), k.weight(l[a])), strings.Compare(a, b))
	})
	all := []Row{}
	for _, name := range names[:min(len(names), most)] {
		all = append(all, Row{Name: name, Counts: l[name].counts()})
		if k == shapes {
			all[len(all)-1].Lines = shapeLines(name)
		}
	}
	return all
}

// lists has one for each kind. That of totals is by site.
type lists [kinds]list

func newLists() *lists {
	all := new(lists)
	for k := range all {
		all[k] = list{}
	}
	return all
}

func (all *lists) addAll(more *lists) {
	for k := range all {
		all[k].addAll(more[k])
	}
}

func (all *lists) sum() (sum tally) {
	for _, n := range all[totals] {
		sum.add(n)
	}
	return sum
}

// sums is the rows of a period, by client. Their keys have no site.
type sums map[who]*lists

func (s sums) of(w who) *lists {
	w.site = ""
	if s[w] == nil {
		s[w] = newLists()
	}
	return s[w]
}

func (s sums) add(k key, n *tally) {
	name := k.detail
	if k.kind == totals {
		name = k.site
	}
	s.of(k.who)[k.kind].add(name, n)
}

func (s sums) fill(r *Report) {
	all, ofSearch, purposes := newLists(), list{}, list{}
	listed, unlisted := sums{}, sums{}
	for w, own := range s {
		all.addAll(own)
		purposes.add(w.purpose.String(), new(own.sum()))
		switch {
		case w.name == "":
			r.People += own.sum()[enforce.Allowed]
			continue
		case w.unlisted:
			unlisted[w] = own
		case w.purpose == bots.Search:
			ofSearch.addAll(own[shapes])
		}
		listed.of(w.listed()).addAll(own)
	}
	// The paths that were simply allowed stand under each bot alone.
	for path, n := range all[paths] {
		n[enforce.Allowed] = 0
		if n.requests() == 0 {
			delete(all[paths], path)
		}
	}
	r.Counts = new(all.sum()).counts()
	r.Sites, r.Purposes, r.Bots, r.Uncatalogued = all[totals].rows(totals, math.MaxInt), purposes.rows(totals, math.MaxInt), listed.rows(math.MaxInt), unlisted.rows(mostRows)
	r.Doubts, r.Challenge, r.Actions = all[doubts].rows(doubts, mostRows), all[checks].rows(checks, mostRows), all[actions].rows(actions, mostRows)
	r.Rules, r.Paths, r.Shapes = all[rules].rows(rules, mostRows), all[paths].rows(paths, mostRows), all[shapes].rows(shapes, mostRows)
	markSearched(r.Shapes, ofSearch.rows(shapes, mostRows))
}

// markSearched sets OfSearch. A shape's line also closes the shapes below it.
func markSearched(all, searched []Row) {
	samples := make([]robots.Target, len(searched))
	for i, shape := range searched {
		if strings.Contains(shape.Name, "?") {
			shape.Name += "*" // for the last value
		}
		samples[i] = robots.ParseTarget(robots.Example(shape.Name))
	}
	for i := range all {
		closes := robots.NewPatterns(patternOf(all[i].Name))
		for j, sample := range samples {
			if closes.Find(sample) >= 0 {
				all[i].OfSearch += searched[j].Requests
			}
		}
	}
}

func (s sums) rows(most int) []Row {
	all := []Row{}
	for w, own := range s {
		if sum := own.sum(); sum.requests() > 0 {
			all = append(all, Row{
				Name: w.name, Purpose: w.purpose.String(), Counts: sum.counts(), Lines: botLines(w), Sites: own[totals].rows(totals, mostRowsOfBot),
				Rules: append(own[rules].rows(rules, mostRowsOfBot), own[checks].rows(checks, mostRowsOfBot)...),
				Paths: own[paths].rows(paths, mostRowsOfBot), Shapes: own[shapes].rows(shapes, mostRowsOfBot),
			})
		}
	}
	slices.SortFunc(all, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), strings.Compare(a.Name, b.Name), strings.Compare(a.Purpose, b.Purpose))
	})
	return all[:min(len(all), most)]
}
