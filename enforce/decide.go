package enforce

import (
	"net/http"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/robots"
)

// RobotsPath is where a robots.txt is served.
const RobotsPath = "/robots.txt"

// IsAlwaysOpen reports whether no one is ever refused this target.
func IsAlwaysOpen(t robots.Target) bool {
	path := t.Path()
	return path == RobotsPath || strings.HasPrefix(path, "/.well-known/acme-challenge/")
}

// Decide says what a request gets. With a nil state, no one is throttled or banned.
func (p *Policy) Decide(r *Request, state *State) (d Decision) {
	d.Client, d.Identity = r.Client, r.Identity
	if !p.tags.Empty() {
		d.Tags = p.tags.Match(r.Target)
	}
	hasTraps := len(p.config.Traps) > 0
	if r.Client.Purpose == bots.Human && !hasTraps {
		return d
	}
	if IsAlwaysOpen(r.Target) {
		return d
	}
	if len(p.exempt.patterns) > 0 && p.exemptPaths.Find(r.Target) >= 0 {
		d.Reason.Kind = ByExempt
		return d
	}
	t := p.termsFor(r)
	d.Group = t.group
	exempt := p.exempt.covers(r)
	switch {
	case hasTraps && p.trap(r, state, exempt, &d):
	case exempt:
		d.Reason.Kind = ByExempt
	case r.Identity == identity.Impostor && p.config.Verify == VerifyBlock:
		d.Verdict, d.Reason.Kind = Disallowed, ByVerify
	case p.judge(r, &d) && state != nil && (t.rates != nil || t.delay > 0):
		throttle(r, state, t, &d)
	}
	if d.Verdict == Allowed || p.config.Action.Tag {
		d.Status = 0
	} else if d.Status == 0 {
		d.Status = p.status
	}
	return d
}

// judge applies the rules of the client's group, and reports whether they allow the request.
func (p *Policy) judge(r *Request, d *Decision) bool {
	if !d.Group.Affords(r.Target) {
		d.Verdict, d.Reason.Kind, d.Status = Disallowed, ByLength, http.StatusRequestURITooLong
		return false
	}
	result := d.Group.Judge(r.Target)
	if !result.Allowed && r.allowedByOuter() {
		return true
	}
	if rule := result.Rule; rule != nil {
		d.Reason, d.Line = Reason{ByAllow, rule.Pattern}, rule.Line
	}
	if !result.Allowed {
		d.Verdict, d.Reason.Kind = Disallowed, ByDisallow
	}
	return result.Allowed
}

// allowedByOuter reports whether an outer policy, whose file is the one that is served, allows the request.
func (r *Request) allowedByOuter() bool {
	if r.Outer == nil {
		return false
	}
	g := r.Outer.termsFor(r).group
	return !g.Affords(r.Target) || g.Judge(r.Target).Allowed
}
