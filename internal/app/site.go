package app

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/sitefile"
)

// Site is a provisioned robots directive.
type Site struct {
	Directive

	app      *App
	server   *server
	compiler *compiler
	files    *sitefile.Source // unused unless it starts "from site"
	gate     *challenge.Gate  // nil unless it may ask browsers
	hosts    []siteHost       // see Site.named
}

// Handler is the robots handler, as it is found among Caddy's routes.
type Handler interface{ Site() *Site }

// NewSite compiles a directive's policy. It reads files, and makes no request.
func NewSite(ctx caddy.Context, d Directive) (*Site, error) {
	s := &Site{Directive: d}
	err := s.provision(ctx)
	if err != nil && d.Position() != "" {
		err = fmt.Errorf("%w, at %s", err, d.Position())
	}
	return s, err
}

func (s *Site) provision(ctx caddy.Context) (err error) {
	if s.File != "" {
		s.From = cmp.Or(s.From, FromFile)
	}
	s.From = cmp.Or(s.From, FromSite)
	if err := s.CheckFrom(); err != nil {
		return err
	}
	if s.app, err = Load(ctx); err != nil {
		return err
	}
	caddyServer := serverInProvision(ctx)
	if caddyServer == nil {
		return errors.New("the robots handler works only among the routes of an HTTP server")
	}
	s.server = s.app.server(caddyServer)
	if len(s.Traps) > 0 {
		err = s.server.requireStrictProxies("trap")
	}
	if s.Verify != "" {
		s.app.verifies, err = true, s.server.requireStrictProxies("verify")
	}
	if err != nil {
		return err
	}
	if s.compiler, err = s.app.compilerFor(&s.Directive); err != nil {
		return err
	}
	s.files = s.app.files.Source(s.server.addresses, s.compiler, s.app.logger)
	s.app.sites = append(s.app.sites, s)
	if s.AsksBrowsers() {
		return s.provisionGate()
	}
	return nil
}

// Own returns the policy that does not depend on what the site answers: that of
// the starting file on disk, or else that of the directive alone.
func (s *Site) Own() *enforce.Policy { return s.compiler.Own() }
