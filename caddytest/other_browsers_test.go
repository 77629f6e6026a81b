//go:build unix

package integration

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/testenv"
)

// background runs a program, and all that it starts, for the length of the test.
func background(t *testing.T, dir string, env []string, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, program), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, slices.Concat(os.Environ(), []string{"HOME=" + dir}, env), &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
}

func TestFirefoxGetsInUnseen(t *testing.T) {
	t.Parallel()
	l := startLab(t, startSecure, "")
	// Its calls home go to a closed port on loopback.
	preferences := ""
	for name, value := range map[string]any{
		"network.proxy.type": 1, "network.proxy.http": "127.0.0.1", "network.proxy.http_port": 9, "network.proxy.ssl": "127.0.0.1", "network.proxy.ssl_port": 9,
		"network.proxy.failover_direct": false, "network.proxy.allow_bypass": false, "network.dns.forceResolve": "127.0.0.1", "network.trr.mode": 5,
		"network.dns.native_https_query": false, "network.captive-portal-service.enabled": false, "network.connectivity-service.enabled": false,
		"datareporting.policy.dataSubmissionEnabled": false, "browser.navigation.requireUserInteraction": false,
	} {
		preferences += fmt.Sprintf("user_pref(%q, %#v);\n", name, value)
	}
	l.write("profile/user.js", preferences)
	l.output(t, "certutil", "-A", "-n", "root", "-t", "C,,", "-i", rootCertificate, "-d", "sql:profile")
	background(t, l.dir, nil, "firefox-esr", "--headless", "--no-remote", "--profile", "profile", l.secureURL()+"/auto")
	l.sees("/report/hash-part", "/report/back")
	l.took("/costly/auto", 3)
}

func TestWebKitGTKGetsInByOneClick(t *testing.T) {
	t.Parallel()
	l, driver := startLab(t, startSecure, ""), freeAddr()
	background(t, l.dir, []string{"WEBKIT_DISABLE_COMPOSITING_MODE=1", "TMPDIR=" + l.dir}, "xvfb-run", "--auto-servernum", testenv.Program(t, "WebKitWebDriver"), "--port="+port(driver))
	awaitPort(t, driver)
	call := func(path, body string) string {
		resp, err := http.Post("http://"+driver+"/session"+path, "application/json", strings.NewReader(body))
		return collect(t, resp, err).body
	}
	session := "/" + decode[struct{ Value struct{ SessionID string } }](t, call("", `{"capabilities": {"alwaysMatch": {"acceptInsecureCerts": true}}}`)).Value.SessionID
	call(session+"/url", `{"url": "`+l.secureURL()+`/costly/page"}`)
	call(session+"/execute/sync", `{"script": "document.querySelector('button')?.click()", "args": []}`)
	l.sees("/costly/page")
}

func TestATextBrowserGetsIn(t *testing.T) {
	t.Parallel()
	l := startLab(t, start, "")
	contains(t, l.output(t, "lynx", "-dump", "http://"+l.addr+"/costly/page"), "Costly")
	// One that says it is Firefox has to follow a link.
	l.write("keys", "key ^J\nkey Q\n")
	l.output(t, "lynx", "-term=vt100", "-accept_all_cookies", "-useragent=Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0 Lynx",
		"-cmd_script=keys", "http://"+l.addr+"/costly/other")
	l.sees("/costly/other")
}
