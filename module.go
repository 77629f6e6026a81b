// Package caddyrobots is a Caddy module that serves a site's robots.txt and
// enforces exactly the file that it serves.
package caddyrobots

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/refresh"
	"github.com/caddyrobots/caddy-robots/internal/spell"
)

func init() {
	caddy.RegisterModule(new(Handler))
}

// The values of Handler.From.
const (
	fromSite = "site"
	fromFile = "file"
	fromNone = "none"
)

// Handler serves /robots.txt, refuses or labels the bots' requests that it
// disallows, and sets X-Robots-Tag.
//
// It sets the placeholders {http.robots.bot}, {http.robots.purpose},
// {http.robots.verdict}, {http.robots.rule}, {http.robots.identity} and
// {http.robots.tag}.
type Handler struct {
	// The robots.txt to start from: "site" for what the rest of the site answers
	// at /robots.txt, "file" or "none". Default: "file" if File is set, else "site".
	From string `json:"from,omitempty"`
	// The path of the starting file. Edits take effect without a reload.
	File string `json:"file,omitempty"`

	enforce.Config

	// Where the Caddyfile has this handler, for error messages.
	DeclaredAt string `json:"declared_at,omitempty"`

	app      *App
	server   *server
	policies *policies
	shortcut shortcut
	// person is the visit that people share on a path without tags.
	person *visit
	// mainHost spares a site with one host the look-up in the table of hosts.
	mainHost atomic.Pointer[host]
	fetches  fetchHealth
}

// CaddyModule returns the Caddy module information.
func (*Handler) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.robots", New: func() caddy.Module { return new(Handler) }}
}

// Provision compiles the policy. It reads files, and makes no request.
func (h *Handler) Provision(ctx caddy.Context) error {
	err := h.provision(ctx)
	if err != nil && h.DeclaredAt != "" {
		return fmt.Errorf("%w, at %s", err, h.DeclaredAt)
	}
	return err
}

func (h *Handler) provision(ctx caddy.Context) (err error) {
	if h.From == "" {
		if h.From = fromSite; h.File != "" {
			h.From = fromFile
		}
	}
	if err := checkFrom(h.From, h.File); err != nil {
		return err
	}
	if h.app, err = loadApp(ctx); err != nil {
		return err
	}
	h.server = h.app.server(provisioning(ctx))
	if len(h.Traps) > 0 {
		err = h.server.requireStrictProxies("trap")
	}
	if h.Verify != "" {
		h.app.verifies, err = true, h.server.requireStrictProxies("verify")
	}
	if err != nil {
		return err
	}
	if h.policies, err = h.app.policiesFor(h); err != nil {
		return err
	}
	h.person = sharedVisit(enforce.Decision{})
	h.person.handler = h
	h.app.handlers = append(h.app.handlers, h)
	h.server.handlers++
	return nil
}

func checkFrom(from, file string) error {
	switch {
	case from != fromSite && from != fromFile && from != fromNone:
		return spell.Unknown("starting file", from, []string{fromSite, fromFile, fromNone})
	case (from == fromFile) != (file != ""):
		return errors.New(`"from file" needs a path, and only that takes one`)
	case refresh.IsURL(file):
		return errors.New(`"from file" takes a path, not a URL: for another server's file, proxy /robots.txt to it and start "from site"`)
	}
	return nil
}

var (
	_ caddy.Provisioner           = (*Handler)(nil)
	_ caddyhttp.MiddlewareHandler = (*Handler)(nil)
)
