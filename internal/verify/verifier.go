// Package verify checks whether a client is the bot that it claims to be: by its
// operator's published address ranges, by forward-confirmed reverse DNS, or by a
// Web Bot Auth signature.
//
// To call a real crawler a fake removes a site from search. So an impostor needs
// a definite no from every way of checking, and any doubt is "unverified".
package verify

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
)

// MaxWait is the longest that a request waits for look-ups.
const MaxWait = time.Second

// Ranges replaces the catalogue's ways to check one bot's address.
type Ranges struct {
	Name string `json:"name"`
	// Sources are CIDR ranges, addresses, URLs of feeds and paths of files.
	Sources []string `json:"sources"`
}

// Signer takes the Web Bot Auth signatures of an origin as one bot's.
type Signer struct {
	Name   string `json:"name"`
	Origin string `json:"origin"`
	// KeysFile holds a JWK Set. Default: the origin's key directory, fetched hourly.
	KeysFile string `json:"keys_file,omitempty"`
}

// Verifier checks identities. It makes no request until a bot that needs one calls.
type Verifier struct {
	dns     *DNS
	builtin map[string]*ways // by the catalogue's name
	own     []namedWays
	signers []signer
}

type namedWays struct {
	name string
	*ways
}

type signer struct {
	Signer
	keys *refresh.Source[keySet]
}

// New returns a verifier that knows the catalogue's ways and the
// operator's. It reads the files among those.
func New(lease *refresh.Lease, dns *DNS, ranges []Ranges, signers []Signer) (*Verifier, error) {
	v := &Verifier{dns: dns}
	var catalogued []Signer
	v.builtin, catalogued = builtinWays(lease)

	sources := map[string][]string{}
	for _, r := range ranges {
		name := strings.ToLower(r.Name)
		sources[name] = append(sources[name], r.Sources...)
	}
	for name, all := range sources {
		w, err := openWays(lease, all)
		if err != nil {
			return nil, fmt.Errorf("ranges of %s: %w", name, err)
		}
		v.own = append(v.own, namedWays{name, w})
	}
	for _, s := range slices.Concat(signers, catalogued) {
		var err error
		if s.Origin, err = ParseOrigin(s.Origin); err != nil {
			return nil, fmt.Errorf("signer %s: %w", s.Name, err)
		}
		if slices.ContainsFunc(v.signers, func(own signer) bool { return own.Origin == s.Origin }) {
			continue
		}
		keys := refresh.Open(lease, keysKind, cmp.Or(s.KeysFile, s.Origin+directoryPath))
		if err := keys.ReadFile(); err != nil {
			return nil, fmt.Errorf("signer %s: %w", s.Name, err)
		}
		v.signers = append(v.signers, signer{s, keys})
	}
	return v, nil
}

// Claim is what there is to check of a request.
type Claim struct {
	Client  bots.Client
	Address identity.Address
	Header  http.Header
	Time    time.Time
	// Signed is nil unless the request has a signature.
	Signed *Message
}

// Verify returns the identity of the claim's client. signer is the name of the
// bot whose valid signature the request has, whatever its User-Agent says.
//
// If a look-up is in flight, mayWait is asked once whether to wait for it, up
// to [MaxWait]. Either way it runs on, for later requests.
func (v *Verifier) Verify(c *Claim, mayWait func() bool) (id identity.Identity, signer string) {
	var deadline <-chan time.Time
	for {
		id, signer, pending := v.verify(c)
		if pending == (lookUps{}) || deadline == nil && !mayWait() {
			return id, signer
		}
		if deadline == nil {
			deadline = time.After(MaxWait)
		}
		select {
		case <-pending.keys:
		case <-pending.feed:
		case <-pending.dns:
		case <-deadline:
			return id, signer
		}
	}
}

// lookUps are those in flight. Each is closed when it ends.
type lookUps struct{ keys, feed, dns <-chan struct{} }

