package app

import (
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/verify"
)

// waitedVar marks a request that has had its one wait for look-ups.
const waitedVar = "robots.waited"

// Verify adds the client's identity to the facts. A valid signature names the
// client, whatever its User-Agent says. wait allows a wait for look-ups.
func (a *App) Verify(r request.Request, facts *enforce.Request, wait bool) {
	signed := verify.IsSigned(r.Header)
	if facts.Identity == identity.Verified || facts.Client.Purpose == bots.Human && !signed {
		return
	}
	a.warnOfUnlistedProxy(r, facts.Address)
	claim := verify.Claim{Client: facts.Client, Address: facts.Address, Header: r.Header, Time: time.Now()}
	if signed {
		claim.Signed = &verify.Message{Method: r.Method, Scheme: r.Scheme(), Host: r.Host, Target: r.Target(), Header: r.Header}
	}
	mayWait := func() bool {
		if !wait || r.Vars[waitedVar] != nil {
			return false
		}
		r.Vars[waitedVar] = true
		return true
	}
	id, signer := a.verifier.Verify(&claim, mayWait)
	facts.Identity = id
	if signer != "" {
		facts.Client = a.Catalogue().Lookup(signer).Client()
	}
}

// warnOfUnlistedProxy says once that a proxy hides its clients' addresses.
func (a *App) warnOfUnlistedProxy(r request.Request, from identity.Address) {
	// A trusted proxy's own request, such as a health check, names no client either.
	if !from.Proxy || r.IsFromTrustedProxy() && strings.Contains(r.RemoteAddr, from.IP.String()) {
		return
	}
	a.warnProxy.Do(func() {
		a.logger.Warn("a request has forwarding headers from a proxy that Caddy does not trust; "+
			"no one behind it can be verified or banned until trusted_proxies lists it", zap.Stringer("proxy", from.IP))
	})
}
