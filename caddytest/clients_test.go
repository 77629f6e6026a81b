package integration

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/caddyrobots/caddy-robots/internal/testenv"
)

func TestRealClients(t *testing.T) {
	t.Parallel()
	s := start(t, site{
		config: "log {\noutput file access.log\n}\nrobots {\ndeny ai\ndisallow /private/ /repo.git/\nbind feed\n}\nroot * www\nfile_server",
		files: map[string]string{
			"www/robots.txt": "User-agent: Java\nUser-agent: Python-urllib\nDisallow: /\n\nUser-agent: *\nDisallow: /cart\n",
			"www/index.html": `<a href="a.html">a</a> <a href="private/b.html">b</a> <a href="cart.html">c</a>`,
			"www/a.html":     "open", "www/private/b.html": "private", "www/cart.html": "cart",
		},
	})
	run := func(t *testing.T, name string, args ...string) {
		t.Helper()
		cmd := exec.Command(testenv.Program(t, name), args...)
		cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "no_proxy=127.0.0.1", "GIT_CONFIG_GLOBAL="+os.DevNull)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", name, err, out)
		}
	}
	t.Run("wget obeys the served file, and is never refused", func(t *testing.T) {
		run(t, "wget", "--recursive", "--no-host-directories", "--directory-prefix=mirror", "--user-agent="+unknown, "http://"+s.addr)
		if s.read("mirror/a.html") != "open" || s.read("mirror/private/b.html")+s.read("mirror/cart.html") != "" {
			t.Error("it did not mirror just what is allowed")
		}
	})
	t.Run("git clones from a disallowed path", func(t *testing.T) {
		run(t, "git", "init", "--bare", "www/repo.git")
		run(t, "git", "-C", "www/repo.git", "update-server-info")
		run(t, "git", "clone", "http://"+s.addr+"/repo.git", "clone")
	})
	t.Run("a browser reads a disallowed page", func(t *testing.T) {
		b := openTab(t)
		b.do(chromedp.Navigate("http://" + s.addr + "/private/b.html"))
		b.shows("body", "private")
	})
	if log := s.read("access.log"); strings.Contains(log, `"status":403`) {
		t.Errorf("a request was refused:\n%s", log)
	}
}
