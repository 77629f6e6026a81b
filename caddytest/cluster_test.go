//go:build unix

package integration

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/caddyrobots/caddy-robots/internal/testenv"
)

func startRedis(t *testing.T, addr string, args ...string) *exec.Cmd {
	t.Helper()
	return daemon(t, addr, testenv.Program(t, "redis-server", "valkey-server"),
		append([]string{"--bind", "127.0.0.1", "--port", port(addr), "--save", "", "--requirepass", "s3cret"}, args...)...)
}

func node(t *testing.T, url string, env ...string) *server {
	return start(t, site{
		global: behindProxy + "robots {\nstore redis {env.REDIS}\n}", env: append(env, "REDIS="+url),
		config: "robots {\nfrom none\nrate GPTBot 60/24h\nrate ClaudeBot 3/24h\ntrap /maze/\n}" + proxyToApp,
	})
}

// awaitSource waits for the first success of a kind of source, such as "store" for Redis.
func (s *server) awaitSource(kind string) {
	eventually(s.t, "the "+kind+" answers", func() bool {
		return strings.Contains(s.callAdmin("GET", "/metrics", "").body, `caddy_robots_refresh_age_seconds{kind="`+kind+`"`)
	})
}

// Not parallel: a node that waits too long for Redis uses its own budget.
func TestThreeNodesShareOneBudgetAndOneBanList(t *testing.T) {
	addr := freeAddr()
	store := startRedis(t, addr)
	url := "redis://:s3cret@" + addr
	a, b, c := node(t, url), node(t, url), node(t, url)
	nodes := []*server{a, b, c}
	for _, n := range nodes {
		n.awaitSource("store")
	}
	// On a busy machine a node may find Redis slow for a moment, so a fresh site's budget gets another try.
	passed := 0
	for try := 0; try < 20 && (passed < 60 || passed > 63); try++ {
		time.Sleep(time.Duration(try) * 300 * time.Millisecond)
		passed = 0
		for i := range 180 {
			if nodes[i%3].send(request{ua: gpt, path: "/", send: headers{"Host": fmt.Sprint("site", try)}}).status == 200 {
				passed++
			}
		}
	}
	if passed < 60 || passed > 63 {
		t.Errorf("%d requests passed on a budget of 60", passed)
	}
	a.expect(fallsIn("198.51.100.1"), fallsIn("198.51.100.2"))
	c.await(isBanned("198.51.100.2"))
	c.callAdmin("DELETE", "/robots/api/bans?network=198.51.100.2", "")
	b.await(isBanned("198.51.100.1"))
	a.await(isWelcome("198.51.100.2"))

	client := redis.NewClient(&redis.Options{Addr: addr, Password: "s3cret"})
	defer client.Close()
	for _, key := range client.Keys(t.Context(), "*").Val() {
		if !strings.HasPrefix(key, "caddy-robots:v1:") || client.PTTL(t.Context(), key).Val() == -1 {
			t.Errorf("the key %s lacks a version or an expiry", key)
		}
	}

	outage := func(n int, addr string) {
		t.Helper()
		a.expect(isBanned("198.51.100.1"), isWelcome("198.51.100.9"), fallsIn(addr), isBanned(addr), request{ua: claude, path: "/", times: 4, status: 429})
		eventually(t, "the outage is logged", func() bool { return strings.Count(a.log(), "Redis is unavailable") == n })
	}
	must(t, store.Process.Signal(syscall.SIGSTOP))
	outage(1, "198.51.100.3")
	must(t, store.Process.Signal(syscall.SIGCONT))
	b.await(isBanned("198.51.100.3"))
	eventually(t, "the return is logged", func() bool { return strings.Contains(a.log(), "Redis is back") })

	halt(store)
	outage(2, "198.51.100.4")
	time.Sleep(time.Second) // for several failed attempts
	startRedis(t, addr)
	c.await(isBanned("198.51.100.4"))
	must(t, client.FlushAll(t.Context()).Err())
	late := node(t, url)
	late.await(isBanned("198.51.100.1"))
	late.expect(isWelcome("198.51.100.2"))
	if log := a.log(); strings.Count(log, "Redis is unavailable") != 2 || strings.Contains(log, "s3cret") {
		t.Errorf("each outage is to be logged once, without the password:\n%s", log)
	}
}

