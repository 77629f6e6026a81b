package main

import (
	"context"
	"log"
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

// together sends two servers the same requests in turn, and takes the median of
// the rounds' ratios. That cancels most of a shared machine's drift.
func together(measureBare, measure func() float64) cost {
	var nanos float64
	medians := interleave(func() float64 { nanos = measure(); return nanos }, func() float64 { return nanos / measureBare() })
	return cost{medians[0], medians[1]}
}
