package inspect

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/traffic"
)

const (
	// timeJump is the step back in time that means another log has begun.
	timeJump = time.Hour
	// replayDays is how far back from a replay's last line its report goes.
	replayDays = 400
)

// Sites is where a replay gets its policies.
type Sites interface {
	// Prepare is told of hosts that are about to be asked for, so that it can fetch their files side by side.
	Prepare(hosts []string)
	// Find returns the site of a request, or nil for one to leave out. host is "" in a log that names none.
	Find(host, target, userAgent string) (*Site, error)
}

// Site is what a request of a log meets.
type Site struct {
	// Name is what its requests are counted under, and Budget what its challenge's budget goes by.
	Name, Budget string
	Policies     enforce.Chain
}

// Replay runs access logs through policies, on the logs' own clock.
type Replay struct {
	recorded uint64
	sites    Sites
	format   *accesslog.Format
	traffic  *traffic.Traffic
	state    enforce.State
	now      time.Time
	header   http.Header // of the present request
	values   []string

	hasWholeAddress bool

	first, last time.Time
	summary     ReplaySummary
}

// NewReplay starts a replay. format is nil for the formats that are known.
func NewReplay(sites Sites, format *accesslog.Format) *Replay {
	r := &Replay{sites: sites, format: format, traffic: traffic.New(replayDays), header: http.Header{}, summary: ReplaySummary{Bans: []pace.Ban{}}}
	r.restart()
	return r
}

// restart forgets budgets and bans, which would lie in the future of an earlier log.
func (r *Replay) restart() {
	budgets := new(pace.Memory)
	r.now, r.state = time.Time{}, enforce.State{Limiter: budgets, Bans: pace.NewBans(), Local: budgets}
}

// logState is what is known of one log.
type logState struct {
	name                string
	readable            int
	hasUserAgents       bool
	firstSkipped, cause *SkippedLine
}

// Read replays one log. It fails if no line is readable, or none has a User-Agent.
func (r *Replay) Read(name string, in io.Reader) error {
	log := logState{name: name}
	for lines, broken := range accesslog.Read(in, r.format) {
		r.prepare(lines)
		for i := range lines {
			if err := r.take(&log, &lines[i]); err != nil {
				return fmt.Errorf("%s:%d: %w", name, lines[i].Number, err)
			}
		}
		if broken != nil {
			return fmt.Errorf("%s: %w", name, broken)
		}
		if r.traffic.IsFull() {
			r.traffic.Settle()
		}
	}
	switch cause := cmp.Or(log.cause, log.firstSkipped); {
	case log.readable == 0 && cause == nil:
		return fmt.Errorf("%s has no readable line: it is empty", name)
	case log.readable == 0:
		return fmt.Errorf("%s has no readable line: line %d: %s", name, cause.Line, cause.Cause)
	case !log.hasUserAgents:
		return fmt.Errorf("%s has no User-Agents, so no bot can be told from a person. In Caddy, do not filter request>headers out of the log; "+
			"in Traefik, set accessLog.fields.headers.names.User-Agent to keep; in nginx, log $http_user_agent", name)
	}
	return nil
}

func (r *Replay) prepare(lines []accesslog.Line) {
	var hosts []string
	for i := range lines {
		if host := lines[i].Host; lines[i].Err == nil && (i == 0 || host != lines[i-1].Host) {
			hosts = append(hosts, host)
		}
		r.hasWholeAddress = r.hasWholeAddress || isWhole(identity.ParseAddr(lines[i].Client))
	}
	r.sites.Prepare(hosts)
}

func (r *Replay) take(log *logState, l *accesslog.Line) error {
	if l.Err != nil {
		r.summary.Skipped++
		// Another logger's line may come first, and is not why a log is unreadable.
		if log.firstSkipped == nil || log.cause == nil && !l.IsOtherEntry() {
			skipped := &SkippedLine{log.name, l.Number, l.Err.Error()}
			log.firstSkipped = cmp.Or(log.firstSkipped, skipped)
			if !l.IsOtherEntry() {
				log.cause = skipped
			}
			r.summary.FirstSkipped = cmp.Or(r.summary.FirstSkipped, skipped)
		}
		return nil
	}
	log.readable++
	log.hasUserAgents = log.hasUserAgents || l.UserAgent != ""
	if r.now.Sub(l.Logged) > timeJump || log.readable == 1 && l.Logged.Before(r.now) {
		r.restart()
	}
	return r.decide(&l.Entry)
}

func (r *Replay) decide(e *accesslog.Entry) error {
	target := originForm(e.Target)
	site, err := r.sites.Find(e.Host, target, e.UserAgent)
	if site == nil {
		r.summary.OtherSites++
		return err
	}
	start := e.Logged.Add(-min(max(e.Duration, 0), time.Hour))
	if start.After(r.now) {
		r.now = start
	}
	if r.first.IsZero() || start.Before(r.first) {
		r.first = start
	}
	if e.Logged.After(r.last) {
		r.last = e.Logged
	}
	facts := r.factsOf(e, site, target)
	d := site.Policies.Decide(&facts, &r.state)
	if d.NewBan != nil {
		r.summary.noteBan(*d.NewBan)
	}
	hit := traffic.Hit{
		Decision: d, Site: site.Name, Label: site.Policies[0].Label(d.Client), Target: facts.Target, Time: start, Bytes: e.Bytes, IsPrivate: facts.HasCredentials(),
	}
	if !e.Refused && !traffic.IsPlainPerson(&d) {
		hit.InApp = e.Duration
	}
	r.traffic.Record(&hit)
	r.recorded++
	return nil
}

// originForm reads a request line's target as net/http does for the handler.
func originForm(target string) string {
	if !strings.HasPrefix(target, "/") {
		if u, err := url.ParseRequestURI(target); err == nil {
			return u.RequestURI()
		}
	}
	return target
}