// verify answers from what is known now, and returns the look-ups that may change that.
func (v *Verifier) verify(c *Claim) (id identity.Identity, signer string, pending lookUps) {
	now := c.Time
	keysMissing := false
	if c.Signed != nil {
		signer, keysMissing, pending.keys = v.signerOf(c, now)
		if signer != "" {
			return identity.Verified, signer, lookUps{}
		}
	}
	if c.Client.Purpose == bots.Human {
		return identity.Unchecked, "", pending
	}
	w := v.waysOf(c.Client)
	if w == nil {
		return identity.Unverified, "", pending
	}
	id = v.checkAddress(w, c.Address.IP, now, &pending)
	switch {
	case id == identity.Verified && !c.Address.Proxy:
		return id, "", lookUps{}
	case id != identity.Impostor, w.partial, keysMissing, c.Address.Proxy && v.mayBeForwarded(w, c, &pending):
		return identity.Unverified, "", pending
	}
	return id, "", pending
}

// checkAddress adds the look-ups that it starts to pending.
func (v *Verifier) checkAddress(w *ways, addr netip.Addr, now time.Time, pending *lookUps) identity.Identity {
	// The operator's own word vouches even for a private address.
	if w.fixed != nil && w.fixed.Contains(addr) {
		return identity.Verified
	}
	if !(identity.Address{IP: addr}).IsPublic() {
		return identity.Unverified
	}
	id, feed := w.inFeeds(addr, now)
	pending.feed = cmp.Or(feed, pending.feed)
	if w.fixed != nil {
		id = either(id, identity.Impostor)
	}
	if id != identity.Verified && w.hosts != "" {
		byDNS, lookUp := v.dns.check(question{addr, w.hosts}, now)
		id, pending.dns = either(id, byDNS), cmp.Or(lookUp, pending.dns)
	}
	return id
}

// mostForwarded is how many public addresses of forwarding headers are checked. A real crawler's comes first.
const mostForwarded = 4

// mayBeForwarded reports whether the crawler may stand behind a proxy that Caddy does not know.
func (v *Verifier) mayBeForwarded(w *ways, c *Claim, pending *lookUps) bool {
	checked := map[netip.Addr]bool{c.Address.IP: true}
	for addr := range identity.Forwarded(c.Header) {
		isOwn := w.fixed != nil && w.fixed.Contains(addr)
		if !isOwn && (checked[addr] || len(checked) > mostForwarded || !(identity.Address{IP: addr}).IsPublic()) {
			continue
		}
		checked[addr] = true
		if v.checkAddress(w, addr, c.Time, pending) != identity.Impostor {
			return true
		}
	}
	return false
}

func (v *Verifier) waysOf(c bots.Client) *ways {
	for _, own := range v.own {
		if len(own.name) == len(c.Name) && strings.EqualFold(own.name, c.Name) {
			return own.ways
		}
	}
	return v.builtin[c.Name]
}

// signerOf returns the bot that signed a request. Keys are only ever those of
// known signers: a Signature-Agent chooses among them, and is never fetched.
func (v *Verifier) signerOf(c *Claim, now time.Time) (name string, keysMissing bool, pending <-chan struct{}) {
	for _, sig := range c.Signed.signatures(now) {
		for _, s := range v.signers {
			claimed := strings.EqualFold(s.Name, c.Client.Name)
			if sig.origin != s.Origin && (sig.origin != "" || s.KeysFile == "" && !claimed) {
				continue
			}
			s.keys.Start()
			tried := isClosed(s.keys.Tried())
			keys, _ := s.keys.Get()
			key, known := keys[sig.keyID]
			if known && key.verifies(sig, now) {
				return s.Name, false, nil
			}
			// A key that is not known may be newer than the copy of the directory.
			keysMissing = keysMissing || claimed && !known
			if keys == nil && !tried {
				pending = s.keys.Tried()
			}
		}
	}
	return "", keysMissing, pending
}

// either combines the outcomes of two ways to check. Unchecked is no way.
func either(a, b identity.Identity) identity.Identity {
	switch {
	case a == identity.Verified || b == identity.Verified:
		return identity.Verified
	case a == identity.Unverified || b == identity.Unverified:
		return identity.Unverified
	}
	return max(a, b)
}
