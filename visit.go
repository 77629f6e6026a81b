package caddyrobots

import (
	"slices"
	"sync/atomic"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/inspect"
)

// visitVar is the request variable that holds the latest visit, where anything may look for it.
const visitVar = "robots.visit"

// visit is one handler's decision on a request. It never changes, so requests may share one.
type visit struct {
	enforce.Decision
	// placeholders is set if the visit is shared.
	placeholders caddy.ReplacerFunc

	// These are for a matcher or a later handler.
	handler *Handler
	policy  *enforce.Policy
	outer   *visit // of the handler before
}

func sharedVisit(d enforce.Decision) *visit {
	v := &visit{Decision: d}
	v.placeholders = v.placeholder
	return v
}

// plainVisits holds recent ones of people and catalogued bots that no rule applied to.
type plainVisits [256]atomic.Pointer[visit]

func (all *plainVisits) of(d *enforce.Decision) *visit {
	slot := &all[(d.Client.Bot.Number()+67*uint(d.Identity)+29*uint(len(d.Tags)))%uint(len(all))]
	v := slot.Load()
	if v == nil || v.Client.Bot != d.Client.Bot || v.Identity != d.Identity || !slices.Equal(v.Tags, d.Tags) {
		v = sharedVisit(enforce.Decision{Client: d.Client, Identity: d.Identity, Tags: d.Tags})
		slot.Store(v)
	}
	return v
}

// visitFor also adds what an outer visit found to the decision.
func (h *Handler) visitFor(d *enforce.Decision, p *enforce.Policy, outer *visit) *visit {
	switch isPlain := d.Verdict == enforce.Allowed && d.Reason.Kind == ""; {
	case outer != nil:
		p = outer.policy
		d.Tags = slices.Concat(outer.Tags, d.Tags.Without(outer.Tags))
		if d.Verdict == enforce.Allowed {
			d.Verdict, d.Reason = outer.Verdict, outer.Reason
		}
	case isPlain && d.Client.Purpose == bots.Human && d.Tags == nil:
		return h.person
	case isPlain && (d.Client.Purpose == bots.Human || d.Client.Bot != nil) && !h.server.revisits():
		return h.app.plainVisits.of(d)
	}
	return &visit{Decision: *d, handler: h, policy: p, outer: outer}
}

// publish makes a visit the one that placeholders, matchers, the site and the access log see.
func (h *Handler) publish(r *request, v *visit, isFirst bool) {
	if h.server.revisits() {
		r.vars()[visitVar] = v
	}
	v.providePlaceholders(r.replacer(), isFirst)
	isBot := v.Client.Purpose != bots.Human
	if isBot && v.Status == 0 {
		setLabels(r.Header, &v.Decision)
	} else if isFirst {
		removeLabels(r.Header)
	}
	if s := h.server; (isBot || v.Verdict != enforce.Allowed) && s.Server != nil && s.Logs != nil {
		if fields, ok := r.Context().Value(caddyhttp.ExtraLogFieldsCtxKey).(*caddyhttp.ExtraLogFields); ok {
			fields.Set(zap.Object("robots", v))
		}
	}
}

// lastVisit is nil if no handler has seen the request.
func (r *request) lastVisit() *visit {
	v, _ := r.vars()[visitVar].(*visit)
	return v
}

// count adds a visit to the traffic that metrics and the console show.
func (h *Handler) count(r *request, v *visit, facts *enforce.Request) {
	if v == nil || v.Client.Purpose == bots.Human && v.Verdict == enforce.Allowed {
		h.app.traffic.RecordPerson()
		return
	}
	if facts.Time.IsZero() {
		facts.Time = r.arrival()
	}
	h.app.traffic.Record(&inspect.Hit{Decision: &v.Decision, Label: h.policies.settings.Label(v.Client), Path: facts.Target.Path(), Time: facts.Time})
}
