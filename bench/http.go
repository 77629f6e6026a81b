package main

import (
	"context"
	"log"
	"sync"
)

// overHTTP measures the CPU time of whole requests under wrk, on one core.
func overHTTP() {
	const oneCore = "GOMAXPROCS=1"
	bare := launch(stockCaddy(), behindProxy, onPort(smallSite), oneCore)
	withRecipe := launch(stockCaddy(), behindProxy, onPort(byRecipe()+smallSite), oneCore)
	defer bare.stop()
	table("Whole requests", "request", "CPU time", "against bare Caddy", "requests per CPU-second, against the recipe")
	ratios := together(bare.cpuPerRequest(scenarios[0]), withRecipe.cpuPerRequest(scenarios[0]))
	withRecipe.stop()
	row("the regexp recipe, a browser | %.1f µs | %.2fx | 1.0x", ratios.nanos/1000, ratios.toBare)
	unused := launch(ourCaddy(), behindProxy, onPort(smallSite), oneCore)
	control := together(bare.cpuPerRequest(scenarios[0]), unused.cpuPerRequest(scenarios[0]))
	unused.stop()
	row("the module built in but not used, a browser | %.1f µs | %.2fx |", control.nanos/1000, control.toBare)
	for _, s := range scenarios {
		p := launch(ourCaddy(), ourOptions, onPort("robots {\n"+s.robots+"}\n"+smallSite), oneCore)
		if s.hasPass {
			s = s.withPass(p)
		}
		if status, body := get("http://"+p.addr+s.path, append([]string{"User-Agent", s.agent}, s.headers...)...); status != s.status {
			log.Panicf("%s: status %d: %s", s.title, status, body)
		}
		ours := together(bare.cpuPerRequest(s), p.cpuPerRequest(s))
		row("%s | %.1f µs | %.2fx | %.1fx", s.title, ours.nanos/1000, ours.toBare, ratios.toBare/ours.toBare)
		p.stop()
	}
	bareTLS, oursTLS := launchTLS(stockCaddy(), smallSite, oneCore), launchTLS(ourCaddy(), "robots {\n"+allFeatures+"}\n"+smallSite, oneCore)
	defer bareTLS.stop()
	defer oursTLS.stop()
	handshake := together(bareTLS.cpuPerHandshake, oursTLS.cpuPerHandshake)
	row("a TLS handshake, all features on | %.0f µs | %.2fx |", handshake.nanos/1000, handshake.toBare)
}

func byRecipe() string { return "@ai header_regexp User-Agent `" + recipe() + "`\nrespond @ai 403\n" }

func (p process) cpuPerHandshake() float64 {
	const handshakes = 1000
	before := p.cpu()
	for n := range handshakes {
		check(must(dialAsChrome(context.Background(), p.addr, n)).Close())
	}
	return (p.cpu() - before) / handshakes
}

type cost struct{ nanos, toBare float64 }

// together loads two servers at the same time, and takes the median of the
// rounds' ratios. So whatever else the machine does slows both alike.
func together(measureBare, measure func() float64) cost {
	var nanos, bare float64
	medians := interleave(func() float64 {
		var both sync.WaitGroup
		both.Go(func() { bare = measureBare() })
		nanos = measure()
		both.Wait()
		return nanos
	}, func() float64 { return nanos / bare })
	return cost{medians[0], medians[1]}
}
