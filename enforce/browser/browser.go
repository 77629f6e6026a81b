// Package browser examines a client's claim to be a browser: what contradicts
// it, and whether the request loads a page or a part of one.
//
// The rules are pure, and need no list of versions. People's browsers raise
// doubts too, so a doubt may choose between two checks but must refuse no one.
package browser

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/hostname"
)

// Evidence is what a request shows. The zero value claims no browser's engine.
type Evidence struct {
	Claims bool
	Doubt  Doubt
	Load   Load
}

// Load is what a request is for.
type Load uint8

// The kinds of load.
const (
	// Other is a request that no browser is known to make.
	Other Load = iota
	// Page is a top-level document.
	Page
	// Prefetch is a page that no one has asked for yet.
	Prefetch
	// Part is a style, script, image, frame, fetch, download, WebSocket or feed.
	Part
)

// Request is what there is to examine.
type Request struct {
	UserAgent, Host string
	Header          http.Header
	// Secure is set for HTTPS. Browsers send Sec- headers nowhere else.
	Secure    bool
	Handshake Handshake
}

func (r *Request) header(name string) string {
	if lines := r.Header[name]; len(lines) > 0 {
		return lines[0]
	}
	return ""
}

// Examine weighs a request against the browser that its User-Agent claims.
func Examine(r *Request) Evidence {
	c := claimOf(r.UserAgent)
	if !c.engine {
		return Evidence{}
	}
	// A feed reader that is built on a browser's engine has no window to show a check in.
	if c.isReader || r.asksForFeed() {
		return Evidence{Load: Part}
	}
	m := r.metadata()
	load := r.load(c, m)
	return Evidence{Claims: true, Doubt: r.doubt(c, m, load), Load: load}
}

// metadata is what the Sec-Fetch headers say. It is zero unless all three are there.
type metadata struct{ mode, dest string }

func (r *Request) metadata() metadata {
	if m := (metadata{r.header("Sec-Fetch-Mode"), r.header("Sec-Fetch-Dest")}); m.mode != "" && m.dest != "" && r.header("Sec-Fetch-Site") != "" {
		return m
	}
	return metadata{}
}

func (m metadata) isSound() bool {
	return m.mode != "" && (m.dest != "document" || m.mode == "navigate")
}

func (r *Request) load(c claim, m metadata) Load {
	hasMetadata := m != metadata{}
	switch isPage := m.dest == "document" || !hasMetadata && strings.Contains(r.header("Accept"), "text/html"); {
	case isPage && r.header("Sec-Purpose") != "":
		return Prefetch
	case isPage:
		return Page
	case !r.hasLanguage():
		return Other
	case hasMetadata, r.isWebSocket():
		return Part
	case r.Secure && c.sendsMetadata:
		return Other
	}
	// On plain HTTP, and in old browsers, a part shows by what it accepts or by the page that it is for.
	accept := r.header("Accept")
	referrer, err := url.Parse(r.header("Referer"))
	if strings.HasPrefix(accept, "image/") || strings.HasPrefix(accept, "text/css") || err == nil && hostname.Name(referrer.Host) == hostname.Name(r.Host) {
		return Part
	}
	return Other
}

// asksForFeed reports whether Accept names a feed or a calendar, which no browser does, before any HTML.
func (r *Request) asksForFeed() bool {
	first, _, _ := strings.Cut(r.header("Accept"), "html")
	return slices.ContainsFunc([]string{"/rss+xml", "/atom+xml", "/feed+json", "text/calendar"}, func(kind string) bool { return strings.Contains(first, kind) })
}

// IsFromOwnPage reports whether a form or script of the same host has made the request.
func IsFromOwnPage(h http.Header, host string) bool {
	origin, err := url.Parse(h.Get("Origin"))
	return h.Get("Sec-Fetch-Site") == "same-origin" || err == nil && origin.Host != "" && hostname.Name(origin.Host) == hostname.Name(host)
}

func (r *Request) hasLanguage() bool {
	language := r.header("Accept-Language")
	return language != "" && language != "*"
}

func (r *Request) isWebSocket() bool {
	return strings.EqualFold(r.header("Upgrade"), "websocket") && r.header("Origin") != ""
}
