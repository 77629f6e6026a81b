package sitefile

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/robots"
)

// Write answers a request with a robots.txt that the module has made or changed.
func Write(w http.ResponseWriter, r *http.Request, text string) {
	h := w.Header()
	for _, name := range [...]string{"Content-Encoding", "Last-Modified", "Content-Digest", "Repr-Digest", "Content-Md5"} {
		delete(h, name)
	}
	h.Set("Content-Type", "text/plain; charset=utf-8")
	h.Set("Etag", fmt.Sprintf(`"%x"`, xxhash.Sum64String(text)))
	serveText(w, r, text)
}

// serveText heeds the request's conditions and range, by the validators that are in the response's header.
func serveText(w http.ResponseWriter, r *http.Request, text string) {
	modified, _ := http.ParseTime(w.Header().Get("Last-Modified"))
	// Without its ReadFrom, the writer sends a small body with the header, at half the cost.
	http.ServeContent(struct{ http.ResponseWriter }{w}, r, "", modified, strings.NewReader(text))
}

// Serve answers a visitor's request for the robots.txt with what the rest of the
// site answers that same request, merged. address is the origin that the visitor
// has asked. The error is the site's own, where that is the answer.
func (s *Source) Serve(w http.ResponseWriter, r *http.Request, v *Visitor, address string, rest http.Handler) error {
	site := &recorder{header: w.Header().Clone(), visitor: w}
	a := askForWholeFile(site, rest, r)
	if a.Kind != Failure && !v.IsOdd {
		s.compare(r.Context(), v, a)
	}
	switch a.Kind {
	case File:
		site.copyHeader()
		if merged := s.compiler.With(a.Text, v.fileURL()).Served(address); merged == "" || merged != site.body.String() {
			Write(w, r, merged)
		} else {
			serveText(w, r, merged)
		}
		return nil
	case NoFile:
		Write(w, r, s.compiler.Own().Served(address))
		return nil
	case Redirect:
		// MediaWiki sends every path that it does not know to its main page. Passed on, that would hide the operator's rules.
		c, _ := s.Get(r.Context(), v, Peek)
		if own := s.compiler.Own().Served(address); own != "" && a.Location == c.Fallback {
			Write(w, r, own)
			return nil
		}
	case Failure:
		c, others := s.Get(r.Context(), v, Peek)
		hasOwnFile := slices.ContainsFunc(others, func(p *enforce.Policy) bool { return p.Start() != "" })
		if c.Kind == File && !hasOwnFile && !site.sent && !errors.Is(a.Err, errTurnedAway) {
			Write(w, r, s.compiler.With(c.Text, v.fileURL()).Served(address))
			return nil
		}
	}
	if site.panicked != nil {
		panic(site.panicked)
	}
	if site.status == 0 {
		site.copyHeader()
		return site.err
	}
	site.send()
	return nil
}

// askForWholeFile leaves out of the request what would get a part of the file, or
// none. It edits the request in place, since Caddy's placeholders read that one.
func askForWholeFile(w *recorder, site http.Handler, r *http.Request) Answer {
	method, header := r.Method, r.Header
	defer func() { r.Method, r.Header = method, header }()
	r.Method, r.Header = http.MethodGet, header.Clone()
	for _, name := range [...]string{"Range", "If-Range", "If-Match", "If-None-Match", "If-Modified-Since", "If-Unmodified-Since"} {
		delete(r.Header, name)
	}
	r.Header.Set("Accept-Encoding", "identity")
	return w.record(site, r)
}

// compare renews a copy that differs from a visitor's answer, before that answer ends.
func (s *Source) compare(ctx context.Context, v *Visitor, a Answer) {
	// A redirect on the same host says nothing yet: the visitor will be back.
	u, err := url.Parse(a.Location)
	isFinal := a.Kind != Redirect || err != nil || u.Host != "" && !v.hasNameOf(u)
	h := s.find(v, func(origin Origin) *host {
		// A host that has shown a file is known from now on, but its first fetch may have to wait for a page.
		h := s.table.host(s, origin, func(known bool) bool { return known || a.Text != "" || s.newHosts.Allow() })
		if h == nil || !h.pinned && a.Text != "" && h.copy.Load().fetched.IsZero() && !s.newHosts.Allow() {
			return h
		}
		// The first wait may be for a fetch that was in flight before the file changed.
		h.refresh(ctx, v.Site, true)
		if c := h.copy.Load(); isFinal && !robots.SameRules(a.Text, c.Text) {
			h.contradicted.Store(true)
			h.refresh(ctx, v.Site, true)
		}
		return h
	})
	if h != nil && isFinal && v.Bot != nil && !h.copy.Load().due.IsZero() {
		h.noteAnswer(v, a.Text)
	}
}
