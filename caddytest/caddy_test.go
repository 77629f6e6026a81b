// Package integration tests the module in real Caddy processes, over loopback.
package integration

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/caddyrobots/caddy-robots"
	"github.com/caddyrobots/caddy-robots/internal/testenv"
)

// TestMain lets the test binary stand in for Caddy, so that Caddy runs with the
// tests' race detector and needs no build of its own.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_CADDY") != "" {
		caddycmd.Main()
		return
	}
	os.Exit(m.Run())
}

// site is a configuration. {$PORT} is its port, and {$APP} a backend that serves
// the files named app/*, and otherwise echoes the request's headers.
type site struct {
	global, config string
	caddyfile      string // in place of the one site block that config fills
	files          map[string]string
	app            http.HandlerFunc // in place of that backend
	env            []string
}

// server is a Caddy process, and the folder that it works in.
type server struct {
	site
	t                *testing.T
	dir, addr, admin string
	appAddr          string
	appFiles         sync.Map
	process          *exec.Cmd
	exited           chan struct{}
	reloaded         atomic.Bool
	retries          atomic.Int64
}

var lastPort atomic.Int32

// freeAddr stays below the ephemeral range, and never repeats itself: Caddy
// shares a port that another Caddy holds, and says nothing.
func freeAddr() string {
	for {
		addr := fmt.Sprint("127.0.0.1:", 20000+(os.Getpid()*200+int(lastPort.Add(1)))%12000)
		if l, err := net.Listen("tcp", addr); err == nil && l.Close() == nil {
			return addr
		}
	}
}

func port(addr string) string { return addr[strings.LastIndex(addr, ":")+1:] }

// serve starts a server of the test's own, and returns its address.
func serve(t *testing.T, handler http.HandlerFunc) string {
	s := httptest.NewServer(handler)
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s.Listener.Addr().String()
}

func (s *server) echo(w http.ResponseWriter, r *http.Request) {
	if body, ok := s.appFiles.Load("app" + r.URL.Path); ok {
		fmt.Fprint(w, body)
	} else if r.URL.Path == "/robots.txt" {
		http.NotFound(w, r)
	} else {
		_ = r.Header.Write(w)
	}
}

// prepare writes a site's files, and does not start Caddy.
func prepare(t *testing.T, config site) *server {
	t.Helper()
	s := &server{site: config, t: t, dir: t.TempDir(), addr: freeAddr(), admin: freeAddr()}
	// A killed browser's last processes may still be writing to the folder.
	t.Cleanup(func() { eventually(t, "the folder is removed", func() bool { return os.RemoveAll(s.dir) == nil }) })
	if s.app == nil {
		s.app = s.echo
	}
	s.appAddr = serve(t, s.app)
	for name, text := range config.files {
		s.write(name, text)
		s.appFiles.Store(name, text)
	}
	s.write("Caddyfile", s.text())
	return s
}

func start(t *testing.T, config site) *server {
	t.Helper()
	s := prepare(t, config)
	s.run("Caddyfile")
	return s
}

func (s *server) text() string {
	return "{\nadmin " + s.admin + "\nauto_https off\npersist_config off\ndefault_bind 127.0.0.1\n" + s.global + "\n}\n" +
		cmp.Or(s.caddyfile, ":{$PORT} {\n"+s.config+"\n}\n")
}

func (s *server) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(s.t, os.WriteFile(path, []byte(text), 0o644))
}

func (s *server) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(data)
}

func (s *server) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(s.t, err)
	cmd := exec.Command(self, args...)
	cmd.Dir = s.dir
	// A request for a real feed would go to a closed port on loopback.
	cmd.Env = append(os.Environ(), "RUN_AS_CADDY=1", "GORACE=atexit_sleep_ms=0", "XDG_DATA_HOME="+s.dir, "XDG_CONFIG_HOME="+s.dir,
		"PORT="+port(s.addr), "APP="+s.appAddr, "HTTPS_PROXY=http://127.0.0.1:9", "NO_PROXY=", "no_proxy=")
	cmd.Env = append(cmd.Env, s.env...)
	return cmd
}

// cli runs a command of Caddy's to its end.
func (s *server) cli(stdin string, args ...string) (stdout, stderr string, status int) {
	s.t.Helper()
	var out, errs bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func (s *server) run(config string) {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	must(s.t, err)
	defer log.Close()
	process, exited := s.command("run", "--config", config), make(chan struct{})
	process.Stdout, process.Stderr = log, log
	must(s.t, process.Start())
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait()
		close(exited)
	}()
	s.t.Cleanup(s.kill)
	eventually(s.t, "Caddy serves", func() bool {
		select {
		case <-exited:
			s.t.Fatalf("Caddy exited:\n%s", s.log())
		default:
		}
		return strings.Contains(s.log(), "serving initial configuration")
	})
}

func (s *server) kill() {
	_ = s.process.Process.Kill()
	<-s.exited
	if log := s.log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
		s.t.Errorf("Caddy's log:\n%s", log)
	}
}

func (s *server) log() string { return s.read("log") }

// reload loads the server's present config, and reports whether Caddy took it.
func (s *server) reload() bool {
	s.t.Helper()
	r := s.callAdmin(http.MethodPost, "/load", s.text(), "Content-Type", "text/caddyfile", "Cache-Control", "must-revalidate")
	// Warnings are written first, and leave an error the status 200.
	return r.status == http.StatusOK && !strings.Contains(r.body, `"error"`)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits for something that happens in the background. Its limit is
// there to end a failing test, not to time a passing one.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came true that %s", what)
		}
	}
}

// daemon starts another program for the length of the test, and waits until it listens.
func daemon(t *testing.T, addr, path string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(path, args...)
	cmd.Dir = t.TempDir()
	must(t, cmd.Start())
	t.Cleanup(func() { halt(cmd) })
	awaitPort(t, addr)
	return cmd
}

func awaitPort(t *testing.T, addr string) {
	t.Helper()
	eventually(t, "something listens on "+addr, func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})
}

func halt(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

// succeeds runs a program in the server's folder.
func (s *server) succeeds(program string, args ...string) {
	s.t.Helper()
	cmd := exec.Command(testenv.Program(s.t, program), args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "HOME="+s.dir, "no_proxy=127.0.0.1", "GIT_TERMINAL_PROMPT=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%s %s: %v\n%s", program, args, err, out)
	}
}

// output runs a client in the server's folder, and returns what it has printed on standard output.
func (s *server) output(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "no_proxy=*", "NO_PROXY=*", "NODE_EXTRA_CA_CERTS="+rootCertificate, "HOME="+s.dir)
	var errs strings.Builder
	cmd.Stderr = &errs
	out, err := cmd.Output()
	if missing := regexp.MustCompile(`No module named \S+|Cannot find package \S+`).FindString(errs.String()); missing != "" {
		testenv.Missing(t, "%s: %s", program, missing)
	} else if err != nil && len(out) == 0 {
		t.Fatalf("%s: %v\n%s", program, err, &errs)
	}
	return string(out)
}
