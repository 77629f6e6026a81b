package main

import "log"

// overHTTP measures the CPU time of whole requests under wrk, on one core.
func overHTTP() {
	const oneCore = "GOMAXPROCS=1"
	bare := launch(stockCaddy(), "", onPort(smallSite), oneCore)
	byRecipe := launch(stockCaddy(), "", onPort("@ai header_regexp User-Agent `"+recipe()+"`\nrespond @ai 403\n"+smallSite), oneCore)
	defer bare.stop()
	table("Whole requests", "request", "CPU time", "against bare Caddy", "requests per CPU-second, against the recipe")
	ratios := together(bare, byRecipe, scenarios[0])
	byRecipe.stop()
	row("the regexp recipe, a browser | %.1f µs | %.2fx | 1.0x", ratios.nanos/1000, ratios.toBare)
	for _, s := range scenarios {
		p := launch(ourCaddy(), ourOptions, onPort("robots {\n"+s.robots+"}\n"+smallSite), oneCore)
		if s.hasPass {
			s = s.withPass(p)
		}
		if status, body := get("http://"+p.addr+s.path, append([]string{"User-Agent", s.agent}, s.headers...)...); status != s.status {
			log.Panicf("%s: status %d: %s", s.title, status, body)
		}
		ours := together(bare, p, s)
		row("%s | %.1f µs | %.2fx | %.1fx", s.title, ours.nanos/1000, ours.toBare, ratios.toBare/ours.toBare)
		p.stop()
	}
}

type cost struct{ nanos, toBare float64 }

// together sends two servers the same requests in turn, and takes the median of
// the rounds' ratios. That cancels most of a shared machine's drift.
func together(bare, other process, s scenario) cost {
	measureBare, measure := bare.cpuPerRequest(s), other.cpuPerRequest(s)
	var nanos float64
	medians := interleave(func() float64 { nanos = measure(); return nanos }, func() float64 { return nanos / measureBare() })
	return cost{medians[0], medians[1]}
}
