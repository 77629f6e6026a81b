// Package caddyrobots is a Caddy module that serves a site's robots.txt and
// enforces exactly the file that it serves.
package caddyrobots

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/internal/spell"
	"github.com/caddyrobots/caddy-robots/robots"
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
	// person is the visit that all people share on a path without tags.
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
		err = h.server.requireStrictProxies("verify")
	}
	if err != nil {
		return err
	}
	if h.policies, err = h.app.policiesFor(h); err != nil {
		return err
	}
	h.person = &visit{handler: h}
	h.app.handlers = append(h.app.handlers, h)
	return nil
}

func checkFrom(from, file string) error {
	switch {
	case from != fromSite && from != fromFile && from != fromNone:
		return spell.Unknown("starting file", from, []string{fromSite, fromFile, fromNone})
	case (from == fromFile) != (file != ""):
		return errors.New(`"from file" needs a path, and only that takes one`)
	}
	return nil
}

// ServeHTTP implements caddyhttp.MiddlewareHandler.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	fetch := subrequestOf(r)
	if fetch != nil && fetch.passesThrough(h) {
		fetch.serve(w, r, next)
		return nil
	}
	vars := varsOf(r)
	outer, _ := vars[visitVar].(*visit)
	var request enforce.Request
	request.Method, request.Host, request.Header = r.Method, r.Host, r.Header
	request.UserAgent, request.Target = userAgent(r), robots.ParseTarget(rawTarget(r))
	if outer == nil {
		removeLabels(r.Header)
		request.Client = h.app.catalogue.Load().Recall(request.UserAgent)
	} else {
		request.Client, request.Identity, request.Outer = outer.Client, outer.Identity, outer.policy
	}
	h.identify(r, vars, &request)

	wantsRobots := request.Target.Path() == enforce.RobotsPath && (r.Method == http.MethodGet || r.Method == http.MethodHead)
	start := h.startFor(r, vars, outer, &request, wantsRobots)
	decision := start.policy.Decide(&request, &h.app.state)
	v := h.newVisit(&decision, start.policy.Policy, outer)
	v.publish(r, vars, outer == nil)
	if outer == nil && fetch == nil {
		defer h.count(vars, &request)
	}
	if v.NewBan != nil {
		h.app.announce(*v.NewBan)
	}

	if len(v.Tags) > 0 {
		tagged := newTagWriter(w, v.Tags)
		// For a handler that returns an error, or writes nothing.
		defer tagged.ensure()
		w = tagged
	}
	switch {
	case v.Status != 0:
		return h.refuse(w, r, v)
	case wantsRobots && start.answer != tooLarge:
		return serveRobots(w, r, vars, start)
	}
	return next.ServeHTTP(w, r)
}

// identify adds the time, and the client's address and identity, to the facts.
// A person's request needs them only where there are traps.
func (h *Handler) identify(r *http.Request, vars map[string]any, request *enforce.Request) {
	isBot := request.Client.Purpose != bots.Human
	verifies := (h.Verify != "" || h.server.matchesIdentity) && (isBot || identity.IsSigned(r.Header))
	switch {
	case verifies, len(h.Traps) > 0:
		request.Time, request.Address = time.Now(), h.app.address(r, vars)
	case isBot:
		request.Time, request.Address.IP = time.Now(), identity.ParseAddr(clientIP(vars))
	}
	if verifies && request.Identity != identity.Verified {
		h.app.verify(r, vars, request, h.Verify == enforce.VerifyBlock && !enforce.IsAlwaysOpen(request.Target))
	}
}

// startFor returns the starting file's state for a request's host.
func (h *Handler) startFor(r *http.Request, vars map[string]any, outer *visit, request *enforce.Request, wantsRobots bool) *start {
	switch {
	case h.From != fromSite:
		return h.policies.own()
	case request.Client.Purpose == bots.Human && !wantsRobots && !h.NoindexLines && len(h.Traps) == 0:
		return h.policies.people
	}
	wait := wantsRobots || h.policies.settings.MayBind(request.Client)
	return h.siteStart(r, scheme(r, vars), outer, orNow(request.Time), wait)
}

// orNow reads the clock, unless that was done for this request.
func orNow(t time.Time) time.Time {
	if t.IsZero() {
		return time.Now()
	}
	return t
}

var (
	_ caddy.Provisioner           = (*Handler)(nil)
	_ caddyhttp.MiddlewareHandler = (*Handler)(nil)
)
