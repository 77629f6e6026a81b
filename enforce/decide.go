package enforce

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/robots"
)

// RobotsPath is where a robots.txt is served.
const RobotsPath = "/robots.txt"

// IsAlwaysOpen reports whether no one is ever refused this target: the files that
// state a site's terms, and the challenges that prove who owns it.
func IsAlwaysOpen(t robots.Target) bool {
	switch t.Path() {
	case RobotsPath, "/ads.txt", "/app-ads.txt", "/security.txt", "/.well-known/security.txt", "/tdmrep.json", "/.well-known/tdmrep.json":
		return true
	}
	return strings.HasPrefix(t.Path(), "/.well-known/acme-challenge/")
}

// Decide says what a request gets. With a nil state, no one is throttled or banned.
func (p *Policy) Decide(r *Request, state *State) Decision {
	d := Decision{Client: r.Client, Identity: r.Identity, Pass: r.Pass, Tags: p.tags.Match(r.Target), published: p}
	if p.config.Challenge != nil {
		d.Doubt = r.Browser.Doubt
	}
	p.findVerdict(r, state, &d)
	d.Action = p.action(r, &d)
	if r.Outer != nil {
		d.include(r.Outer)
	}
	return d
}

func (p *Policy) findVerdict(r *Request, state *State, d *Decision) {
	if r.Reply != NoReply {
		answerReply(r, d)
		return
	}
	if r.Included || IsAlwaysOpen(r.Target) || p.open.has(r) || p.ruleFor(r.Client).target.has(r) {
		return
	}
	if p.exempt.paths.Find(r.Target) >= 0 {
		d.Reason.Kind = ByExempt
		return
	}
	t, exempt := p.termsFor(r), p.exempt.covers(r)
	d.Group = t.group
	switch {
	case p.trap(r, state, exempt, d):
	case exempt:
		d.Reason.Kind = ByExempt
	case r.Identity == identity.Impostor && p.config.Verify == VerifyBlock:
		d.Verdict, d.Reason.Kind = Disallowed, ByVerify
	case p.judge(r, d):
		throttle(r, state, t, d)
		if d.Verdict == Allowed {
			p.challenge(r, state, d)
		}
	}
}

// include adds what an outer handler found: its tags and, if there is nothing to object to here, its verdict.
func (d *Decision) include(outer *Decision) {
	d.published = outer.published
	d.Doubt = cmp.Or(d.Doubt, outer.Doubt)
	d.Tags = slices.Concat(outer.Tags, d.Tags.Without(outer.Tags))
	if d.Verdict == Allowed && d.Reason.Kind != ByPass {
		d.Verdict, d.Reason, d.Group, d.Line = outer.Verdict, outer.Reason, outer.Group, outer.Line
	}
}

// judge applies the rules of the client's group, and reports whether they bind the request and allow it.
func (p *Policy) judge(r *Request, d *Decision) bool {
	if !d.Group.Affords(r.Target) {
		d.Verdict, d.Reason.Kind = Disallowed, ByLength
		return false
	}
	result := d.Group.Judge(r.Target)
	if !result.Allowed && r.isAllowedElsewhere() {
		return true
	}
	if !result.Allowed && d.Group == p.file.Group() && result.Rule.ClosesSite() && r.mayBeAService() && isServicePath(r.Target) {
		d.Group = nil
		return false
	}
	if rule := result.Rule; rule != nil {
		d.Reason, d.Line = Reason{ByAllow, rule.Pattern}, rule.Line
	}
	if !result.Allowed {
		d.Verdict, d.Reason.Kind = Disallowed, ByDisallow
	}
	return result.Allowed
}

// isAllowedElsewhere reports whether the client may have been served another file
// than this policy's, which allows the request: an outer handler's, or one of its own.
func (r *Request) isAllowedElsewhere() bool {
	allows := func(p *Policy) bool {
		g := p.termsFor(r).group
		return !g.Affords(r.Target) || g.Judge(r.Target).Allowed
	}
	return r.Outer != nil && allows(r.Outer.published) || slices.ContainsFunc(r.Served, allows)
}

// Chain is the policies of the handlers that one request passes, the outermost first.
type Chain []*Policy

// Decide says what the request gets from the first policy that refuses it, or else from the last. It sets r.Outer.
func (c Chain) Decide(r *Request, state *State) Decision {
	d := Decision{Client: r.Client, Identity: r.Identity}
	for i, p := range c {
		if i > 0 {
			r.Outer = new(d)
		}
		d = p.Decide(r, state)
		if d.Action.Refuses() {
			break
		}
	}
	return d
}

// WantsRobots reports whether the request is for the robots.txt itself.
func (r *Request) WantsRobots() bool { return r.Target.Path() == RobotsPath && r.Reads() }