// The key and the record are the stored format, which later versions must go on reading.
func TestARedisThatIsAlwaysSlowIsReported(t *testing.T) {
	t.Parallel()
	addr := freeAddr()
	startRedis(t, addr)
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer relay.Close()
	go func() {
		for near, err := relay.Accept(); err == nil; near, err = relay.Accept() {
			if far, err := net.Dial("tcp", addr); err == nil {
				go io.Copy(far, near)             //nolint:errcheck // it ends with the processes
				go io.Copy(slowWriter{near}, far) //nolint:errcheck // likewise
			}
		}
	}()
	s := node(t, "redis://:s3cret@"+relay.Addr().String())
	eventually(t, "the delay is logged", func() bool { return strings.Contains(s.log(), "a request waits only 25ms") })
	s.expect(request{ua: claude, path: "/", times: 3}, request{ua: claude, path: "/", status: 429})
}

type slowWriter struct{ io.Writer }

func (w slowWriter) Write(p []byte) (int, error) {
	time.Sleep(40 * time.Millisecond)
	return w.Writer.Write(p)
}

func TestRedisOverTLSAndItsFormat(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // for its certificate
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	must(t, err)
	both := filepath.Join(t.TempDir(), "both.pem")
	must(t, os.WriteFile(both, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	plain, secure := freeAddr(), freeAddr()
	startRedis(t, plain, "--tls-port", port(secure), "--tls-cert-file", both, "--tls-key-file", both, "--tls-auth-clients", "no")
	client := redis.NewClient(&redis.Options{Addr: plain, Password: "s3cret"})
	defer client.Close()
	must(t, client.Set(t.Context(), "caddy-robots:v1:ban:198.51.100.7/32:false:/maze/",
		`{"network":"198.51.100.7/32","trap":"/maze/","site":"a.example","user_agent":"x","since":"2026-01-01T00:00:00Z","until":"2126-01-01T00:00:00Z"}`, time.Hour).Err())
	node(t, "rediss://:s3cret@"+secure, "SSL_CERT_FILE="+both).await(isBanned("198.51.100.7"))
}

func TestAPassHoldsOnEveryNode(t *testing.T) {
	t.Parallel()
	addr := freeAddr()
	config := site{global: behindProxy + "robots {\nstore redis redis://:s3cret@" + addr + "\n}", config: checked("")}
	a, b := start(t, config), start(t, config)
	// Without Redis, the nodes have different keys.
	eventually(t, "the outage is known", func() bool { return strings.Count(a.log()+b.log(), "Redis is unavailable") == 2 })
	early := newVisitor(t, a, b)
	early.reaches("/costly", 3, 0)

	startRedis(t, addr)
	client := redis.NewClient(&redis.Options{Addr: addr, Password: "s3cret"})
	defer client.Close()
	shared := func() bool {
		return strings.Count(client.Get(t.Context(), "caddy-robots:v1:pass-keys").Val(), `="`) == 2
	}
	eventually(t, "the keys are shared", shared)
	a.expect(fallsIn("198.51.100.7"))
	b.await(isBanned("198.51.100.7"))
	must(t, client.FlushAll(t.Context()).Err())
	eventually(t, "the keys and the ban are back", func() bool { return shared() && len(client.Keys(t.Context(), "*:ban:*").Val()) == 1 })

	late := start(t, config)
	late.await(isBanned("198.51.100.7"))
	early.servers = []*server{late}
	early.reaches("/costly", 1, 0)
	newVisitor(t, late, a, b).reaches("/costly", 3, 0)
}
