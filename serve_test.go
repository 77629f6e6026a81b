package caddyrobots

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

func TestAllocations(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	var config map[string]any
	if err := json.Unmarshal([]byte(`{"apps": {"http": {"servers": {"s": {"routes": [{"handle": [{
		"handler": "robots", "from": "none", "deny": ["ai"], "crawl_delay": "1ms", "tags": [{"pattern": "/drafts/", "directives": ["noindex"]}]
	}]}]}}}}}`), &config); err != nil {
		t.Fatal(err)
	}
	ctx, err := provision(config)
	if err != nil {
		t.Fatal(err)
	}
	h, next := placements(ctx)[0].handler, caddyhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error { return nil })

	const browser, runs = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", 100
	for _, c := range []struct {
		userAgent, target string
		most              float64
	}{{browser, "/a/b", 0}, {browser, "/caf%C3%A9?q=a%20b", 0}, {browser, "/drafts/a", 1}, {"Googlebot/2.1", "/a/b", 1}} {
		var calls []func() error
		for range runs + 1 {
			w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, c.target, nil)
			w.Header().Set("Server", "Caddy")
			r.Header.Set("User-Agent", c.userAgent)
			r = caddyhttp.PrepareRequest(r, caddy.NewReplacer(), w, h.server.Server)
			calls = append(calls, func() error { return h.ServeHTTP(w, r, next) })
		}
		if n := testing.AllocsPerRun(runs, func() { err, calls = calls[0](), calls[1:] }); n > c.most || err != nil {
			t.Errorf("%s for %s: %v allocations, %v", c.userAgent, c.target, n, err)
		}
	}
}
