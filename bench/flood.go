package main

import (
	"context"
	"fmt"
	"html"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	floodTime    = 20 * time.Second
	floodClients = 1000
	// floodMark is a header's value, by which PHP's log tells the flood's requests.
	floodMark = "flood"
	// The challenge's default budget is so many pages at once, and as many a minute.
	budget = 120
)

// outcome is what the wiki's visitors met with, over all rounds.
type outcome struct {
	pageTimes                  []time.Duration
	readerFailed, presses      int
	crawled, crawlerFailed     int
	floodSent, floodReachedPHP int
}

// flood compares the protections of a wiki, under ten times the requests that it can serve.
func flood() {
	rate := 10 * capacity()
	contenders := []struct {
		title, binary, protection string
		rate                      int
		outcome
	}{
		{title: "none, and no flood", binary: stockCaddy()},
		{title: "none", binary: stockCaddy(), rate: rate},
		{title: "the regexp recipe", binary: stockCaddy(), protection: byRecipe(), rate: rate},
		{title: "this module", binary: ourCaddy(), protection: "robots {\npreset mediawiki\nchallenge\ndeny ai-training\n}", rate: rate},
	}
	for range rounds {
		for i := range contenders {
			c := &contenders[i]
			c.measure(startWiki(c.binary, c.protection), c.rate)
		}
	}
	table(fmt.Sprintf("A wiki under %d requests a second", rate), "protection", "flood sent", "run by PHP",
		"reader's median", "95th percentile", "slowest", "reader's pages failed", "button presses", "Googlebot's failed")
	for _, c := range contenders {
		slices.Sort(c.pageTimes)
		at := func(percent int) int64 { return c.pageTimes[(len(c.pageTimes)*percent+99)/100-1].Milliseconds() }
		row("%s | %d | %d | %d ms | %d ms | %d ms | %d of %d | %d | %d of %d", c.title, c.floodSent, c.floodReachedPHP,
			at(50), at(95), at(100), c.readerFailed, len(c.pageTimes), c.presses, c.crawlerFailed, c.crawled)
	}
	fmt.Printf("\nThe budget for all rounds is %d pages.\n", rounds*int(budget+budget*floodTime.Minutes()))
}

// costly returns the URL of a history, a diff or a search.
func costly(n int) string {
	return fmt.Sprintf([]string{"/index.php?title=%s&action=history&limit=%d", "/index.php?title=%s&diff=cur&n=%d", "/index.php?search=%s+%d&fulltext=1"}[n%3], articles[n%len(articles)], n)
}

// warmUp fills PHP's and the wiki's caches.
func (w wiki) warmUp() {
	v := plainClient(w.addr, 0, "curl/8")
	for n := range 24 {
		for _, target := range []string{costly(n), "/wiki/" + articles[n%len(articles)]} {
			if status, body := v.open(context.Background(), http.MethodGet, target); status != http.StatusOK {
				check(fmt.Errorf("%s: status %d: %.300s", target, status, body))
			}
		}
	}
}

// capacity returns how many costly pages the wiki serves in a second, rounded up.
func capacity() int {
	const seconds = 5
	w := startWiki(stockCaddy(), "")
	defer w.stop()
	w.warmUp()
	ctx, cancel := context.WithTimeout(context.Background(), seconds*time.Second)
	defer cancel()
	var served atomic.Int64
	var clients sync.WaitGroup
	for n := range 8 {
		clients.Go(func() {
			for v := plainClient(w.addr, n, chrome); ctx.Err() == nil; {
				v.open(ctx, http.MethodGet, costly(int(served.Add(1))))
			}
		})
	}
	clients.Wait()
	return int(served.Load())/seconds + 1
}

func (o *outcome) measure(w wiki, rate int) {
	w.warmUp()
	ctx, cancel := context.WithTimeout(context.Background(), floodTime)
	defer cancel()
	var all sync.WaitGroup
	all.Go(func() { o.read(ctx, w.addr) })
	all.Go(func() { o.crawl(ctx, w.addr) })
	o.floodSent += send(ctx, w.addr, rate)
	all.Wait()
	o.floodReachedPHP += w.stop()
}

// send floods at a fixed rate, whatever comes back, and returns how many pages it asked for.
func send(ctx context.Context, server string, rate int) (sent int) {
	clients := make([]*visitor, floodClients)
	for n := range clients {
		clients[n] = []*visitor{plainClient(server, n, gpt), plainClient(server, n, chrome), chromeClient(server, n, false), chromeClient(server, n, true)}[n%4]
		clients[n].headers = append(clients[n].headers, "X-Flood", floodMark)
		defer clients[n].CloseIdleConnections()
	}
	var open sync.WaitGroup
	defer open.Wait()
	random := rand.New(rand.NewPCG(1, 2))
	for start := time.Now(); ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		for ; sent < int(time.Since(start).Seconds()*float64(rate)); sent++ {
			v, target := clients[random.IntN(floodClients)], costly(random.IntN(1e6))
			open.Go(func() { v.open(ctx, http.MethodGet, target) })
		}
	}
	return sent
}

var formAction = regexp.MustCompile(`action="([^"]*robots-pass=button)"`)

// read opens articles and diffs in turn. Every twentieth page is that of a new reader, with no pass.
func (o *outcome) read(ctx context.Context, server string) {
	var v *visitor
	for n := 0; ctx.Err() == nil; n++ {
		if n%20 == 0 {
			v = chromeClient(server, floodClients+n, true)
		}
		article := articles[n/2%len(articles)]
		target, start := []string{"/wiki/" + article, "/index.php?diff=cur&title=" + article}[n%2], time.Now()
		status, body := v.open(context.Background(), http.MethodGet, target)
		if form := formAction.FindStringSubmatch(body); form != nil {
			o.presses++
			status, _ = v.open(context.Background(), http.MethodPost, html.UnescapeString(form[1]))
		}
		o.pageTimes = append(o.pageTimes, time.Since(start))
		if status != http.StatusOK {
			o.readerFailed++
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (o *outcome) crawl(ctx context.Context, server string) {
	for v := plainClient(server, 2*floodClients, google); ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
		o.crawled++
		if status, _ := v.open(context.Background(), http.MethodGet, "/wiki/"+articles[o.crawled%len(articles)]); status != http.StatusOK {
			o.crawlerFailed++
		}
	}
}
