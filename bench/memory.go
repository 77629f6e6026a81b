package main

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
)

func memory() {
	table("Memory", "case", "live heap added", "peak resident size added", "the same, less the binary's pages")
	added := func(title string, p, base process) {
		heap, peak, binary := p.megabytes()
		baseHeap, basePeak, baseBinary := base.megabytes()
		row("%s | %.1f MB | %.1f MB | %.1f MB", title, heap-baseHeap, peak-basePeak, peak-binary-(basePeak-baseBinary))
		p.stop()
		base.stop()
	}
	added("the module and its catalogue, over stock Caddy", launch(ourCaddy(), "", onPort("robots\nrespond ok")), launch(stockCaddy(), "", onPort("respond ok")))

	thousand := func(binary, robots string) process {
		var sites strings.Builder
		for i := range 1000 {
			fmt.Fprintf(&sites, "http://s%d.example:{$PORT} {\n%s\nrespond `%s# %d`\n}\n", i, strings.ReplaceAll(robots, "#", fmt.Sprint(i)), smallFile, i)
		}
		p := launch(binary, "", sites.String())
		for i := range 1000 {
			get("http://"+p.addr+"/robots.txt", "Host", fmt.Sprintf("s%d.example", i))
		}
		return p
	}
	added("1,000 sites with one snippet, each with its own file", thousand(ourCaddy(), "robots {\n"+smallPolicy+"}"), thousand(stockCaddy(), ""))
	added("1,000 sites, each with its own rules too", thousand(ourCaddy(), "robots {\ndeny ai\ndisallow /#\n}"), thousand(stockCaddy(), ""))

	var realFetches atomic.Int32
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Host, "real") {
			realFetches.Add(1)
		}
		fmt.Fprintf(w, "%sSitemap: https://%s/sitemap.xml\n", smallFile, r.Host)
	}))
	defer app.Close()
	// flood sends requests that differ in their number n, and compares with the same load from one client.
	flood := func(title, robots, path, ua, header string, total float64, meanwhile func(process)) {
		site := onPort("robots {\n" + robots + "}\nreverse_proxy /robots.txt " + app.Listener.Addr().String())
		p, base := launch(ourCaddy(), ourOptions, site), launch(ourCaddy(), ourOptions, site)
		script := func(first float64, step int) string {
			return fmt.Sprintf(`local n = %.0f
				request = function() n = n + %d return wrk.format("GET", %q, {["User-Agent"] = %q, %s}) end`, first, step, path, ua, header)
		}
		base.wrk(script(0, 0), 2)
		for sent := 0.0; sent < total; sent += p.wrk(script(sent, 1), 2) {
			meanwhile(p)
		}
		added(title, p, base)
	}
	const hosts, addresses = `Host = n .. ".example"`, `["X-Forwarded-For"] = string.format("2001:db8:%x:%x::1", n % 65536, math.floor(n / 65536))`
	flood("100,000 Host values, each with its own file", smallPolicy, "/", gpt, hosts, 1e5, func(p process) {
		for i := range 500 {
			get("http://"+p.addr, "Host", fmt.Sprint("real", i%100), "User-Agent", google)
		}
	})
	flood("a million fake crawlers to look up", verify, "/", "YandexBot", addresses, 1e6, func(p process) {
		if status, _ := get("http://"+p.addr, "User-Agent", bing, "X-Forwarded-For", "203.0.113.7"); status != http.StatusOK {
			log.Panicf("the real crawler got %d", status)
		}
	})
	flood("a million addresses to pace", "crawl_delay 30s\n", "/", bing, addresses, 1e6, func(process) {})
	flood("a million addresses to ban", trap, "/maze/", chrome, addresses, 1e6, func(process) {})
	flood("a million clients to challenge", "disallow /search\nchallenge\n", "/search", chrome, addresses+`, ["Accept-Language"] = "en"`, 1e6, func(process) {})
	fmt.Printf("\nDuring the flood of Host values, 100 hosts in real use made %d fetches.\n", realFetches.Load())
}
