// Package sitefile deals with a site's own robots.txt. The site is any [http.Handler].
//
// [Source.Serve] passes a visitor's request for the file to the site, and merges
// the operator's rules into the answer.
//
// [Source.Get] gives other requests the policy to enforce. That comes from a
// [Copy] which an anonymous fetch has made, so that no visitor can shape it for
// others. A [Table] holds the copies, by host.
package sitefile

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
)

// Origin is a site as one client sees it.
type Origin struct{ Scheme, Host string }

func (o Origin) String() string { return o.Scheme + "://" + o.Host }

func (o Origin) fileURL() string { return o.String() + enforce.RobotsPath }

func (o Origin) hasNameOf(u *url.URL) bool { return hostname.Name(u.Host) == hostname.Name(o.Host) }

// Visitor is what a source needs to know of a request.
type Visitor struct {
	// Origin has a port only if the server listens on it. Caddy routes a host
	// whatever its port, so any other would be a way to make hosts up.
	Origin
	// OtherPort is any other that the Host header has.
	OtherPort string
	// Bot is nil unless the client is catalogued.
	Bot     *bots.Bot
	Network netip.Prefix
	// IsOdd is set for a URL such as //robots.txt, whose answer says nothing of the real file.
	IsOdd bool
	// Site answers the anonymous fetch.
	Site http.Handler
}

// Need is how much a request needs the site's file.
type Need uint8

// Each need allows what the one before it does.
const (
	// Peek takes the copy that there is.
	Peek Need = iota
	// Renew starts a fetch if one is due.
	Renew
	// Wait also waits a little for it, if there is no copy or that is overdue.
	Wait
	// Insist is the operator's own request, to which the limit on new hosts does not apply.
	Insist
)

// A source takes up newHostsAtOnce hosts, and then newHostsPerSecond. So clients
// that make hosts up cannot multiply their requests into load on the site.
const (
	newHostsAtOnce    = 100
	newHostsPerSecond = 20
)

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
	newHosts *rate.Limiter
	// hasHost is set once the source has its first host. The table's lock guards it.
	hasHost bool
}

// Source returns one for a handler. server names the handler's server, by which
// the next configuration finds the last good copies.
func (t *Table) Source(server string, compiler Compiler, log *zap.Logger) *Source {
	return &Source{table: t, server: server, compiler: compiler, health: health{log: log}, newHosts: rate.NewLimiter(newHostsPerSecond, newHostsAtOnce)}
}

// Get returns the copy to enforce on a visitor. served holds the policies of other
// files that the site has given to the same crawler.
func (s *Source) Get(ctx context.Context, v *Visitor, need Need) (c *Copy, served []*enforce.Policy) {
	h := s.find(v, func(origin Origin) *host {
		h := s.table.host(s, origin, func(known bool) bool { return need == Insist || need > Peek && (known || s.newHosts.Allow()) })
		if h != nil && need > Peek {
			h.refresh(ctx, v.Site, need >= Wait)
		}
		return h
	})
	if h == nil {
		return &Copy{Policy: s.compiler.Own()}, nil
	}
	c = h.copy.Load()
	if own := s.compiler.Own(); c.Policy.Catalogue() != own.Catalogue() && need == Peek {
		c = &Copy{Answer: c.Answer, Policy: own}
	}
	return c, h.servedTo(v.Bot)
}

// find returns a visitor's host. It tries another port only where the site has no
// file without it, as some applications behind a port mapping have not.
func (s *Source) find(v *Visitor, get func(Origin) *host) *host {
	h := get(v.Origin)
	if h == nil || v.OtherPort == "" {
		return h
	}
	if c := h.copy.Load(); c.Text == "" && !c.due.IsZero() {
		return cmp.Or(get(Origin{v.Scheme, v.Host + ":" + v.OtherPort}), h)
	}
	return h
}

// Health returns when the site last answered a fetch, how often it has failed to and, if the last one failed, why.
func (s *Source) Health() (checked time.Time, failures uint64, cause string) { return s.health.read() }
