package sitefile

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/robots"
)

const (
	// anonymousAddress is from a range that is kept for documentation (RFC 5737).
	anonymousAddress = "192.0.2.1"
	// AnonymousClient is the RemoteAddr of the fetch.
	AnonymousClient = anonymousAddress + ":1"

	fetchTimeout = 10 * time.Second
	maxRedirects = 5
	// A fetch takes fetchBytes of the table's room, and then its body's size.
	fetchBytes = 32 << 10
)

var errBusy = errors.New("too many fetches are in flight")

// fetch asks a site for an origin's robots.txt, as an anonymous client, and gives up when time is over.
func (t *Table) fetch(site http.Handler, origin Origin) Answer {
	if !t.room.TryAcquire(fetchBytes) {
		return Answer{Kind: Failure, Err: errBusy}
	}
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	// Some transports outlast their context, as FastCGI's does. They keep their room until they return.
	answered := make(chan Answer, 1)
	go func() {
		held := int64(fetchBytes)
		answered <- follow(ctx, site, origin, func(n int) bool {
			if !t.room.TryAcquire(int64(n)) {
				return false
			}
			held += int64(n)
			return true
		})
		t.room.Release(held)
	}()
	select {
	case a := <-answered:
		return a
	case <-ctx.Done():
		return Answer{Kind: Failure, Err: ctx.Err()}
	}
}

// follow asks for the file, and follows the redirects that keep its host name. They may
// change the scheme or port, which a proxy or port mapping in front hides from Caddy.
func follow(ctx context.Context, site http.Handler, origin Origin, admit func(n int) bool) Answer {
	u := &url.URL{Scheme: origin.Scheme, Host: origin.Host, Path: enforce.RobotsPath}
	firstLocation := ""
	var aliases []robots.Target
	for range maxRedirects + 1 {
		w := &recorder{header: http.Header{}, admit: admit}
		a := w.record(site, anonymousRequest(ctx, u))
		// Any other stop on the way, such as a login, may be a page to other visitors.
		if target := robots.ParseTarget(u.RequestURI()); u.Path != enforce.RobotsPath && (a.Text != "" || isNamedRobots(target)) {
			aliases = append(aliases, target)
		}
		switch {
		case a.Kind == Redirect:
			firstLocation = cmp.Or(firstLocation, a.Location)
		case u.Path == enforce.RobotsPath:
			return a
		case a.Text != "":
			a.Aliases = aliases
			return a
		default:
			a.Fallback = firstLocation
			return a
		}
		var err error
		if u, err = u.Parse(a.Location); err != nil {
			return Answer{Kind: Failure, Err: err}
		}
		if !origin.hasNameOf(u) {
			a.Location, a.Aliases = u.String(), aliases
			return a
		}
	}
	// Crawlers take more redirects than that for a missing file.
	return Answer{Kind: NoFile}
}

func anonymousRequest(ctx context.Context, u *url.URL) *http.Request {
	r := &http.Request{
		Method: http.MethodGet, Host: hostname.Authority(u.Scheme, u.Host), RequestURI: u.RequestURI(), RemoteAddr: AnonymousClient,
		URL:   &url.URL{Path: cmp.Or(u.Path, "/"), RawPath: u.RawPath, RawQuery: u.RawQuery},
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Body: http.NoBody,
		Header: http.Header{"User-Agent": {refresh.UserAgent}, "Accept": {"*/*"}, "Accept-Encoding": {"identity"}, "X-Forwarded-Proto": {u.Scheme}},
	}
	if u.Scheme == "https" {
		r.TLS = FinishedHandshake(u.Hostname())
	}
	return r.WithContext(ctx)
}

// FinishedHandshake makes a request that has no connection count as one over TLS.
func FinishedHandshake(serverName string) *tls.ConnectionState {
	return &tls.ConnectionState{Version: tls.VersionTLS13, HandshakeComplete: true, ServerName: serverName}
}
