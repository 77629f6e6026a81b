package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/internal/inspect"
	"github.com/caddyrobots/caddy-robots/internal/lint"
)

// source is the policies of one site, as a command's flags give them.
type source struct {
	cmd     *cobra.Command
	origin  string
	name    string          // that findings give the robots.txt of --file or --url
	file    *enforce.Policy // without --config
	address *app.Address    // with --config
	remote  *inspect.Remote // with --url

	draft  app.Draft // with both --config and --file
	warned map[string]bool
}

// lookup returns the route of a request. Without a config, it has the one policy that there is.
func (s *source) lookup(target, userAgent string) app.Route {
	if s.address == nil {
		return app.Route{Stops: []app.Stop{{Policy: s.file}}}
	}
	route := s.address.Lookup(s.cmd.Context(), target, userAgent, s.draft)
	for _, stop := range route.Stops {
		s.warnOf(stop)
	}
	return route
}

func (s *source) warnOf(stop app.Stop) {
	if stop.Note != "" && !s.warned[stop.Note] {
		s.warned = map[string]bool{stop.Note: true}
		warn(s.cmd, "%s; --file can stand in for it", stop.Note)
	}
}

// publisher returns the stop that answers /robots.txt.
func (s *source) publisher() (app.Stop, error) {
	if s.address == nil {
		return app.Stop{Policy: s.file}, nil
	}
	stops, err := s.address.Publishers(s.cmd.Context(), s.draft)
	if err != nil {
		return app.Stop{}, err
	}
	s.warnOf(stops[0])
	return stops[0], nil
}

// lint returns the problems of a stop's policy.
func (s *source) lint(stop app.Stop) []lint.Finding {
	if s.name != "" {
		return lint.Policy(stop.Policy, s.name)
	}
	return lint.Policy(stop.Policy, cmp.Or(stop.File, s.origin+enforce.RobotsPath))
}

// host returns the Host header of a request to the site, or else to a URL's origin.
func (s *source) host(origin string) string {
	_, host, _ := strings.Cut(cmp.Or(s.origin, origin), "://")
	return host
}
