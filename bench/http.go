package main

import (
	"fmt"
	"slices"
	"strings"
)

// overHTTP measures the CPU time of whole requests under wrk.
func overHTTP() {
	// More headers would cost bare Caddy more too.
	all := slices.DeleteFunc(scenarios(), func(s scenario) bool {
		return strings.HasPrefix(s.title, "the same, with") || !slices.Equal(s.headers, fewHeaders)
	})
	for _, cores := range []int{1, 2} {
		env := fmt.Sprint("GOMAXPROCS=", cores)
		servers := []process{
			launch(stockCaddy(), "", onPort("respond ok"), env),
			launch(stockCaddy(), "", onPort("@ai header_regexp User-Agent `"+recipe()+"`\nrespond @ai 403\nrespond ok"), env),
		}
		contenders := []func() float64{servers[0].cpuPerRequest(all[0]), servers[1].cpuPerRequest(all[0])}
		for _, s := range all {
			p := launch(ourCaddy(), ourOptions, onPort(s.directive()+s.app()), env)
			servers, contenders = append(servers, p), append(contenders, p.cpuPerRequest(s))
		}
		ns := interleave(contenders...)
		table("Whole requests under wrk, "+env, "request", "CPU time", "against bare Caddy", "requests per CPU-second, against the recipe")
		for i, p := range servers {
			title := []string{"bare Caddy, a browser", "the regexp recipe, a browser", ""}[min(i, 2)]
			if i >= 2 {
				title = all[i-2].title
			}
			row("%s | %.1f µs | %.2fx | %.2fx", title, ns[i]/1000, ns[i]/ns[0], ns[1]/ns[i])
			p.stop()
		}
	}
}
