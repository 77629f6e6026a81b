package main

import (
	"encoding/json"
	"log"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	caddyrobots "github.com/caddyrobots/caddy-robots"
	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/internal/inspect"
)

// handler times the handler alone, on requests that Caddy has prepared, since a
// hundredth of a request is below what wrk can tell apart.
func handler() {
	bare := launch(stockCaddy(), "", onPort("respond ok"), "GOMAXPROCS=1")
	defer bare.stop()
	all := scenarios()
	contenders := []func() float64{bare.cpuPerRequest(all[0])}
	allocations := make([]float64, len(all))
	for i, s := range all {
		h := provision(s)
		contenders = append(contenders, func() (ns float64) { ns, allocations[i] = h.time(); return ns }, h.timeOnTwoCores)
	}
	traffic, d := inspect.NewLiveTraffic(), enforce.Decision{Client: bots.Builtin().Classify(bing)}
	ns := interleave(append(contenders, nanosEach(make([]int, 1000), func(int) {
		traffic.Record(&inspect.Hit{Decision: &d, Label: d.Client.Name, Path: page, Time: time.Now()})
	}))...)

	table("Time in the handler", "request", "one core", "of a bare request", "two cores at once", "allocations")
	row("bare Caddy, a whole request | %.0f ns | 100%% | |", ns[0])
	for i, s := range all {
		row("%s | %.0f ns | %.2f%% | %.0f ns | %.0f", s.title, ns[1+2*i], 100*ns[1+2*i]/ns[0], ns[2+2*i], allocations[i])
	}
	row("of which counting a bot | %.0f ns | %.2f%% | |", ns[len(ns)-1], 100*ns[len(ns)-1]/ns[0])
}

type provisioned struct {
	scenario
	server  *caddyhttp.Server
	handler *caddyrobots.Handler
}

func provision(s scenario) provisioned {
	text := "{\nlog {\nlevel fatal\n}\n" + globalOptions + ourOptions + "}\n:80 {\n" + s.directive() + s.app() + "\n}"
	adapted, _, err := caddyconfig.GetAdapter("caddyfile").Adapt([]byte(text), nil)
	check(err)
	var config caddy.Config
	check(json.Unmarshal(adapted, &config))
	server := must(must(caddy.ProvisionContext(&config)).App("http")).(*caddyhttp.App).Servers["srv0"]
	p := provisioned{s, server, server.Routes[0].Handlers[0].(*caddyrobots.Handler)}
	// With a ban in force, the ban check has a table to look in.
	trapped := p.request(0, "/maze/")
	trapped.Header.Set("User-Agent", chrome)
	trapped.Header.Set("X-Forwarded-For", "198.51.100.7")
	server.ServeHTTP(httptest.NewRecorder(), trapped)
	w := httptest.NewRecorder()
	if server.ServeHTTP(w, p.request(0, s.path)); w.Code != s.status {
		log.Panicf("%s: status %d", s.title, w.Code)
	}
	return p
}

func (p provisioned) request(i int, path string) *http.Request {
	r, _ := http.NewRequest(http.MethodGet, path, nil)
	r.Host, r.RequestURI, r.RemoteAddr = "example.com", path, "127.0.0.1:1"
	r.Header = make(http.Header, 1+len(p.headers)/2)
	r.Header["User-Agent"] = []string{strings.Clone(p.agents[i%len(p.agents)])}
	for pair := range slices.Chunk(p.headers, 2) {
		r.Header[pair[0]] = []string{pair[1]}
	}
	return r
}

type discard struct{ header http.Header }

func (w discard) Header() http.Header             { return w.header }
func (discard) Write(p []byte) (int, error)       { return len(p), nil }
func (discard) WriteString(s string) (int, error) { return len(s), nil }
func (discard) WriteHeader(int)                   {}

// time returns the nanoseconds and allocations of one call.
func (p provisioned) time() (ns, allocations float64) {
	const batches, batch = 1000, 20
	next := caddyhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error { return nil })
	var spent time.Duration
	var before, after runtime.MemStats
	var requests [batch]*http.Request
	var writers [batch]http.ResponseWriter
	for n := range batches {
		for i := range batch {
			writers[i] = discard{http.Header{"Server": {"Caddy"}}}
			requests[i] = caddyhttp.PrepareRequest(p.request(n*batch+i, p.path), caddy.NewReplacer(), writers[i], p.server)
		}
		if n == batches-1 {
			runtime.ReadMemStats(&before)
		}
		start := time.Now()
		for i, r := range requests {
			check(p.handler.ServeHTTP(writers[i], r, next))
		}
		spent += time.Since(start)
	}
	runtime.ReadMemStats(&after)
	return float64(spent) / (batches * batch), float64(after.Mallocs-before.Mallocs) / batch
}

func (p provisioned) timeOnTwoCores() float64 {
	var other float64
	var both sync.WaitGroup
	both.Go(func() { other, _ = p.time() })
	own, _ := p.time()
	both.Wait()
	return (own + other) / 2
}
