package main

import "strings"

// running times the handler inside a Caddy under load. That is more than in a
// loop, since the rest of each request pushes the handler out of the processor's caches.
func running() {
	timed := func(between, app string) process {
		return launch(timedCaddy(), ourOptions, onPort("route {\nstopwatch start\n"+between+"stopwatch stop\n"+app+"\n}"), "GOMAXPROCS=1")
	}
	all := scenarios()
	bare, idle := launch(stockCaddy(), "", onPort("respond ok"), "GOMAXPROCS=1"), timed("stopwatch idle\n", "respond ok")
	header := timed("header X-Robots-Tag noindex\n", "respond ok")
	defer bare.stop()
	defer idle.stop()
	defer header.stop()
	contenders := []func() float64{bare.cpuPerRequest(all[0]), idle.lap(all[0]), header.lap(all[0])}
	titles := []string{"for comparison, Caddy's `header` setting one field"}
	for _, s := range all {
		// The stopwatch stops only for a request that goes on.
		if s.status == 200 && s.path != "/robots.txt" && !strings.HasPrefix(s.title, "the same, with") {
			p := timed(s.directive(), s.app())
			defer p.stop()
			get("http://"+p.addr+"/maze/", "User-Agent", chrome, "X-Forwarded-For", "198.51.100.7")
			contenders, titles = append(contenders, p.lap(s)), append(titles, s.title)
		}
	}
	ns := interleave(contenders...)
	table("Time in the handler of a running Caddy", "request", "more than a handler that does nothing", "of a bare request")
	row("bare Caddy, a whole request | %.0f ns | 100%%", ns[0])
	for i, title := range titles {
		row("%s | %.0f ns | %.1f%%", title, ns[2+i]-ns[1], 100*(ns[2+i]-ns[1])/ns[0])
	}
}

// lap returns a contender that gives the stopwatch's mean, in nanoseconds.
func (p process) lap(s scenario) func() float64 {
	read := func() (laps, nanos float64) {
		_, vars := get("http://" + p.admin + "/debug/vars")
		return number(vars, `"laps": (\d+)`), number(vars, `"nanos": (\d+)`)
	}
	load := p.cpuPerRequest(s)
	return func() float64 {
		lapsBefore, nanosBefore := read()
		load()
		laps, nanos := read()
		return (nanos - nanosBefore) / (laps - lapsBefore)
	}
}
