package integration

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestNoScrapingLibraryReachesTheApp(t *testing.T) {
	t.Parallel()
	var reached atomic.Int32
	s := startSecure(t, site{
		config: checked(""), files: map[string]string{"scrape.py": readDoc(t, "caddytest/testdata/scrape.py"), "scrape.mjs": readDoc(t, "caddytest/testdata/scrape.mjs")},
		app: func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/costly" {
				reached.Add(1)
			}
		},
	})
	must(t, os.Symlink(cmp.Or(os.Getenv("NODE_PATH"), "missing"), filepath.Join(s.dir, "node_modules")))
	url := s.secureURL() + "/costly"
	script := func(program, file, client string) func(*testing.T, headers) string {
		return func(t *testing.T, send headers) string {
			given, _ := json.Marshal(send)
			return s.output(t, program, file, client, url, string(given))
		}
	}
	flags := func(send headers, flag string, args ...string) []string {
		for name, value := range send {
			args = append(args, flag, name+": "+value)
		}
		return append(args, url, url, url, url)
	}
	libraries := map[string]func(*testing.T, headers) string{
		"curl": func(t *testing.T, send headers) string {
			return s.output(t, "curl", flags(send, "-H", "-skiL", "-c", "jar", "-b", "jar")...)
		},
		"wget": func(t *testing.T, send headers) string {
			return s.output(t, "wget", flags(send, "--header", "--no-check-certificate", "-o", "-", "-O", os.DevNull)...)
		},
		"Go": func(t *testing.T, send headers) (statuses string) {
			jar, _ := cookiejar.New(nil)
			v := &visitor{t: t, client: http.Client{Jar: jar, Transport: &http.Transport{TLSClientConfig: s.tlsConfig()}}, scheme: "https", servers: []*server{s}, send: send}
			for range 4 {
				statuses += fmt.Sprintln(v.do(http.MethodGet, "/costly").status)
			}
			return statuses
		},
		"fetch": script("node", "scrape.mjs", "fetch"), "axios": script("node", "scrape.mjs", "axios"),
	}
	for _, client := range []string{"requests", "httpx", "aiohttp", "scrapy"} {
		libraries[client] = script("python3", "scrape.py", client)
	}
	try := func(name string, scrape func(*testing.T, headers) string, send headers) {
		t.Run(name, func(t *testing.T) {
			if out := scrape(t, send); strings.Count(out, "403") < 4 || reached.Swap(0) > 0 {
				t.Errorf("it gets:\n%s", out)
			}
		})
	}
	for name, scrape := range libraries {
		try(name+" with the User-Agent", scrape, headers{"User-Agent": chrome})
		try(name+" with all headers", scrape, chromeHeaders)
	}
	try("curl_cffi", script("python3", "scrape.py", "curl_cffi"), headers{})
	try("got-scraping", script("node", "scrape.mjs", "got-scraping"), headers{})
	try("impit", script("node", "scrape.mjs", "impit"), headers{})
}
