package caddyrobots

import (
	"net/http"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/inspect"
)

// visitVar is the request variable that holds the latest visit.
const visitVar = "robots.visit"

// labelHeaders tell the site who is asking.
var labelHeaders = [...]string{"X-Robots-Bot", "X-Robots-Purpose", "X-Robots-Verdict", "X-Robots-Identity"}

// visit is one handler's decision on a request. It does not change once it is published.
type visit struct {
	enforce.Decision
	handler *Handler
	policy  *enforce.Policy
	// outer is the visit of the handler before, on a site that has several.
	outer *visit
	// labels backs the request's labelHeaders.
	labels [len(labelHeaders)]string
}

func (h *Handler) newVisit(d *enforce.Decision, p *enforce.Policy, outer *visit) *visit {
	switch {
	case outer == nil && d.Client.Purpose == bots.Human && d.Verdict == enforce.Allowed && d.Tags == nil && d.Reason.Kind == "":
		return h.person
	case outer != nil:
		p = outer.policy
		d.Tags = slices.Concat(outer.Tags, d.Tags.Without(outer.Tags))
		if d.Verdict == enforce.Allowed {
			d.Verdict, d.Reason = outer.Verdict, outer.Reason
		}
	}
	return &visit{Decision: *d, handler: h, policy: p, outer: outer}
}

// publish makes the visit the one that placeholders, matchers, the site and the access log see.
func (v *visit) publish(r *request, isFirst bool) {
	if v.handler.server.revisits() {
		r.vars()[visitVar] = v
	}
	v.providePlaceholders(r.Request, isFirst)
	if v.Client.Purpose != bots.Human && v.Status == 0 {
		v.label(r.Header)
	} else if isFirst {
		removeLabels(r.Header)
	}
	if v.Client.Purpose == bots.Human && v.Verdict == enforce.Allowed {
		return
	}
	if s := v.handler.server; s.Server != nil && s.Logs != nil {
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

func removeLabels(h http.Header) {
	for _, name := range labelHeaders {
		if _, sent := h[name]; sent { //nolint:staticcheck // to look is cheaper than to delete
			delete(h, name)
		}
	}
}

func (v *visit) label(h http.Header) {
	v.labels = [...]string{v.Client.Name, v.Client.Purpose.String(), v.Verdict.String(), v.Identity.String()}
	for i, name := range labelHeaders {
		if i < 3 || v.Identity != identity.Unchecked {
			h[name] = v.labels[i : i+1 : i+1]
		} else {
			delete(h, name)
		}
	}
	// A proxy drops the headers that Connection names.
	isLabel := func(option string) bool {
		return slices.ContainsFunc(labelHeaders[:], func(name string) bool { return strings.EqualFold(strings.TrimSpace(option), name) })
	}
	for i, line := range h["Connection"] {
		if len(line) >= len(labelHeaders[0]) {
			h["Connection"][i] = strings.Join(slices.DeleteFunc(strings.Split(line, ","), isLabel), ",")
		}
	}
}

// count adds a visit to the traffic that metrics and the console show.
func (h *Handler) count(r *request, v *visit, facts *enforce.Request) {
	if v == nil || v == h.person {
		h.app.traffic.RecordPerson()
		return
	}
	if facts.Time.IsZero() {
		facts.Time = r.arrival()
	}
	h.app.traffic.Record(inspect.Hit{Decision: &v.Decision, Label: h.policies.settings.Label(v.Client), Path: facts.Target.Path(), Time: facts.Time})
}
