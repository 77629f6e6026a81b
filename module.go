// Package caddyrobots is a Caddy module that serves a site's robots.txt and
// enforces exactly the file that it serves.
package caddyrobots

import (
	"net/http"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	_ "github.com/caddyrobots/caddy-robots/internal/admin" // registers the admin API
	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/internal/caddyfile"
	_ "github.com/caddyrobots/caddy-robots/internal/cli" // registers the commands
	"github.com/caddyrobots/caddy-robots/internal/respond"
)

func init() {
	caddy.RegisterModule(new(Handler))
	caddyfile.RegisterDirective(func(d app.Directive) caddyhttp.MiddlewareHandler { return &Handler{Directive: d} })
}

// Handler serves /robots.txt, refuses or labels the bots' requests that it
// disallows, checks those who claim to be browsers, and sets X-Robots-Tag.
//
// It sets the placeholders {http.robots.bot}, {http.robots.purpose},
// {http.robots.verdict}, {http.robots.rule}, {http.robots.identity},
// {http.robots.doubt} and {http.robots.tag}.
type Handler struct {
	// The robots.txt to start from, and what to add to it.
	app.Directive

	site *app.Site
}

// CaddyModule returns the Caddy module information.
func (*Handler) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.robots", New: func() caddy.Module { return new(Handler) }}
}

// Provision compiles the policy. It reads files, and makes no request.
func (h *Handler) Provision(ctx caddy.Context) (err error) {
	h.site, err = app.NewSite(ctx, h.Directive)
	return err
}

// ServeHTTP is the one way that every request takes.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	if h.site.IsOwnFetch(r) {
		respond.PublishPerson(r)
		return app.PassFetch(w, r, next)
	}

	visit := h.site.Begin(r)
	facts := visit.Read()
	visit.Identify(&facts)
	policy := visit.FindPolicy(&facts)
	visit.Decide(policy, &facts)
	respond.Publish(visit)
	w = visit.Meter(w)
	defer visit.Count(&facts)

	if amended := respond.Amend(w, visit); amended != nil {
		defer amended.Finish()
		w = amended
	}
	switch {
	case visit.Action.Refuses():
		return respond.Refuse(w, visit)
	case facts.WantsRobots():
		return visit.ServeRobots(w, &facts, next)
	default:
		return next.ServeHTTP(w, r)
	}
}

// Site lets the commands and the console find the handler among Caddy's routes.
func (h *Handler) Site() *app.Site { return h.site }

var (
	_ caddy.Provisioner           = (*Handler)(nil)
	_ caddyhttp.MiddlewareHandler = (*Handler)(nil)
	_ app.Handler                 = (*Handler)(nil)
)
