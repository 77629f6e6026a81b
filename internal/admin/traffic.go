package admin

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/internal/traffic"
)

// mostBans is how many of the bans a report has.
const mostBans = 1000

func getTraffic(c adminCall) (any, error) {
	asked, now := c.URL.Query(), time.Now()
	c.app.Traffic.Tick(now)
	period, err := traffic.ParsePeriod(cmp.Or(asked.Get("period"), "day"))
	if err != nil {
		return nil, err
	}
	site := asked.Get("site")
	if site != "" && !c.app.Traffic.HasSite(site) && !slices.Contains(c.app.HostNames(), site) {
		address, err := c.app.Addresses().Find(site)
		if err != nil {
			return nil, err
		}
		site = address.Sites[0].HostName(address.Host())
	}
	bans := c.app.ActiveBans()
	all := len(bans)
	bans = slices.DeleteFunc(bans, notMatching(asked.Get("ban")))
	return struct {
		traffic.Report
		Bans      []pace.Ban       `json:"bans"`
		BanCount  int              `json:"ban_count"`
		SiteNames []string         `json:"site_names"`
		Since     time.Time        `json:"since"`
		Sources   []refresh.Status `json:"sources"`
	}{
		c.app.Traffic.Report(traffic.Query{Site: site, Bot: asked.Get("bot"), Period: period, End: now}),
		bans[:min(len(bans), mostBans)], all, c.app.HostNames(), c.app.Since, c.app.Statuses(),
	}, nil
}

// notMatching finds a ban by an address or a range that it overlaps, or by any part of its text.
func notMatching(search string) func(pace.Ban) bool {
	search = strings.ToLower(strings.TrimSpace(search))
	network, _ := identity.ParsePrefix(search)
	return func(ban pace.Ban) bool {
		return search != "" && !ban.Network.Overlaps(network) &&
			!strings.Contains(strings.ToLower(ban.Network.String()+" "+ban.Site+" "+ban.Trap+" "+ban.UserAgent), search)
	}
}
