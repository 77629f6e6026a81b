package app

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
	"github.com/caddyrobots/caddy-robots/internal/sitefile"
)

// ServeRobots answers a request for the robots.txt.
func (v *Visit) ServeRobots(w http.ResponseWriter, facts *enforce.Request, next caddyhttp.Handler) error {
	r, scheme := v.Request.Request, v.Request.Scheme()
	origin := scheme + "://" + hostname.Authority(scheme, r.Host)
	if v.site.From != FromSite {
		sitefile.Write(w, r, v.site.Own().Served(origin))
		return nil
	}
	visitor := v.visitor(facts)
	visitor.Network, visitor.IsOdd = facts.Address.Network(), facts.Target.String() != enforce.RobotsPath
	return v.site.files.Serve(w, r, &visitor, origin, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := next.ServeHTTP(w, r); isFailure(err) {
			sitefile.Fail(w, err)
		} else if err != nil {
			v.site.server.handleError(w, r, err)
		}
	}))
}

func (v *Visit) visitor(facts *enforce.Request) sitefile.Visitor {
	scheme := v.Request.Scheme()
	name, port := hostname.Split(facts.Host)
	visitor := sitefile.Visitor{Origin: sitefile.Origin{Scheme: scheme, Host: name}, Bot: facts.Client.Bot, Site: fetcher{v}}
	if number := hostname.Port(scheme, port); v.site.server.listeners.has(number) {
		visitor.Host += ":" + port
	} else if number != 0 {
		visitor.OtherPort = port
	}
	return visitor
}

// isFailure reports whether a handler's error says nothing of the file. Any other, such as a 404, is an answer.
func isFailure(err error) bool { return err != nil && sitefile.IsFailure(statusOf(err)) }

// statusOf returns the status that Caddy gives to a handler's error.
func statusOf(err error) int {
	failure, _ := errors.AsType[caddyhttp.HandlerError](err)
	return cmp.Or(failure.StatusCode, http.StatusInternalServerError)
}

// handleError answers an error as Caddy would. handle_errors may well have the file, or a redirect to it.
func (s *server) handleError(w http.ResponseWriter, r *http.Request, err error) {
	if s.Errors != nil {
		original := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
		*r.URL, r.RequestURI = *original.URL, original.RequestURI
		unhandled := caddyhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error { return err })
		if s.Errors.Routes.Compile(unhandled).ServeHTTP(w, s.Errors.WithError(r, err)) == nil {
			return
		}
	}
	w.WriteHeader(statusOf(err))
}
