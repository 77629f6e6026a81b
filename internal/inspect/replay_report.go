package inspect

import (
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/traffic"
)

// mostViews is how many of a replay's sites get reports of their own in its page.
const mostViews = 50

// ReplaySummary says what became of the logs' lines.
type ReplaySummary struct {
	// Skipped counts unreadable lines, and FirstSkipped says where and why.
	Skipped      uint64       `json:"skipped"`
	FirstSkipped *SkippedLine `json:"first_skipped,omitempty"`
	// OtherSites counts requests for hosts that the policy is not for.
	OtherSites uint64 `json:"other_sites"`
	// TooOld counts requests that lie over 400 days before the last one, and are left out.
	TooOld uint64 `json:"too_old"`
	// Masked counts requests whose address the log hides. They earn no ban.
	Masked uint64 `json:"masked"`
	// Bans holds the first of the BanCount bans that were made, whether they have ended or not.
	Bans     []pace.Ban `json:"bans"`
	BanCount int        `json:"ban_count"`
}

func (s *ReplaySummary) noteBan(ban pace.Ban) {
	const mostBans = 10_000
	s.BanCount++
	if len(s.Bans) < mostBans {
		s.Bans = append(s.Bans, ban)
	}
}

// SkippedLine is an unreadable line.
type SkippedLine struct {
	File  string `json:"file"`
	Line  int    `json:"line"`
	Cause string `json:"cause"`
}

// ReplayReport is the outcome of a replay.
type ReplayReport struct {
	traffic.Report
	ReplaySummary
	// Views are narrower reports, for a page that has no server to ask.
	Views []View `json:"views,omitempty"`
}

// View is the report of one site, or of the logs' last day, week or month, or of both. "" is all.
type View struct {
	Site   string         `json:"site"`
	Period string         `json:"period"`
	Report traffic.Report `json:"report"`
}

// Report sums up the logs that were read.
func (r *Replay) Report() ReplayReport {
	r.traffic.Settle()
	whole := ReplayReport{Report: r.report("", r.wholePeriod()), ReplaySummary: r.summary}
	whole.TooOld = r.recorded - whole.Requests
	return whole
}

// wholePeriod is the shortest that has all lines.
func (r *Replay) wholePeriod() traffic.Period {
	const day = 24 * time.Hour
	if r.last.Truncate(time.Hour).Sub(r.first.Truncate(time.Hour)) < day {
		return traffic.Day
	}
	return traffic.Period(min(r.last.Truncate(day).Sub(r.first.Truncate(day))/day+1, replayDays))
}

func (r *Replay) report(site string, period traffic.Period) traffic.Report {
	report := r.traffic.Report(traffic.Query{Site: site, Period: period, End: r.last})
	if report.From.Before(r.first) {
		report.From = r.first.UTC()
	}
	return report
}

// WithViews adds those of each site, and of each period that is shorter than the logs.
func (r *Replay) WithViews(whole ReplayReport) ReplayReport {
	sites := []string{""}
	for _, site := range whole.Sites[:min(len(whole.Sites), mostViews)] {
		if len(whole.Sites) > 1 {
			sites = append(sites, site.Name)
		}
	}
	for _, site := range sites {
		if site != "" {
			whole.Views = append(whole.Views, View{site, "", r.report(site, r.wholePeriod())})
		}
		for _, name := range []string{"day", "week", "month"} {
			if period, _ := traffic.ParsePeriod(name); period < r.wholePeriod() {
				whole.Views = append(whole.Views, View{site, name, r.report(site, period)})
			}
		}
	}
	return whole
}
