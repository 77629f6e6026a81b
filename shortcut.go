package caddyrobots

import (
	"sync"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/inspect"
	"github.com/caddyrobots/caddy-robots/robots"
)

// shortcut lets a person by where there is nothing to decide and no one to tell.
// That is most requests. In a busy server each line of code or data that they
// touch is a cache miss, so all that they need stands together here.
type shortcut struct {
	prepared sync.Once // when the whole configuration is known
	open     bool
	verifies bool
	traffic  *inspect.Traffic
	tags     robots.Tags
}

func (s *shortcut) prepare(h *Handler) {
	tags, onlyTags := h.policies.settings.ForPeople()
	s.open, s.verifies = onlyTags && !h.server.revisits(), h.verifies()
	s.traffic, s.tags = h.app.traffic, tags
}

// takeShortcut reports whether it has done all that a person's request needs.
func (h *Handler) takeShortcut(r *request, target robots.Target) bool {
	s := &h.shortcut
	s.prepared.Do(func() { s.prepare(h) })
	if !s.open || target.Path() == enforce.RobotsPath || s.tags.Match(target) != nil || s.verifies && identity.IsSigned(r.Header) {
		return false
	}
	r.replacer().Map(personPlaceholders)
	removeLabels(r.Header)
	s.traffic.RecordPerson()
	return true
}
