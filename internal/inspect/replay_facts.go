package inspect

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/internal/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/robots"
)

// factsOf returns a request's facts, as far as a log has them. Its header is good until the next call.
func (r *Replay) factsOf(e *accesslog.Entry, site *Site, target string) enforce.Request {
	clear(r.header)
	r.values = slices.Grow(r.values[:0], len(e.Headers))[:len(e.Headers)]
	for i, h := range e.Headers {
		r.values[i] = h.Value
		r.header[h.Name] = r.values[i : i+1]
	}
	catalogue, isTrusted := site.Policies[0].Catalogue(), e.Client != e.Peer
	facts := enforce.Request{
		Method: e.Method, Host: e.Host, UserAgent: e.UserAgent, Target: robots.ParseTarget(target), Header: r.header, Time: r.now, Site: site.Budget,
		Client: catalogue.Classify(e.UserAgent), Address: identity.AddressOf(e.Peer, e.Client, isTrusted, r.header),
	}
	if r.isMasked(facts.Address.IP) {
		// It stands for many clients, as a proxy's does.
		facts.Address.Proxy = true
		r.summary.Masked++
	}
	if e.Found.Identity != "" {
		facts.Identity, _ = identity.Parse(e.Found.Identity)
	}
	if facts.Identity == identity.Verified {
		if signer := catalogue.Lookup(e.Found.Bot); signer != nil {
			facts.Client = signer.Client()
		}
	}
	if enforce.IsBrowser(facts.Client) && slices.ContainsFunc(site.Policies, func(p *enforce.Policy) bool { return p.Config().AsksBrowsers() }) {
		examineBrowser(e, target, e.Secure || isTrusted && r.header.Get("X-Forwarded-Proto") == "https", &facts)
	}
	return facts
}

// isMasked reports whether an address was hashed or left out, or has had its end set to zero.
// A mask of less than a byte shows only in that no address of the logs is whole.
func (r *Replay) isMasked(addr netip.Addr) bool {
	bytes := addr.As16()
	return !addr.IsValid() || addr.Is4() && (bytes[15] == 0 || !r.hasWholeAddress) || addr.Is6() && [8]byte(bytes[8:]) == [8]byte{}
}

// isWhole reports whether an IPv4 address has a bit that a mask of /28 or less would clear.
func isWhole(addr netip.Addr) bool { return addr.Is4() && addr.As4()[3]%16 != 0 }

// examineBrowser adds what the challenge goes by. Without headers, a browser's claim cannot be examined, and is believed.
func examineBrowser(e *accesslog.Entry, target string, secure bool, facts *enforce.Request) {
	if !e.HasHeaders {
		return
	}
	examined := browser.Request{UserAgent: e.UserAgent, Host: e.Host, Header: facts.Header, Secure: secure}
	if e.Found.Doubt == browser.TLS.String() {
		examined.Handshake = browser.OfLibrary
	}
	facts.Browser, facts.Pass = browser.Examine(&examined), enforce.ParsePass(e.Found.Pass)
	if page, reply := challenge.CutReply(target); reply != "" {
		facts.Target = robots.ParseTarget(page)
		facts.Reply = map[string]enforce.Reply{
			enforce.FollowedCheck: enforce.Followed, enforce.PressedButton: enforce.Pressed, enforce.AskedButton: enforce.Unproven,
		}[strings.TrimPrefix(e.Found.Rule, enforce.ByChallenge+": ")]
	}
}
