package caddyrobots

import (
	"net/http"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/robots"
)

// ServeHTTP implements caddyhttp.MiddlewareHandler.
func (h *Handler) ServeHTTP(w http.ResponseWriter, req *http.Request, next caddyhttp.Handler) error {
	r := &request{Request: req}
	agent := r.userAgent()
	client, target := h.app.catalogue.Load().Recall(agent), robots.ParseTarget(r.rawTarget())
	if client.Purpose == bots.Human && subrequestOf(req) == nil && h.takeShortcut(r, target) {
		return next.ServeHTTP(w, req)
	}
	return h.serve(w, r, next, agent, client, target)
}

func (h *Handler) serve(w http.ResponseWriter, r *request, next caddyhttp.Handler, agent string, client bots.Client, target robots.Target) error {
	fetch := subrequestOf(r.Request)
	if fetch != nil && fetch.passesThrough(h) {
		fetch.serve(w, r, next)
		return nil
	}
	revisited := h.server.revisits()
	var outer *visit
	if revisited {
		outer = r.lastVisit()
	}
	var facts enforce.Request
	facts.Method, facts.Host, facts.Header = r.Method, r.Host, r.Header
	facts.UserAgent, facts.Client, facts.Target = agent, client, target
	if outer != nil {
		facts.Client, facts.Identity, facts.Outer = outer.Client, outer.Identity, outer.policy
	}
	h.identify(r, &facts)

	wantsRobots := facts.Target.Path() == enforce.RobotsPath && (r.Method == http.MethodGet || r.Method == http.MethodHead)
	start := h.startFor(r, outer, &facts, wantsRobots)
	decision := start.policy.Decide(&facts, &h.app.state)
	// While a request waits, later ones may spend its budget. Then only the present time is fair.
	if decision.Verdict == enforce.Throttled && h.app.cluster == nil && time.Since(facts.Time) > time.Millisecond {
		facts.Time = time.Now()
		decision = start.policy.Decide(&facts, &h.app.state)
	}
	v := h.visitFor(&decision, start.policy.Policy, outer)
	h.publish(r, v, outer == nil)
	switch {
	case outer != nil || fetch != nil:
	case revisited:
		// The last visit is the one that counts, as it is for the access log.
		defer func() { h.count(r, r.lastVisit(), &facts) }()
	default:
		h.count(r, v, &facts)
	}
	if decision.NewBan != nil {
		h.app.announce(*decision.NewBan)
	}

	if len(decision.Tags) > 0 {
		tagged := newTagWriter(w, decision.Tags)
		// For a handler that returns an error, or writes nothing.
		defer tagged.ensure()
		w = tagged
	}
	switch {
	case decision.Status != 0:
		return h.refuse(w, r, &decision)
	case wantsRobots && start.unseen:
		return askSiteFirst(w, r, next, start)
	case wantsRobots:
		return serveRobots(w, r, start)
	}
	return next.ServeHTTP(w, r.Request)
}

func (h *Handler) verifies() bool { return h.Verify != "" || h.server.matchesIdentity }

// identify adds the time, and the client's address and identity, to the facts.
// A person's request needs them only where there are traps.
func (h *Handler) identify(r *request, facts *enforce.Request) {
	isBot := facts.Client.Purpose != bots.Human
	verifies := h.verifies() && (isBot || identity.IsSigned(r.Header))
	switch {
	case verifies, len(h.Traps) > 0:
		facts.Time, facts.Address = r.arrival(), h.app.address(r)
	case isBot:
		facts.Time, facts.Address.IP = r.arrival(), identity.ParseAddr(r.clientIP())
	}
	if verifies && facts.Identity != identity.Verified {
		h.app.verify(r, facts, h.Verify == enforce.VerifyBlock && !enforce.IsAlwaysOpen(facts.Target))
	}
}

// startFor returns the starting file's state for a request's host.
func (h *Handler) startFor(r *request, outer *visit, facts *enforce.Request, wantsRobots bool) *start {
	switch {
	case h.From != fromSite:
		return h.policies.own()
	case facts.Client.Purpose == bots.Human && !wantsRobots && h.policies.people != nil:
		return h.policies.people
	}
	if facts.Time.IsZero() {
		facts.Time = r.arrival()
	}
	wait := wantsRobots || h.policies.settings.MayBind(facts.Client)
	return h.siteStart(r.Request, r.scheme(), outer, facts.Time, wait)
}
