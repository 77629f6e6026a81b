package challenge

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
	"github.com/caddyrobots/caddy-robots/robots"
)

// ticket returns a pass for one page, which goes into its URL.
func (g *Gate) ticket(host, page string) string {
	return g.keys.sign(enforce.ButtonPass, ticketSubject(host, page), time.Now().Add(ticketLifetime))
}

// ticketSubject goes by the page's normal form, since the browser may spell it anew, and a cache sort its query.
func ticketSubject(host, page string) string {
	path, query, _ := strings.Cut(robots.ParseTarget(page).String(), "?")
	return host + " " + path + "?" + strings.Join(slices.Sorted(strings.SplitSeq(query, "&")), "&")
}

// WithTicket returns the Location of the site's answer to a request that came by ticket. If that
// leads to another page of the host, it gets a ticket too, so that one press is enough without cookies.
func (g *Gate) WithTicket(r Request, location string) string {
	page, _, _ := strings.Cut(location, "#")
	fragment := location[len(page):]
	page, _ = CutReply(page)
	to, err := url.Parse("//" + r.Host + r.Target)
	if err == nil {
		to, err = to.Parse(page)
	}
	if err != nil || page == "" || !strings.EqualFold(to.Host, r.Host) {
		return location
	}
	return withReply(page, g.ticket(hostname.Name(r.Host), to.RequestURI())) + fragment
}
