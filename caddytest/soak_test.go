//go:build unix

package integration

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/miekg/dns"
)

// TestSoak sends mixed requests while the config reloads, files change, and every
// outside part fails and returns. ROBOTS_SOAK=full runs it at full length.
func TestSoak(t *testing.T) {
	total, reloads := int64(12_000), 12
	if os.Getenv("ROBOTS_SOAK") == "full" {
		total, reloads = 2_000_000, 200
	}
	var broken atomic.Bool
	redisAddr := freeAddr()
	store := startRedis(t, redisAddr)
	unlessBroken := func(bodies map[string]string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if broken.Load() {
				panic(http.ErrAbortHandler)
			}
			fmt.Fprint(w, bodies[r.URL.Path])
		}
	}
	feed := "http://" + serve(t, unlessBroken(map[string]string{"/ranges": "203.0.113.0/24", "/list": "Okapi"}))
	resolver := nameServer(t, func(reply *dns.Msg, _ string) bool {
		reply.Rcode = map[bool]int{true: dns.RcodeServerFailure}[broken.Load()]
		return reply.Rcode != 0
	}, pointer("203.0.113.7", "a.yandex.com."), "a.yandex.com. A 203.0.113.7")
	const rules = "deny ai-training\nnoindex /n\nverify block\nrate seo 50/1s\ntrap /maze/\n"
	good := site{
		global: behindProxy + "robots {\nlist " + feed + "/list\nranges Googlebot " + feed + "/ranges\nresolver " + resolver +
			"\nstore redis redis://:s3cret@" + redisAddr + "\n}",
		// reverse_proxy's idle connections keep an old config alive, by default for two minutes.
		caddyfile: "http://site:{$PORT} {\nrobots {\n" + rules + "}\nhandle /robots.txt {\nreverse_proxy {$APP} {\ntransport http {\nkeepalive 2s\n}\n}\n}\nrespond ok\n}\n" +
			"http://file:{$PORT} {\nrobots {\nfrom file robots.txt\n" + rules + "}\nrespond ok\n}",
		files: map[string]string{"robots.txt": closesA}, app: unlessBroken(map[string]string{"/robots.txt": closesA}),
	}
	s := start(t, good)
	for _, host := range []string{"site", "file"} {
		s.await(request{ua: "Okapi/1", path: "/", send: headers{"Host": host}, status: 403})
		s.await(request{ua: google, path: "/a", send: headers{"Host": host, "X-Forwarded-For": "203.0.113.7"}, status: 403})
	}
	s.awaitSource("store")
	goroutines, heap := s.level()

	var sent atomic.Int64
	var load sync.WaitGroup
	for worker := range 8 {
		load.Go(func() { s.soak(uint64(worker), total, &sent) })
	}
	for i := 0; i < reloads && !t.Failed(); i++ {
		for sent.Load() < total*int64(i)/int64(reloads) && !t.Failed() {
			time.Sleep(5 * time.Millisecond)
		}
		switch broken.Store(i%4 >= 2); i % 12 {
		case 2:
			must(t, store.Process.Signal(syscall.SIGSTOP))
		case 4:
			must(t, store.Process.Signal(syscall.SIGCONT))
		case 6:
			halt(store)
		case 9:
			store = startRedis(t, redisAddr)
		}
		edit, valid := fmt.Sprint(closesA, "Disallow: /edit", i), i%5 != 3 && i%5 != 4
		if s.caddyfile = good.caddyfile; i%5 == 3 {
			edit = "<html>"
		} else if i%5 == 4 {
			s.caddyfile += "\nhttp://bad:{$PORT} {\nrobots {\nfrom file missing.txt\n}\n}"
		}
		if s.write("robots.txt", edit); s.reload() != valid {
			t.Errorf("reload %d: taken = %t", i, !valid)
		}
	}
	load.Wait()
	broken.Store(false)
	t.Logf("%d requests, %d retried on a connection that a reload closed; before: %d goroutines, %d kB", total, s.retries.Load(), goroutines, heap>>10)
	// The tables of pace, bans and look-ups have filled meanwhile, within their bounds.
	eventually(t, "goroutines and heap are back at their level", func() bool {
		nowGoroutines, nowHeap := s.level()
		if back := nowGoroutines <= goroutines+2 && nowHeap <= heap+16<<20; !back {
			time.Sleep(time.Second)
			return false
		}
		t.Logf("after: %d goroutines, %d kB", nowGoroutines, nowHeap>>10)
		return true
	})
}

func (s *server) soak(seed uint64, total int64, sent *atomic.Int64) {
	random, transport := rand.New(rand.NewPCG(seed, 1)), new(http.Transport)
	defer transport.CloseIdleConnections()
	for sent.Add(1) <= total && !s.t.Failed() {
		stranger := fmt.Sprintf("198.18.%d.%d", random.IntN(16), random.IntN(256))
		mix := []struct{ ua, path, addr, statuses string }{
			{chrome, "/a", "198.51.100.7", "200"}, {chrome, "/n", "198.51.100.8", "200"}, {"git/2.54.0", "/a", "198.51.100.9", "200"},
			{google, "/", "203.0.113.7", "200"}, {yandex, "/", "203.0.113.7", "200"}, {gpt, "/robots.txt", "10.0.0.1", "200"},
			{google, "/a", "203.0.113.7", "403"}, {unknown, "//a", stranger, "403"}, {"Okapi/1", "/", stranger, "403"}, {gpt, "/", "10.0.0.1", "403"},
			{chrome, "/maze/1", stranger, "403"}, {yandex, "/", stranger, "200 403"}, {"DotBot/1", "/", "198.51.100.10", "200 429"},
		}
		r := mix[random.IntN(len(mix))]
		req, _ := http.NewRequest(http.MethodGet, "http://"+s.addr+r.path, nil)
		req.Host, req.Header = []string{"site", "file"}[random.IntN(2)], http.Header{"User-Agent": {r.ua}, "X-Forwarded-For": {r.addr}}
		got := s.retrying(func() (*http.Response, error) { return transport.RoundTrip(req) })
		if !slices.Contains(strings.Fields(r.statuses), strconv.Itoa(got.status)) {
			s.t.Errorf("%s%s by %q: status %d: %s", req.Host, r.path, r.ua, got.status, got.body)
		}
	}
}

// level returns Caddy's goroutines, and its heap after a collection.
func (s *server) level() (goroutines, heap int) {
	number := func(path, pattern string) int {
		n, err := strconv.Atoi(regexp.MustCompile(pattern).FindStringSubmatch(s.callAdmin("GET", path, "").body)[1])
		must(s.t, err)
		return n
	}
	return number("/debug/pprof/goroutine?debug=1", `total (\d+)`), number("/debug/pprof/heap?debug=1&gc=1", `# HeapAlloc = (\d+)`)
}
