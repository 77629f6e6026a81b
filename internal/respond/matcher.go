package respond

import (
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/internal/request"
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
	// "allowed", "disallowed", "throttled", "banned" or "challenged". A request has a verdict
	// only after the robots handler.
	Verdict []string `json:"verdict,omitempty"`
	// "verified", "impostor" or "unverified". This turns verification on for the server.
	Identity []string `json:"identity,omitempty"`
	// What contradicts a browser's claim, under "challenge": "language", "fetch", "hints", "tls" or "any".
	Doubt []string `json:"doubt,omitempty"`

	app        *app.App
	who        []bots.Who
	verdicts   []enforce.Verdict
	identities []identity.Identity
	doubts     []browser.Doubt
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
//	    doubt [<value>...]
//	}
func (m *MatchBot) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	for d.Next() {
		m.Who = append(m.Who, d.RemainingArgs()...)
		if err := m.compile(); err != nil {
			return d.WrapErr(err)
		}
		for nesting := d.Nesting(); d.NextBlock(nesting); {
			list := map[string]*[]string{"verdict": &m.Verdict, "identity": &m.Identity, "doubt": &m.Doubt}[d.Val()]
			if list == nil {
				return d.WrapErr(spell.Unknown("option of bot", d.Val(), []string{"verdict", "identity", "doubt"}))
			}
			values := d.RemainingArgs()
			if len(values) == 0 && list == &m.Doubt {
				values = []string{anyDoubt}
			} else if len(values) == 0 {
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
	if m.doubts, err = spell.ParseAll(m.Doubt, parseDoubt); err != nil {
		return err
	}
	m.identities, err = spell.ParseAll(m.Identity, identity.Parse)
	return err
}

const anyDoubt = "any"

// parseDoubt gives NoDoubt for "any", since there is no use in matching on none.
func parseDoubt(word string) (browser.Doubt, error) {
	if word == anyDoubt {
		return browser.NoDoubt, nil
	}
	return browser.ParseDoubt(word)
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
func (m *MatchBot) MatchWithError(req *http.Request) (bool, error) {
	r := request.Of(req)
	v := app.LastVisit(r)
	needsDecision := len(m.verdicts)+len(m.doubts) > 0
	if app.IsFetch(req) || needsDecision && (v == nil || !m.fits(&v.Decision)) {
		return false, nil
	}
	client, id := m.identify(r, v)
	// A browser that is challenged, doubted or banned is a bot by that.
	isBot := m.selects(client) || len(m.who) == 0 && needsDecision && (v.Verdict != enforce.Allowed || len(m.doubts) > 0)
	return isBot && (len(m.identities) == 0 || slices.Contains(m.identities, max(id, identity.Unverified))), nil
}

func (m *MatchBot) fits(d *enforce.Decision) bool {
	isDoubted := d.Doubt != browser.NoDoubt && (slices.Contains(m.doubts, d.Doubt) || slices.Contains(m.doubts, browser.NoDoubt))
	return (len(m.verdicts) == 0 || slices.Contains(m.verdicts, d.Verdict)) && (len(m.doubts) == 0 || isDoubted)
}

// identify returns who the client is, by the visit if there is one. If the matcher needs an identity that is not known, it waits for it.
func (m *MatchBot) identify(r request.Request, v *app.Visit) (client bots.Client, id identity.Identity) {
	if v != nil {
		client, id = v.Client, v.Identity
	} else {
		client, id = m.app.Catalogue().Classify(r.UserAgent()), identity.Unchecked
	}
	// Only a signature can make the client another than its User-Agent says.
	if len(m.identities) == 0 || id > identity.Unverified || !verify.IsSigned(r.Header) && !m.selects(client) {
		return client, id
	}
	facts := enforce.Request{Client: client, Identity: id, Address: r.Address()}
	m.app.Verify(r, &facts, true)
	if v != nil && facts.Identity != id {
		v.Client, v.Identity = facts.Client, facts.Identity
		label(v)
	}
	return facts.Client, facts.Identity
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
