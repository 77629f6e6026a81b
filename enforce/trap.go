package enforce

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
	"github.com/caddyrobots/caddy-robots/internal/text"
)

const defaultBan = 24 * time.Hour

// trap refuses a banned client and a trap's path, and reports whether it did.
func (p *Policy) trap(r *Request, state *State, exempt bool, d *Decision) bool {
	if len(p.config.Traps) == 0 {
		return false
	}
	index := p.findTrap(r, d)
	// A person may share a banned address. The button lets them in, and an open page
	// keeps its parts and its forms, since the button could not send on what they have typed.
	isOwnForm := !r.Reads() && !d.inTrap && browser.IsFromOwnPage(r.Header, r.Host)
	isLetIn := IsBrowser(r.Client) && (r.Pass == ButtonPass || r.Browser.Load == browser.Part || isOwnForm)
	bannable := state != nil && !exempt && !isLetIn && !isSparedBans(r)
	for i := 0; bannable && i < len(p.config.Traps); i++ {
		if key := p.banKey(r, i); r.Time.Before(state.Bans.Until(key)) {
			d.Verdict, d.Reason = Banned, Reason{ByTrap, key.Trap}
			return true
		}
	}
	if !d.inTrap {
		return false
	}
	trap := p.config.Traps[index]
	d.Verdict, d.Reason = Disallowed, Reason{ByTrap, trap.Pattern}
	// An ai-user fetches what its user has named, who may not know of the trap.
	isSent := r.Client.Purpose == bots.AIUser && r.Identity != identity.Impostor || isLured(r)
	if bannable && r.Address.IsPublic() && !isSent && !r.Provisional {
		d.Verdict, d.NewBan = Banned, &pace.Ban{
			BanKey: p.banKey(r, index), Site: text.Clip(hostname.Name(r.Host), 64), UserAgent: text.Clip(r.UserAgent, 120),
			Since: r.Time, Until: r.Time.Add(cmp.Or(time.Duration(trap.Ban), defaultBan)),
		}
		state.Bans.Add(*d.NewBan)
	}
	return true
}

// findTrap notes whether the request is for a trap's path, and returns that trap's index.
func (p *Policy) findTrap(r *Request, d *Decision) int {
	index := p.trapPaths.Find(r.Target)
	d.inTrap = index >= 0 && (!r.Client.Purpose.Crawls() || !r.isAllowedElsewhere())
	// A longer Allow makes a hole in a trap, as the served file tells everyone.
	if g := cmp.Or(d.Group, p.file.Group()); d.inTrap && g.Affords(r.Target) {
		result := g.Judge(r.Target)
		d.inTrap = !result.Allowed
		if d.inTrap {
			d.Line = result.Rule.Line
		}
	}
	return index
}

func (p *Policy) banKey(r *Request, trap int) pace.BanKey {
	return pace.BanKey{Network: pace.NetworkOf(r.Address.IP), Trap: p.config.Traps[trap].Pattern, LabelOnly: p.ruleFor(r.Client).Tag}
}

// isSparedBans reports whether the client neither earns a ban nor suffers its address's.
func isSparedBans(r *Request) bool {
	switch c := r.Client; {
	case r.Identity == identity.Verified:
		return true
	case r.Identity == identity.Impostor:
		return false
	case c.Purpose == bots.Preview, c.Purpose == bots.Feed, c.Purpose == bots.Monitor:
		return true
	default:
		// A search crawler's copy of the file may be a day old. One that ignores "*" was never told.
		return c.Bot != nil && (c.Purpose == bots.Search || c.Bot.IgnoresWildcard)
	}
}

// isLured reports whether a browser came without its user's choice: sent by
// another site, as a prefetch, or for a page's image or frame.
func isLured(r *Request) bool {
	h := r.Header
	if dest := h.Get("Sec-Fetch-Dest"); dest != "" && dest != "document" || h.Get("Sec-Fetch-Site") == "cross-site" {
		return true
	}
	if h.Get("Sec-Purpose")+h.Get("Purpose")+h.Get("X-Purpose")+h.Get("X-Moz") != "" {
		return true
	}
	// Over plain HTTP, browsers send no Sec- headers.
	referrer, err := url.Parse(h.Get("Referer"))
	return err == nil && referrer.Host != "" && hostname.Name(referrer.Host) != hostname.Name(r.Host) || strings.HasPrefix(h.Get("Accept"), "image/")
}
