package caddyrobots

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/internal/spell"
)

func init() {
	caddy.RegisterModule(new(MatchBot))
}

// MatchBot matches the requests of bots. Each list that is given must match.
type MatchBot struct {
	// Names and purposes. Default: every client that is not a person.
	Who []string `json:"who,omitempty"`
	// "allowed", "disallowed", "throttled" or "banned". A request has a verdict
	// only after the robots handler.
	Verdict []string `json:"verdict,omitempty"`
	// "verified", "impostor" or "unverified". This turns verification on for the server.
	Identity []string `json:"identity,omitempty"`

	app        *App
	who        []bots.Who
	verdicts   []enforce.Verdict
	identities []identity.Identity
}

// CaddyModule returns the Caddy module information.
func (*MatchBot) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.matchers.bot", New: func() caddy.Module { return new(MatchBot) }}
}

// UnmarshalCaddyfile reads:
//
//	bot [<who>...] {
//	    verdict <value>...
//	    identity <value>...
//	}
func (m *MatchBot) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	for d.Next() {
		m.Who = append(m.Who, d.RemainingArgs()...)
		if err := m.compile(); err != nil {
			return d.WrapErr(err)
		}
		for nesting := d.Nesting(); d.NextBlock(nesting); {
			list := map[string]*[]string{"verdict": &m.Verdict, "identity": &m.Identity}[d.Val()]
			if list == nil {
				return d.WrapErr(spell.Unknown("option of bot", d.Val(), []string{"verdict", "identity"}))
			}
			values := d.RemainingArgs()
			if len(values) == 0 {
				return d.ArgErr()
			}
			*list = append(*list, values...)
			if err := m.compile(); err != nil {
				return d.WrapErr(err)
			}
		}
	}
	return nil
}

func (m *MatchBot) compile() (err error) {
	if m.who, err = parseAll(m.Who, bots.ParseWho); err != nil {
		return err
	}
	if m.verdicts, err = parseAll(m.Verdict, enforce.ParseVerdict); err != nil {
		return err
	}
	m.identities, err = parseAll(m.Identity, identity.Parse)
	return err
}

func parseAll[T any](words []string, parse func(string) (T, error)) ([]T, error) {
	values := make([]T, len(words))
	for i, word := range words {
		var err error
		if values[i], err = parse(word); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Provision implements caddy.Provisioner.
func (m *MatchBot) Provision(ctx caddy.Context) (err error) {
	if err := m.compile(); err != nil {
		return err
	}
	if m.app, err = loadApp(ctx); err != nil {
		return err
	}
	if m.app.hasMatchers = true; len(m.identities) == 0 {
		return nil
	}
	m.app.verifies = true
	for _, caddyServer := range serversMatchingIdentity(ctx) {
		s := m.app.server(caddyServer)
		s.matchesIdentity = true
		err = cmp.Or(err, s.requireStrictProxies("matching on identity"))
	}
	return err
}

// MatchWithError implements caddyhttp.RequestMatcherWithError.
func (m *MatchBot) MatchWithError(req *http.Request) (bool, error) {
	if subrequestOf(req) != nil {
		return false, nil
	}
	r := &request{Request: req}
	v := r.lastVisit()
	decided := v != nil
	if !decided {
		v = &visit{Decision: enforce.Decision{Client: m.app.catalogue.Load().Recall(r.userAgent())}}
	}
	if len(m.verdicts) > 0 && (!decided || !slices.Contains(m.verdicts, v.Verdict)) {
		return false, nil
	}
	client, id := v.Client, v.Identity
	// Only a signature can make the client another than its User-Agent says.
	if len(m.identities) > 0 && id <= identity.Unverified && (identity.IsSigned(r.Header) || client.Purpose != bots.Human && m.selects(client)) {
		facts := enforce.Request{Client: client, Address: m.app.address(r), Time: time.Now()}
		m.app.verify(r, &facts, true)
		if client, id = facts.Client, facts.Identity; decided && id != v.Identity {
			verified := *v
			verified.Client, verified.Identity, verified.placeholders = client, id, nil
			v.handler.publish(r, &verified, false)
		}
	}
	// A browser that a trap has caught is a bot by its verdict.
	isBot := m.selects(client) || len(m.who) == 0 && len(m.verdicts) > 0 && v.Verdict != enforce.Allowed
	return isBot && (len(m.identities) == 0 || slices.Contains(m.identities, max(id, identity.Unverified))), nil
}

func (m *MatchBot) selects(c bots.Client) bool {
	if len(m.who) == 0 {
		return c.Purpose != bots.Human
	}
	return slices.ContainsFunc(m.who, func(who bots.Who) bool { return who.Selects(c) })
}

// Match implements the older caddyhttp.RequestMatcher, which other modules may ask for.
func (m *MatchBot) Match(r *http.Request) bool {
	matches, _ := m.MatchWithError(r)
	return matches
}

var (
	_ caddy.Provisioner                 = (*MatchBot)(nil)
	_ caddyfile.Unmarshaler             = (*MatchBot)(nil)
	_ caddyhttp.RequestMatcherWithError = (*MatchBot)(nil)
)
