package app

import (
	"net/http"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/sitefile"
	"github.com/caddyrobots/caddy-robots/internal/traffic"
	"github.com/caddyrobots/caddy-robots/robots"
)

// visitVar is the request variable that holds the latest visit, for matchers and later handlers.
const visitVar = "robots.visit"

// Visit is one request's way through one robots handler.
type Visit struct {
	// Facts are what Read and Identify have found.
	Facts enforce.Request
	// Decision is set by Decide.
	enforce.Decision

	site    *Site
	request *http.Request
	// Where one handler stands inside another, these link their visits.
	outer, inner *Visit
}

// Read begins a visit with the facts that the request itself holds.
func (s *Site) Read(r *http.Request) *Visit {
	v := &Visit{site: s, request: r, outer: LastVisit(r), Facts: s.app.Facts(r)}
	if v.outer != nil {
		v.outer.inner, v.Facts.Outer = v, &v.outer.Decision
	}
	request.Vars(r)[visitVar] = v
	return v
}

// Facts returns what a request says of itself, and whom its User-Agent names.
func (a *App) Facts(r *http.Request) enforce.Request {
	userAgent := request.UserAgent(r)
	return enforce.Request{
		Method: r.Method, Host: r.Host, Header: r.Header, Target: robots.ParseTarget(request.Target(r)),
		UserAgent: userAgent, Client: a.Catalogue().Classify(userAgent), Address: request.Address(r),
	}
}

// Identify checks the client's claim, if the site or a matcher of its server asks for that.
func (v *Visit) Identify() {
	s := v.site
	if v.outer != nil {
		v.Facts.Client, v.Facts.Identity = v.outer.Client, v.outer.Identity
	}
	if len(s.Traps) > 0 {
		s.app.warnOfUnlistedProxy(v.request, v.Facts.Address)
	}
	if s.Verify != "" || s.server.matchesIdentity {
		wait := s.Verify == enforce.VerifyBlock && !enforce.IsAlwaysOpen(v.Facts.Target)
		s.app.Verify(v.request, &v.Facts, wait)
	}
}

// FindPolicy returns the policy for the request's host. A bot may have to wait for the site's own file.
func (v *Visit) FindPolicy() *enforce.Policy {
	own := v.site.Own()
	if v.site.From != FromSite {
		return own
	}
	need := sitefile.Peek
	if own.NeedsFile(&v.Facts) {
		need = sitefile.Renew
		if own.MayBind(v.Facts.Client) {
			need = sitefile.Wait
		}
	}
	visitor := v.visitor()
	file, served := v.site.files.Get(v.request.Context(), &visitor, need)
	v.Facts.Served = served
	// Where the site redirects /robots.txt to another path, that is the robots.txt too.
	if file.Kind == sitefile.File && file.Location == v.Facts.Target.String() {
		v.Facts.Target = robots.ParseTarget(enforce.RobotsPath)
	}
	return file.Policy
}

func (v *Visit) visitor() sitefile.Visitor {
	scheme := request.Scheme(v.request)
	name, port := hostname.Split(v.request.Host)
	visitor := sitefile.Visitor{Origin: sitefile.Origin{Scheme: scheme, Host: name}, Bot: v.Facts.Client.Bot, Site: fetcher{v}}
	if number := hostname.Port(scheme, port); v.site.server.listensOn(number) {
		visitor.Host += ":" + port
	} else if number != 0 {
		visitor.OtherPort = port
	}
	return visitor
}

// Decide asks the policy what the request gets.
func (v *Visit) Decide(policy *enforce.Policy) {
	v.Facts.Time = time.Now()
	v.Decision = policy.Decide(&v.Facts, &v.site.app.state)
	if v.NewBan != nil {
		v.site.app.announce(*v.NewBan)
	}
}

// WantsRobots reports whether the request is for the robots.txt itself.
func (v *Visit) WantsRobots() bool {
	return v.Facts.Target.Path() == enforce.RobotsPath && v.Facts.Reads()
}

// Count adds the request to the traffic, once however many handlers it has passed.
func (v *Visit) Count() {
	if v.outer != nil || fetchOf(v.request) != nil {
		return
	}
	last := v.Last()
	v.site.app.Traffic.Record(&traffic.Hit{Decision: &last.Decision, Label: v.site.Own().Label(last.Client), Path: v.Facts.Target.Path(), Time: v.Facts.Time})
}

// IsFirst reports whether no other robots handler has seen the request before.
func (v *Visit) IsFirst() bool { return v.outer == nil }

// Last returns the visit of the innermost handler that the request has reached, which is the one that counts.
func (v *Visit) Last() *Visit {
	for v.inner != nil {
		v = v.inner
	}
	return v
}

// LastVisit is nil if no robots handler has seen the request.
func LastVisit(r *http.Request) *Visit {
	v, _ := request.Vars(r)[visitVar].(*Visit)
	return v
}
