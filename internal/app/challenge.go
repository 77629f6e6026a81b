package app

import (
	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
)

// examineBrowser adds what speaks for and against a browser to the facts. It takes the challenge's cookies out of the request.
func (v *Visit) examineBrowser(facts *enforce.Request) {
	if !enforce.IsBrowser(facts.Client) {
		return
	}
	r := v.gateRequest()
	if !v.outer.hasGate() {
		v.ByTicket = v.site.gate.Take(r, facts)
	}
	examined := browser.Request{UserAgent: facts.UserAgent, Host: r.Host, Header: r.Header, Secure: r.Secure}
	// Behind a proxy, the handshake is the proxy's.
	if r.TLS != nil && !facts.Address.Proxy && !v.Request.IsFromTrustedProxy() {
		examined.Handshake = challenge.HandshakeOf(v.Request.Request)
	}
	facts.Browser, facts.Site = browser.Examine(&examined), v.site.Name()
}

// hasGate reports whether this visit, which may be nil, or one before it has taken the pass and the reply.
func (v *Visit) hasGate() bool { return v != nil && (v.site.gate != nil || v.outer.hasGate()) }

func (v *Visit) gateRequest() challenge.Request {
	return challenge.Request{Request: v.Request, Target: v.Request.Target(), Secure: v.Request.Scheme() == "https"}
}

// WithTicket returns the Location for a browser that has come by ticket.
func (v *Visit) WithTicket(location string) string {
	return v.site.gate.WithTicket(v.gateRequest(), location)
}

// Challenge returns the headers and body of the check that the visit's action puts.
func (v *Visit) Challenge() (fields []challenge.Field, body string) {
	return v.site.gate.Answer(v.gateRequest(), &v.Decision)
}

func (s *Site) provisionGate() (err error) {
	page := ""
	if s.Challenge != nil {
		page = s.Challenge.Page
		s.server.tapped.Do(func() { challenge.Tap(s.server.Server) })
	}
	if !s.app.asksBrowsers {
		s.app.asksBrowsers = true
		s.app.readKeys()
	}
	s.gate, err = challenge.NewGate(s.app.keys, page)
	return err
}
