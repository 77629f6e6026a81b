package verify

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

const (
	lookupTimeout = 5 * time.Second
	// Look-ups in flight are capped in all, and for each client network, so that
	// one network with a slow name server cannot take every slot.
	maxLookups           = 256
	maxLookupsPerNetwork = 32
	maxNamesPerAddress   = 4

	// Only real crawlers get into the table of confirmed addresses, so no flood
	// of fakes can push one out.
	maxConfirmed = 32_768
	maxOthers    = 65_536
)

var answerLifetime = map[identity.Identity]time.Duration{identity.Verified: 24 * time.Hour, identity.Impostor: time.Hour, identity.Unverified: 30 * time.Second}

// Resolver is the part of [net.Resolver] that is needed here.
type Resolver interface {
	LookupAddr(ctx context.Context, addr string) ([]string, error)
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// DNS does forward-confirmed reverse look-ups, and remembers their answers.
type DNS struct {
	resolver          Resolver
	now               func() time.Time
	confirmed, others *otter.Cache[question, answer]

	mu         sync.Mutex
	inFlight   map[question]chan struct{}
	perNetwork map[netip.Prefix]int
}

// question asks whether an address has a confirmed name among some hosts.
type question struct {
	addr  netip.Addr
	hosts string // patterns, as in ways.txt
}

type answer struct {
	outcome identity.Identity
	expires time.Time
}

// NewDNS returns an empty cache of look-ups.
func NewDNS(resolver Resolver, now func() time.Time) *DNS {
	return &DNS{
		resolver: resolver, now: now,
		confirmed:  otter.Must(&otter.Options[question, answer]{MaximumSize: maxConfirmed}),
		others:     otter.Must(&otter.Options[question, answer]{MaximumSize: maxOthers}),
		inFlight:   map[question]chan struct{}{},
		perNetwork: map[netip.Prefix]int{},
	}
}

// check answers from the cache. Where that has no answer, it starts a look-up
// and returns a channel that is closed when the look-up ends.
func (d *DNS) check(q question, now time.Time) (identity.Identity, <-chan struct{}) {
	// An old confirmation stands while it is renewed.
	if a, ok := d.confirmed.GetIfPresent(q); ok {
		if now.After(a.expires) {
			d.start(q)
		}
		return identity.Verified, nil
	}
	if a, ok := d.others.GetIfPresent(q); ok && now.Before(a.expires) {
		return a.outcome, nil
	}
	return identity.Unverified, d.start(q)
}

// start returns nil if too many look-ups are in flight.
func (d *DNS) start(q question) <-chan struct{} {
	network := identity.Address{IP: q.addr}.Network()
	d.mu.Lock()
	defer d.mu.Unlock()
	done := d.inFlight[q]
	if done != nil || len(d.inFlight) >= maxLookups || d.perNetwork[network] >= maxLookupsPerNetwork {
		return done
	}
	done = make(chan struct{})
	d.inFlight[q] = done
	d.perNetwork[network]++
	go func() {
		d.remember(q, d.lookup(q))
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.inFlight, q)
		d.perNetwork[network]--
		if d.perNetwork[network] == 0 {
			delete(d.perNetwork, network)
		}
		close(done)
	}()
	return done
}

func (d *DNS) remember(q question, id identity.Identity) {
	a := answer{id, d.now().Add(answerLifetime[id])}
	if _, wasConfirmed := d.confirmed.GetIfPresent(q); id == identity.Verified || id == identity.Unverified && wasConfirmed {
		d.confirmed.Set(q, a)
		return
	}
	d.others.Set(q, a)
	d.confirmed.Invalidate(q)
}

func (d *DNS) lookup(q question) identity.Identity {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	names, err := d.resolver.LookupAddr(ctx, q.addr.String())
	outcome := outcomeOf(err)
	network := "ip6"
	if q.addr.Is4() {
		network = "ip4"
	}
	asked := 0
	for _, name := range names {
		name = strings.ToLower(strings.TrimSuffix(name, "."))
		// A name outside the operator's domains is the client's choice, and is never resolved.
		matches, needsForward := matchHost(q.hosts, name)
		if !matches {
			continue
		}
		asked++
		if asked > maxNamesPerAddress {
			return identity.Unverified
		}
		addrs, err := d.resolver.LookupNetIP(ctx, network, name+".")
		if slices.ContainsFunc(addrs, func(a netip.Addr) bool { return a.Unmap() == q.addr }) {
			return identity.Verified
		}
		outcome = either(outcome, outcomeOf(err))
		if !needsForward && len(addrs) == 0 {
			outcome = identity.Unverified
		}
	}
	return outcome
}

// outcomeOf says what a look-up that confirmed nothing proves. "No such name"
// is a no. A time-out or a server's failure is not.
func outcomeOf(err error) identity.Identity {
	if dnsErr, ok := errors.AsType[*net.DNSError](err); err == nil || ok && dnsErr.IsNotFound {
		return identity.Impostor
	}
	return identity.Unverified
}

// matchHost reports whether a host name fits one of the patterns, and whether
// the operator always has a forward record for such a name.
func matchHost(patterns, name string) (matches, needsForward bool) {
	for pattern := range strings.FieldsSeq(patterns) {
		pattern, mayLack := strings.CutSuffix(pattern, "?")
		if pattern[0] == '.' {
			matches = strings.HasSuffix(name, pattern)
		} else {
			// As a path, so that a wildcard stays within its label.
			matches, _ = path.Match(strings.ReplaceAll(pattern, ".", "/"), strings.ReplaceAll(name, ".", "/"))
		}
		if matches {
			return true, !mayLack
		}
	}
	return false, false
}
