package app

import (
	"context"
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/sitefile"
)

// fetcher is the site as the anonymous fetch of its robots.txt meets it.
//
// The fetch enters the server from the top, as a new request. So root, map and
// vars are worked out afresh for an anonymous client, and nothing of the visit
// that set it off can shape a file that is enforced on everyone.
type fetcher struct{ visit *Visit }

// fetch marks the anonymous request on its way through the routes.
type fetch struct {
	// sites are the one that asks and those before it, which let it through. Any later one answers as usual.
	sites []*Site
	// err is a failure of the rest of the site, which handle_errors must not dress up as a page.
	err error
}

type fetchKey struct{}

func (f fetcher) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	marker := new(fetch)
	for v := f.visit; v != nil; v = v.outer {
		marker.sites = append(marker.sites, v.site)
	}
	if parent := fetchOf(f.visit.Request.Request); parent != nil {
		marker.sites = append(marker.sites, parent.sites...)
	}
	ctx := context.WithValue(r.Context(), fetchKey{}, marker)
	ctx = context.WithValue(ctx, http.LocalAddrContextKey, f.visit.Request.Context().Value(http.LocalAddrContextKey))
	f.visit.site.server.ServeHTTP(w, r.WithContext(ctx))
	if marker.err != nil {
		sitefile.Fail(w, marker.err)
	}
}

// fetchOf is nil for a client's request.
func fetchOf(r *http.Request) *fetch {
	if r.RemoteAddr != sitefile.AnonymousClient {
		return nil
	}
	marker, _ := r.Context().Value(fetchKey{}).(*fetch)
	return marker
}

// IsFetch reports whether the request is the module's own, for some site's robots.txt.
func IsFetch(r *http.Request) bool { return fetchOf(r) != nil }

// IsOwnFetch reports whether the request is a fetch that this site must pass on untouched.
func (s *Site) IsOwnFetch(r *http.Request) bool {
	marker := fetchOf(r)
	return marker != nil && slices.Contains(marker.sites, s)
}

// PassFetch hands the fetch to the rest of the site, and keeps it out of the access log.
func PassFetch(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	request.Of(r).Vars[caddyhttp.LogSkipVar] = true
	err := next.ServeHTTP(w, r)
	if isFailure(err) {
		fetchOf(r).err, err = err, nil
	}
	return err
}
