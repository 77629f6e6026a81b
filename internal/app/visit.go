package app

import (
	"errors"
	"net/http"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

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
	file    *sitefile.Copy // nil unless the site starts from its own file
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
	if v.site.From != FromSite || !own.NeedsFile(&v.Facts) && !v.WantsRobots() {
		return own
	}
	wait := v.WantsRobots() || own.MayBind(v.Facts.Client)
	v.file = v.site.files.Get(v.request.Context(), v.origin(), fetcher{v}, wait)
	return v.file.Policy
}

// origin drops any port but the server's own. Caddy routes a host whatever its
// port, so that would be a way to make hosts up.
func (v *Visit) origin() sitefile.Origin {
	scheme := request.Scheme(v.request)
	host, port := hostname.Split(v.request.Host)
	if v.site.server.listensOn(port) {
		host = hostname.Authority(scheme, host+":"+port)
	}
	return sitefile.Origin{Scheme: scheme, Host: host}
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

// ServeRobots answers a request for the robots.txt.
func (v *Visit) ServeRobots(w http.ResponseWriter, next caddyhttp.Handler) (err error) {
	scheme := request.Scheme(v.request)
	origin := sitefile.Origin{Scheme: scheme, Host: hostname.Authority(scheme, v.request.Host)}
	if v.file == nil {
		sitefile.Write(w, v.request, v.site.Own().Served(origin.String()))
		return nil
	}
	rest := func(w http.ResponseWriter, r *http.Request) int {
		err = next.ServeHTTP(w, r)
		failure, _ := errors.AsType[caddyhttp.HandlerError](err)
		return failure.StatusCode
	}
	if v.file.Serve(w, v.request, origin, rest) {
		return nil
	}
	return err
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
