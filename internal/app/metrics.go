package app

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
)

var (
	requestsMetric = prometheus.NewDesc("caddy_robots_requests_total",
		"Requests by who sent them and what they got.", []string{"site", "bot", "purpose", "verdict", "identity"}, nil)
	labelledMetric = prometheus.NewDesc("caddy_robots_labelled_total",
		"Requests that were not allowed, and that action tag served.", []string{"site", "bot", "purpose"}, nil)
	doubtsMetric = prometheus.NewDesc("caddy_robots_doubts_total",
		"Requests that contradict their claim to be a browser's.", []string{"site", "doubt"}, nil)
	ageMetric = prometheus.NewDesc("caddy_robots_refresh_age_seconds",
		"Time since a source was last known to be current.", []string{"kind", "source"}, nil)
	failuresMetric = prometheus.NewDesc("caddy_robots_refresh_failures_total",
		"Failed attempts to refresh a source.", []string{"kind", "source"}, nil)
)

// collector reads the counts that the console shows, so that the two agree.
type collector struct{ app *App }

func (collector) Describe(out chan<- *prometheus.Desc) {
	out <- requestsMetric
	out <- labelledMetric
	out <- doubtsMetric
	out <- ageMetric
	out <- failuresMetric
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	send := func(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
		// A file's name that is not UTF-8 cannot be a label.
		if metric, err := prometheus.NewConstMetric(desc, kind, value, labels...); err == nil {
			out <- metric
		}
	}
	for of, n := range c.app.Traffic.Counters(time.Now()) {
		switch {
		case of.Labelled:
			send(labelledMetric, prometheus.CounterValue, float64(n), of.Site, of.Bot, of.Purpose.String())
		case of.Doubt != browser.NoDoubt:
			send(doubtsMetric, prometheus.CounterValue, float64(n), of.Site, of.Doubt.String())
		default:
			send(requestsMetric, prometheus.CounterValue, float64(n), of.Site, of.Bot, of.Purpose.String(), of.Verdict.String(), of.Identity.String())
		}
	}
	for _, s := range c.app.Statuses() {
		send(failuresMetric, prometheus.CounterValue, float64(s.Failures), s.Kind, s.Location)
		if !s.Checked.IsZero() {
			send(ageMetric, prometheus.GaugeValue, time.Since(s.Checked).Seconds(), s.Kind, s.Location)
		}
	}
}

// Statuses returns the health of all that is refreshed, one for each kind and location.
func (a *App) Statuses() []refresh.Status {
	all := append(a.registry.Statuses(), a.history.status())
	// A site goes by its place in the Caddyfile, since hosts are the clients' choice.
	for _, site := range a.sites {
		s := refresh.Status{Kind: FromSite, Location: cmp.Or(site.Position(), site.server.addresses)}
		s.Checked, s.Failures, s.Error = site.files.Health()
		if s.Failures > 0 || !s.Checked.IsZero() {
			all = append(all, s)
		}
	}
	if a.cluster != nil {
		all = append(all, a.cluster.Status())
	}
	merged, at := []refresh.Status{}, map[[2]string]int{}
	for _, s := range all {
		i, seen := at[[2]string{s.Kind, s.Location}]
		if !seen {
			at[[2]string{s.Kind, s.Location}], merged = len(merged), append(merged, s)
			continue
		}
		merged[i].Failures, merged[i].Error = merged[i].Failures+s.Failures, cmp.Or(merged[i].Error, s.Error)
		if s.Checked.Before(merged[i].Checked) {
			merged[i].Checked = s.Checked
		}
	}
	return merged
}
