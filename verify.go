package caddyrobots

import (
	"strings"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// address returns where a request came from, and warns once of a proxy that hides that.
func (a *App) address(r *request) identity.Address {
	peer, _ := identity.CutPort(r.RemoteAddr)
	peer = strings.TrimSuffix(strings.TrimPrefix(peer, "["), "]")
	client, trusted := r.clientIP(), r.isFromTrustedProxy()
	from := identity.AddressOf(peer, client, trusted, r.Header)
	if from.Proxy && (!trusted || client != peer) {
		a.warnProxy.Do(func() {
			a.logger.Warn("a request has forwarding headers from a proxy that Caddy does not trust; "+
				"no one behind it can be verified or banned until trusted_proxies lists it", zap.Stringer("proxy", from.IP))
		})
	}
	return from
}

// waitedVar marks a request that has had its one wait for look-ups.
const waitedVar = "robots.waited"

// verify adds the client's identity to the facts. A valid signature names the
// client, whatever its User-Agent says.
func (a *App) verify(r *request, facts *enforce.Request, wait bool) {
	claim := identity.Claim{Client: facts.Client, Address: facts.Address, Time: facts.Time}
	if identity.IsSigned(r.Header) {
		claim.Signed = &identity.Message{Method: r.Method, Scheme: r.scheme(), Host: r.Host, Target: r.rawTarget(), Header: r.Header}
	}
	mayWait := func() bool {
		if !wait || r.vars()[waitedVar] != nil {
			return false
		}
		r.vars()[waitedVar] = true
		return true
	}
	var signer string
	if facts.Identity, signer = a.verifier.Verify(&claim, mayWait); signer != "" {
		facts.Client = a.catalogue.Load().Lookup(signer).Client()
	}
}
