package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

const wikiHost = "wiki.test"

var articles = []string{"Okapi", "Quagga", "Orphan", "Main_Page"}

func run(dir string, args ...string) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		check(fmt.Errorf("%s: %w: %s", args[0], err, out))
	}
}

// wikiFolder has Debian's MediaWiki, as the tests install it.
var wikiFolder = sync.OnceValue(func() string {
	dir := filepath.Join(scratch, "wiki")
	check(os.Mkdir(dir, 0o755))
	run(dir, "bash", must(filepath.Abs("../caddytest/testdata/apps/mediawiki.sh")), "https://"+wikiHost, "short")
	return dir
})

var certificate = sync.OnceValue(func() string {
	run(scratch, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN="+wikiHost,
		"-addext", "subjectAltName=DNS:"+wikiHost, "-keyout", "key.pem", "-out", "cert.pem")
	return "tls " + filepath.Join(scratch, "cert.pem") + " " + filepath.Join(scratch, "key.pem")
})

// launchTLS serves a site over HTTPS. The PROXY protocol gives each client on loopback a public address.
func launchTLS(binary, site string, env ...string) process {
	const wrappers = "servers {\nlistener_wrappers {\nproxy_protocol {\nallow 127.0.0.1/32\n}\ntls\n}\nprotocols h1 h2\n}\n"
	return launch(binary, wrappers, "https://"+wikiHost+":{$PORT} {\n"+certificate()+"\n"+site+"\n}", env...)
}

// wiki is MediaWiki on PHP-FPM, behind a Caddy.
type wiki struct {
	process
	php *exec.Cmd
}

func startWiki(binary, protection string) wiki {
	socket := freeAddr()
	config := write("fpm.conf", fmt.Sprintf(`[global]
error_log = /dev/null
[wiki]
listen = %s
pm = static
pm.max_children = 4
env[MW_CONFIG_FILE] = %s/LocalSettings.php
access.log = %s
access.format = %%{HTTP_X_FLOOD}e
`, socket, wikiFolder(), write("php.log", "")))
	found, _ := filepath.Glob("/usr/sbin/php-fpm*")
	php := exec.Command(cmp.Or(append(found, "php-fpm")...), "--nodaemonize", "--allow-to-run-as-root", "--fpm-config", config)
	check(php.Start())
	awaitPort(socket)
	return wiki{launchTLS(binary, protection+"\nroot * "+wikiFolder()+"/www\nphp_fastcgi "+socket+"\nfile_server"), php}
}

// stop returns how many of the flood's requests PHP has run.
func (w wiki) stop() int {
	w.process.stop()
	check(w.php.Process.Signal(syscall.SIGTERM))
	check(w.php.Wait())
	return strings.Count(string(must(os.ReadFile(filepath.Join(scratch, "php.log")))), floodMark)
}
