// Package challenge puts the checks to a browser, and reads its answers: the page,
// the pass and its keys, and the tap on the TLS handshake. It keeps nothing for a client.
//
// A browser answers at the URL that was checked, with one more parameter. So the
// answer takes the same route as the page, and the way back cannot lead elsewhere.
//
//	unseen check  GET /a: 403, with a probe cookie and Refresh to /a?robots-pass=check
//	              GET that: 303 to /a, with the pass. Without the probe cookie, the button.
//	button        GET /a: 403, with a form
//	              POST /a?robots-pass=button: 303 to /a?robots-pass=<ticket>, with the pass
//	              GET that: 303 to /a. Without cookies, the ticket opens this one page, and any that it redirects to.
package challenge

import (
	"net/http"
	"net/netip"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/robots"
)

const (
	parameter     = "robots-pass="
	followedValue = "check"
	pressedValue  = "button"

	// relayHeader tells what stands behind this Caddy which pass the browser has.
	relayHeader = "Robots-Checked"
	// foreignVar marks a request whose only pass was signed with a key that this node lacks.
	foreignVar = "robots.foreign_pass"

	passLifetime   = 7 * 24 * time.Hour
	ticketLifetime = 10 * time.Minute
)

// Gate is the challenge of one site.
type Gate struct {
	keys  *Keys
	pages *pages
}

// NewGate reads the operator's template, unless its path is "".
func NewGate(keys *Keys, template string) (*Gate, error) {
	pages, err := loadPages(template)
	return &Gate{keys, pages}, err
}

// Request is what a gate needs to know of a request.
type Request struct {
	request.Request
	// Target is its path and query as they were sent.
	Target string
	Secure bool
}

// Take adds a browser's pass and reply to the facts, and takes both out of the request, for the site has no use for them.
// It reports whether a ticket stands in for a cookie.
func (g *Gate) Take(r Request, facts *enforce.Request) (byTicket bool) {
	shown := g.takeCookies(r.Header, r.Host)
	facts.Pass = shown.pass
	if relayed := r.Header[relayHeader]; len(relayed) > 0 {
		if isRelayed(r, facts.Address.IP) {
			facts.Pass = max(facts.Pass, enforce.ParsePass(relayed[0]))
		}
		delete(r.Header, relayHeader)
	}
	byTicket = g.takeReply(r, facts, shown)
	// Another Caddy with this module may stand behind this one, and will not see the cookie.
	if facts.Pass != enforce.NoPass {
		r.Header[relayHeader] = []string{facts.Pass.String()}
	} else if shown.foreign {
		r.Vars[foreignVar] = true
	}
	return byTicket
}

// isRelayed reports whether a request has come through a proxy of the operator's.
func isRelayed(r Request, client netip.Addr) bool {
	return len(r.Header["X-Forwarded-For"]) > 0 && (r.IsFromTrustedProxy() || !(identity.Address{IP: client}).IsPublic())
}

func (g *Gate) takeReply(r Request, facts *enforce.Request, shown cookies) (byTicket bool) {
	page, value := CutReply(r.Target)
	if value == "" {
		return false
	}
	facts.Target = robots.ParseTarget(page)
	// A ticket holds on a node that lacks its key too, or the button might never lead to the page.
	ticket, _ := g.keys.open(value, ticketSubject(hostname.Name(r.Host), page), time.Now())
	switch {
	case value == pressedValue && r.Method == http.MethodPost:
		facts.Reply = enforce.Pressed
	case value == followedValue && shown.probe == probeAgain && shown.pass != enforce.NoPass:
		// The node that asked did not know this pass, and would ask for ever.
		facts.Reply, facts.Pass = enforce.Unproven, enforce.NoPass
	case value == followedValue && shown.probe != "":
		facts.Reply = enforce.Followed
	case !facts.Reads(), enforce.IsAlwaysOpen(facts.Target), ticket == enforce.ButtonPass && shown.pass != enforce.ButtonPass:
		facts.Pass = max(facts.Pass, ticket)
		dropReply(r.Request.Request)
		return ticket == enforce.ButtonPass
	default:
		facts.Reply = enforce.Unproven
	}
	return false
}

// Field is a header of an answer: its name and its value.
type Field = [2]string

// Answer returns the headers and body for a decision whose action is a step of the challenge.
func (g *Gate) Answer(r Request, d *enforce.Decision) (fields []Field, body string) {
	page, _ := CutReply(r.Target)
	back := link(page)
	if d.Action.Kind == enforce.Return {
		host, now := hostname.Name(r.Host), time.Now()
		if d.Reason.Pattern == enforce.PressedButton {
			back = withReply(back, g.ticket(host, page))
		}
		// All passes of one hour are alike, so none can tell a visitor from another.
		pass := g.keys.sign(d.Pass, host, now.Add(passLifetime+time.Hour).Truncate(time.Hour))
		return []Field{{"Location", back}, setCookie(passCookie, pass, passLifetime, r.Secure)}, ""
	}
	fields = append(make([]Field, 0, 5),
		Field{"Content-Type", "text/html; charset=utf-8"}, Field{"Content-Security-Policy", g.pages.policy},
		Field{"Pragma", "no-cache"}, // Lynx does not know no-store, and would show this page again in place of the real one
	)
	isUnseen := d.Action.Kind == enforce.Check
	if isUnseen {
		probe := probeFirst
		if r.Vars[foreignVar] != nil {
			probe = probeAgain
		}
		fields = append(fields, Field{"Refresh", "0; url=" + withReply(back, followedValue)}, setCookie(probeCookie, probe, ticketLifetime, r.Secure))
	}
	return fields, g.pages.render(r.Header.Get("Accept-Language"), isUnseen, withReply(back, pressedValue))
}
