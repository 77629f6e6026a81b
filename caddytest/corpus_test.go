package integration

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/robots"
)

// Each file is the robots.txt of a host of its own, which the bare directive enforces.
func TestCorporaThroughCaddy(t *testing.T) {
	t.Parallel()
	var files []string
	var requests []request
	probe := func(agent, url string, allowed bool) {
		r := request{
			ua: "Mozilla/5.0 (compatible; " + agent + "/1.0; +https://example.com/bot)", send: headers{"Host": fmt.Sprint(len(files)-1, ".example")},
			path: strings.NewReplacer(" ", "%20", "\t", "%09").Replace(robots.RequestTarget(url)), status: http.StatusForbidden,
		}
		if allowed {
			r.status = http.StatusOK
		}
		requests = append(requests, r)
	}
	for _, c := range corpus.Cases(t) {
		if files = append(files, string(c.Robots)); c.Agent != "" {
			probe(c.Agent, c.URL, c.Allowed)
		}
	}
	for _, real := range corpus.Sites(t) {
		files = append(files, real.Robots)
		for _, p := range real.Probes {
			probe(p.Agent, p.Path, p.Allowed)
		}
	}
	s := start(t, site{
		config: "robots\nreverse_proxy /robots.txt {$APP}",
		app: func(w http.ResponseWriter, r *http.Request) {
			index, _ := strconv.Atoi(strings.TrimSuffix(r.Host, ".example"))
			fmt.Fprint(w, files[index])
		},
	})
	for i, r := range requests {
		if i == 0 || r.send["Host"] != requests[i-1].send["Host"] {
			s.await(request{path: "/robots.txt", send: r.send})
		}
		// Disallow is judged before pace, so only an allowed request meets a file's Crawl-delay.
		if got := s.send(r); got.status != r.status && (got.status != http.StatusTooManyRequests || r.status != http.StatusOK) {
			t.Errorf("%s%s by %s: status %d", r.send["Host"], r.path, r.ua, got.status)
		}
	}
}
