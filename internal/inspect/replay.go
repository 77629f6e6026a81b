package inspect

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
	"github.com/caddyrobots/caddy-robots/internal/traffic"
	"github.com/caddyrobots/caddy-robots/robots"
)

// timeJump is the step back in time that means another log has begun.
const timeJump = time.Hour

// Replay runs access logs through policies, on the logs' own clock.
type Replay struct {
	policies Policies
	traffic  *traffic.Traffic
	state    enforce.State
	now      time.Time
	summary  ReplaySummary
}

// ReplaySummary says what became of the logs' lines.
type ReplaySummary struct {
	// Skipped counts unreadable lines, and FirstSkipped says where and why.
	Skipped      uint64       `json:"skipped"`
	FirstSkipped *SkippedLine `json:"first_skipped,omitempty"`
	// OtherSites counts requests for hosts that the policy is not for.
	OtherSites uint64 `json:"other_sites"`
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
}

// Policies returns those that a request meets, or none for a request to leave
// out. host is "" for a log that names none.
type Policies func(host, target, userAgent string) (enforce.Chain, error)

// NewReplay starts a replay.
func NewReplay(policies Policies) *Replay {
	r := &Replay{policies: policies, traffic: traffic.New()}
	r.restart()
	return r
}

// restart forgets budgets and bans, which would lie in the future of an earlier log.
func (r *Replay) restart() {
	r.now = time.Time{}
	r.state = enforce.State{Limiter: new(pace.Memory), Bans: pace.NewBans(), Local: new(pace.Memory)}
}

// Read replays one log, which may be gzipped. It fails if no line is readable.
func (r *Replay) Read(name string, log io.Reader) error {
	in, err := openLog(log)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	batches, stop := make(chan []logLine, 4), make(chan struct{})
	defer close(stop)
	go parseLog(in, batches, stop)

	var firstSkipped *SkippedLine
	readable := 0
	for batch := range batches {
		for i := range batch {
			l := &batch[i]
			if l.err == nil {
				readable++
				if r.now.Sub(l.logged) > timeJump || readable == 1 && l.logged.Before(r.now) {
					r.restart()
				}
				l.err, l.fatal = r.decide(&l.entry), true
			}
			switch {
			case l.err == nil:
			case l.fatal:
				return fmt.Errorf("%s:%d: %w", name, l.number, l.err)
			default:
				r.summary.Skipped++
				if firstSkipped == nil {
					firstSkipped = &SkippedLine{name, l.number, l.err.Error()}
					r.summary.FirstSkipped = cmp.Or(r.summary.FirstSkipped, firstSkipped)
				}
			}
		}
	}
	switch {
	case readable > 0:
		return nil
	case firstSkipped == nil:
		return fmt.Errorf("%s has no readable line: it is empty", name)
	}
	return fmt.Errorf("%s has no readable line: line %d: %s", name, firstSkipped.Line, firstSkipped.Cause)
}

func (r *Replay) decide(e *entry) error {
	target := originForm(e.target)
	chain, err := r.policies(e.host, target, e.userAgent)
	if len(chain) == 0 {
		r.summary.OtherSites++
		return err
	}
	if e.start.After(r.now) {
		r.now = e.start
	}
	p := chain[0]
	request := enforce.Request{
		Method: e.method, Host: e.host, UserAgent: e.userAgent, Target: robots.ParseTarget(target),
		Client: p.Catalogue().Classify(e.userAgent), Identity: e.identity, Address: e.address, Header: e.header, Time: r.now,
	}
	if e.identity == identity.Verified {
		if signer := p.Catalogue().Lookup(e.bot); signer != nil {
			request.Client = signer.Client()
		}
	}
	if slices.ContainsFunc(chain, func(p *enforce.Policy) bool { return p.Config().AsksBrowsers() }) {
		e.examineBrowser(&request, target)
	}
	d := chain.Decide(request, &r.state)
	r.traffic.Record(&traffic.Hit{Decision: &d, Label: p.Label(d.Client), Path: request.Target.Path(), Time: e.logged, Bytes: e.bytes})
	return nil
}

// examineBrowser adds what the challenge goes by, as far as the log has it. Without headers, a browser's claim is believed.
func (e *entry) examineBrowser(r *enforce.Request, target string) {
	if e.header == nil || !enforce.IsBrowser(r.Client) {
		return
	}
	examined := browser.Request{UserAgent: e.userAgent, Host: e.host, Header: e.header, Secure: e.secure}
	if e.doubt == browser.TLS.String() {
		examined.Handshake = browser.OfLibrary
	}
	r.Browser, r.Pass, r.Site = browser.Examine(&examined), enforce.ParsePass(e.pass), hostname.Name(e.host)
	page, reply := challenge.CutReply(target)
	r.Target = robots.ParseTarget(page)
	if reply != "" {
		r.Reply = map[string]enforce.Reply{
			enforce.FollowedCheck: enforce.Followed, enforce.PressedButton: enforce.Pressed, enforce.AskedButton: enforce.Unproven,
		}[strings.TrimPrefix(e.rule, enforce.ByChallenge+": ")]
	}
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

// Report sums up the logs that were read.
func (r *Replay) Report() ReplayReport {
	return ReplayReport{r.traffic.Report(r.now, r.state.Bans), r.summary}
}
