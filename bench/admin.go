package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// adminAPI times the calls that the console makes, on a small server and a large one.
func adminAPI() {
	table("The admin API", "call", "10 sites, 3 rules", "1,000 sites, 31,843 rules")
	small, large := busyServer(10, smallFile), busyServer(1000, siteNamed("docs.oracle.com").Robots)
	defer small.stop()
	defer large.stop()
	test := func(file string) []byte {
		return must(json.Marshal(map[string]string{"agent": "Googlebot", "url": "s0.example/a", "draft": file + "\nDisallow: /a"}))
	}
	for _, c := range []struct {
		method, call         string
		smallBody, largeBody []byte
	}{
		{"GET", "traffic?period=month", nil, nil}, {"GET", "traffic?site=s1.example", nil, nil}, {"GET", "file?site=s0.example", nil, nil},
		{"POST", "test", test(smallFile), test(siteNamed("docs.oracle.com").Robots)},
	} {
		ms := interleave(small.call(c.method, c.call, c.smallBody), large.call(c.method, c.call, c.largeBody))
		row("`%s %s` | %.0f ms | %.0f ms", c.method, c.call, ms[0], ms[1])
	}
}

// busyServer has so many sites, of which the first has this file. It has counted two seconds of bots, on paths that all differ.
func busyServer(sites int, file string) process {
	config := "http://s0.example:{$PORT} {\nrobots {\n" + fromFile(fmt.Sprint(sites, ".txt"), file) + "}\nrespond ok\n}\n"
	for i := 1; i < sites; i++ {
		config += fmt.Sprintf("http://s%d.example:{$PORT} {\nrobots {\nfrom none\n%s}\nrespond ok\n}\n", i, smallPolicy)
	}
	p := launch(ourCaddy(), "", config)
	p.wrk(fmt.Sprintf(`local n, names = 0, {"%s"}
		request = function() n = n + 1
			return wrk.format("GET", "/p/" .. n .. "?q" .. n %% 50 .. "=1", {Host = "s" .. n %% %d .. ".example", ["User-Agent"] = names[n %% #names + 1]})
		end`, strings.Join([]string{gpt, google, bing, "AhrefsBot/7.0", "ClaudeBot/1.0", "curl/8", "Applebot/0.1"}, `", "`), sites), 2)
	return p
}

// call returns a contender that measures in milliseconds.
func (p process) call(method, call string, body []byte) func() float64 {
	return func() float64 {
		start := time.Now()
		resp, err := http.DefaultClient.Do(must(http.NewRequest(method, "http://"+p.admin+"/robots/api/"+call, bytes.NewReader(body))))
		check(err)
		defer resp.Body.Close()
		if answer := must(io.ReadAll(resp.Body)); resp.StatusCode != http.StatusOK {
			check(fmt.Errorf("%s: %s", call, answer))
		}
		return time.Since(start).Seconds() * 1000
	}
}
