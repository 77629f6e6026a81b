//go:build linux

package integration

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sys/unix"
)

// TestSoakOfRestarts puts a site with the challenge through mishaps in random order. After each, no
// person is locked out, no pass is lost, and nothing disallowed gets through. ROBOTS_SOAK=full runs more.
func TestSoakOfRestarts(t *testing.T) {
	t.Parallel()
	rounds := 2
	if os.Getenv("ROBOTS_SOAK") == "full" {
		rounds = 25
	}
	addr := freeAddr()
	startRedis(t, addr)
	store := redis.NewClient(&redis.Options{Addr: addr, Password: "s3cret"})
	defer store.Close()
	s := start(t, site{
		global: behindProxy + "robots {\nstore redis redis://:s3cret@" + addr + "\n}",
		config: "robots {\ndeny ai-training scanner\naction block 402 for ai\naction redirect /licence for scanner\n}\n" + checked("budget 20/1m"),
	})
	s.awaitKeys()
	reader := newVisitor(t, s)
	reader.send["X-Forwarded-For"] = "198.51.100.7"
	// Its address is banned, so that it earns the button's pass, which no budget limits.
	s.expect(fallsIn("198.51.100.7"))
	if got := reader.open("/costly"); got.status != http.StatusOK || reader.presses != 1 {
		t.Fatalf("status %d after %d presses", got.status, reader.presses)
	}
	s.stop()
	s.run("Caddyfile")

	history := filepath.Join(s.dir, "caddy/robots/traffic")
	mishaps := []func(){
		func() { s.reload() },
		func() { s.stop(); s.run("Caddyfile") },
		func() { s.kill(); s.run("Caddyfile") },
		func() { must(t, store.FlushAll(t.Context()).Err()) },
		func() { // The disk is full: no file can grow.
			must(t, unix.Prlimit(s.process.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil))
			s.holdsUp(reader)
			s.stop()
			s.run("Caddyfile")
		},
		func() { // The history can be neither read nor written, whoever Caddy runs as.
			s.stop()
			must(t, os.Rename(history, history+".away"))
			must(t, os.WriteFile(history, nil, 0o444))
			s.run("Caddyfile")
			s.holdsUp(reader)
			must(t, os.Remove(history))
			must(t, os.Rename(history+".away", history))
			s.stop()
			s.run("Caddyfile")
		},
	}
	random, stored := rand.New(rand.NewPCG(5, 6)), s.report("period=week").Requests
	for range rounds {
		for _, i := range random.Perm(len(mishaps)) {
			mishaps[i]()
			s.holdsUp(reader)
			s.await(isBanned("198.51.100.7"))
		}
		s.stop()
		s.run("Caddyfile")
		now := s.report("period=week").Requests
		if now <= stored || strings.Contains(s.log(), "set aside") {
			t.Fatalf("the history had %d requests, and has %d:\n%s", stored, now, s.log())
		}
		stored = now
	}
}

// holdsUp sends bots, scrapers and people at once.
func (s *server) holdsUp(reader *visitor) {
	s.t.Helper()
	var bots sync.WaitGroup
	defer bots.Wait()
	for _, r := range []request{
		{ua: gpt, path: "/", status: 402}, {ua: "sqlmap/1.7", path: "/", status: 302}, {ua: google, path: "/costly", status: 403},
		{ua: google, path: "/"}, {ua: chrome, path: "/costly", status: 403}, {ua: chrome, path: "/"},
	} {
		bots.Go(func() {
			for range 10 {
				s.expect(r)
			}
		})
	}
	reader.reaches("/costly", 1, 0)
	for n := range 12 {
		if got := newVisitor(s.t, s).open(fmt.Sprint("/costly/", n)); got.status != http.StatusOK {
			s.t.Errorf("a new reader gets %d", got.status)
		}
	}
}
