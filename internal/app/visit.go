package app

import (
	"net/http"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/sitefile"
	"github.com/caddyrobots/caddy-robots/robots"
)

// visitVar is the request variable that holds the latest visit, for matchers and later handlers.
const visitVar = "robots.visit"

// Visit is one request's way through one robots handler.
type Visit struct {
	// Decision is set by Decide.
	enforce.Decision
	Request request.Request
	// ByTicket is set for a browser that has pressed the button, and keeps no cookies.
	ByTicket bool

	site  *Site
	meter *meter
	// Where one handler stands inside another, these link their visits.
	outer, inner *Visit
}

// Begin starts a request's visit.
func (s *Site) Begin(r *http.Request) *Visit {
	v := &Visit{site: s, Request: request.Of(r)}
	v.outer = LastVisit(v.Request)
	if v.outer != nil {
		v.outer.inner = v
	}
	v.Request.Vars[visitVar] = v
	return v
}

// Facts returns what a request says of itself, and whom its User-Agent names.
func (a *App) Facts(r request.Request) enforce.Request {
	userAgent := r.UserAgent()
	return enforce.Request{
		Method: r.Method, Host: r.Host, Header: r.Header, Target: robots.ParseTarget(r.Target()),
		UserAgent: userAgent, Client: a.Catalogue().Classify(userAgent), Address: r.Address(), Included: r.IsIncluded(),
	}
}

// Read returns the request's facts, with what an outer handler has found out.
func (v *Visit) Read() enforce.Request {
	facts := v.site.app.Facts(v.Request)
	if outer := v.outer; outer != nil {
		facts.Outer, facts.Client, facts.Identity, facts.Pass = &outer.Decision, outer.Client, outer.Identity, outer.Pass
	}
	return facts
}

// Identify checks the client's claim to be a certain crawler, or a browser, where the site asks for that.
func (v *Visit) Identify(facts *enforce.Request) {
	s := v.site
	if len(s.Traps) > 0 {
		s.app.warnOfUnlistedProxy(v.Request, facts.Address)
	}
	if s.Verify != "" || s.server.matchesIdentity {
		s.app.Verify(v.Request, facts, s.Verify == enforce.VerifyBlock && !enforce.IsAlwaysOpen(facts.Target))
	}
	if s.gate != nil {
		v.examineBrowser(facts)
	}
}

// FindPolicy returns the policy for the request's host. A bot may have to wait for the site's own file.
// It adds to the facts what only that file can say.
func (v *Visit) FindPolicy(facts *enforce.Request) *enforce.Policy {
	own := v.site.Own()
	if v.site.From != FromSite {
		return own
	}
	need := sitefile.Peek
	if own.NeedsFile(facts) {
		need = sitefile.Renew
		if own.MayBind(facts.Client) {
			need = sitefile.Wait
		}
	}
	visitor := v.visitor(facts)
	file, served := v.site.files.Get(v.Request.Context(), &visitor, need)
	facts.Served, facts.Provisional = served, len(file.Policy.Start()) != len(file.Text)
	facts.Target = file.Unalias(facts.Target)
	return file.Policy
}

// Decide asks the policy what the request gets.
func (v *Visit) Decide(policy *enforce.Policy, facts *enforce.Request) {
	facts.Time = time.Now()
	v.Decision = policy.Decide(facts, &v.site.app.state)
	if v.NewBan != nil {
		v.site.app.announce(*v.NewBan)
	}
}

// IsFirst reports whether no other robots handler has seen the request before.
func (v *Visit) IsFirst() bool { return v.outer == nil }

// IsLogged reports whether the request's server has an access log.
func (v *Visit) IsLogged() bool { return v.site.server.Logs != nil }

// Last returns the visit of the innermost handler that the request has reached, which is the one that counts.
func (v *Visit) Last() *Visit {
	for v.inner != nil {
		v = v.inner
	}
	return v
}

// LastVisit is nil if no robots handler has seen the request.
func LastVisit(r request.Request) *Visit {
	v, _ := r.Vars[visitVar].(*Visit)
	return v
}
