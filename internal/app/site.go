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
	// hosts are those that the configuration gives it, or "" for any. See Name.
	hosts []string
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

// Name returns the site's first host as the configuration has it, or else its server's addresses.
// Unlike a Host header, it is not the client's choice.
func (s *Site) Name() string {
	s.app.named.Do(s.app.nameSites)
	if len(s.hosts) == 0 || s.hosts[0] == "" {
		return s.server.addresses
	}
	return s.hosts[0]
}

// nameSites has to wait until all routes are provisioned, for which Caddy has no hook.
func (a *App) nameSites() {
	for _, address := range a.Addresses() {
		for _, site := range address.Sites {
			site.hosts = append(site.hosts, address.name)
		}
	}
}
