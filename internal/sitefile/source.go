// Package sitefile keeps a copy of each host's own robots.txt, and serves it.
//
// A request calls [Source.Get]. That finds the host in the [Table], and renews
// its [Copy] when that is due: an anonymous fetch asks the site, which is any
// [http.Handler], and the answer is compiled into a policy.
package sitefile

import (
	"context"
	"net/http"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce"
)

// Origin is a site as one client sees it.
type Origin struct{ Scheme, Host string }

func (o Origin) String() string { return o.Scheme + "://" + o.Host }

func (o Origin) fileURL() string { return o.String() + enforce.RobotsPath }

// Compiler merges the operator's configuration into starting files.
type Compiler interface {
	// Own returns the policy of the configuration alone, and never waits.
	Own() *enforce.Policy
	// With returns the policy for a starting file, which the log calls name.
	With(text, name string) *enforce.Policy
}

// Source gives one robots handler the copies for its hosts.
type Source struct {
	table    *Table
	server   string
	compiler Compiler
	health   health
	// hasHost is set once the source has its first host. The table's lock guards it.
	hasHost bool
}

// Source returns one for a handler. server names the handler's server, by which
// the next configuration finds the last good copies.
func (t *Table) Source(server string, compiler Compiler, log *zap.Logger) *Source {
	return &Source{table: t, server: server, compiler: compiler, health: health{log: log}}
}

// Get returns an origin's copy, and starts to renew it if that is due. wait
// allows a short wait where there is no copy yet.
func (s *Source) Get(ctx context.Context, origin Origin, site http.Handler, wait bool) *Copy {
	h := s.table.host(s, origin)
	c := h.copy.Load()
	if !h.isDue(c) {
		return c
	}
	if done, patience := h.renew(site); wait && (c.Kind == Failure || !h.isCompiled(c)) {
		select {
		case <-done:
		case <-time.After(patience):
		case <-ctx.Done():
		}
	}
	return h.copy.Load()
}

// Health returns when the site last answered a fetch, and how often it has failed to.
func (s *Source) Health() (checked time.Time, failures uint64) { return s.health.read() }
