package respond

import (
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/internal/spell"
	"github.com/caddyrobots/caddy-robots/internal/verify"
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

	app        *app.App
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
	if m.who, err = spell.ParseAll(m.Who, bots.ParseWho); err != nil {
		return err
	}
	if m.verdicts, err = spell.ParseAll(m.Verdict, enforce.ParseVerdict); err != nil {
		return err
	}
	m.identities, err = spell.ParseAll(m.Identity, identity.Parse)
	return err
}

// Provision implements caddy.Provisioner.
func (m *MatchBot) Provision(ctx caddy.Context) (err error) {
	if err := m.compile(); err != nil {
		return err
	}
	m.app, err = app.Load(ctx)
	if err != nil || len(m.identities) == 0 {
		return err
	}
	return m.app.VerifyForMatcher(ctx)
}

// MatchWithError implements caddyhttp.RequestMatcherWithError.
func (m *MatchBot) MatchWithError(r *http.Request) (bool, error) {
	v := app.LastVisit(r)
	decided := v != nil
	if app.IsFetch(r) || len(m.verdicts) > 0 && (!decided || !slices.Contains(m.verdicts, v.Verdict)) {
		return false, nil
	}
	if !decided {
		v = &app.Visit{Facts: m.app.Facts(r)}
	}
	facts := &v.Facts
	// Only a signature can make the client another than its User-Agent says.
	if len(m.identities) > 0 && facts.Identity <= identity.Unverified && (verify.IsSigned(r.Header) || m.selects(facts.Client)) {
		m.app.Verify(r, facts, true)
		if decided && facts.Identity != v.Identity {
			v.Client, v.Identity = facts.Client, facts.Identity
			label(r, &v.Decision)
		}
	}
	// A browser that a trap has caught is a bot by its verdict.
	isBot := m.selects(facts.Client) || len(m.who) == 0 && len(m.verdicts) > 0 && v.Verdict != enforce.Allowed
	return isBot && (len(m.identities) == 0 || slices.Contains(m.identities, max(facts.Identity, identity.Unverified))), nil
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
