package main

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"
)

// seconds returns a contender that runs a command, and notes its peak resident size.
func seconds(megabytes *float64, stdin string, args ...string) func() float64 {
	return func() float64 {
		cmd := exec.Command(args[0], args[1:]...)
		if cmd.Env = childEnv; stdin != "" {
			in := must(os.Open(stdin))
			defer in.Close()
			cmd.Stdin = in
		}
		start := time.Now()
		check(cmd.Start())
		// The figure that wait reports includes this process's own size.
		var watcher sync.WaitGroup
		watcher.Go(func() {
			for ; ; time.Sleep(20 * time.Millisecond) {
				status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
				if !bytes.Contains(status, []byte("VmHWM")) {
					return
				}
				*megabytes = number(string(status), `VmHWM:\s+(\d+)`) * 1024 / 1e6
			}
		})
		defer watcher.Wait()
		// Status 1 is a finding, not a failure.
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
			check(err)
		}
		return time.Since(start).Seconds()
	}
}

func accessLog(name string, lines int, format func(addr string, at time.Time, path, ua string) string) string {
	agents := slices.Concat(corpusLines("user-agents/browsers-common.txt"), corpusLines("user-agents/automated.txt")[:900])
	random, path := rand.New(rand.NewPCG(1, 2)), filepath.Join(scratch, name)
	f := must(os.Create(path))
	out := bufio.NewWriter(f)
	for i := range lines {
		must(out.WriteString(format(
			fmt.Sprintf("198.18.%d.%d", random.IntN(16), random.IntN(256)), time.Unix(1_800_000_000+int64(i/20), 0).UTC(),
			fmt.Sprint([]string{"/blog/", "/search?q=", "/wp-admin/", "/products/"}[random.IntN(4)], random.IntN(5000)), agents[random.IntN(len(agents))])))
	}
	check(out.Flush())
	check(f.Close())
	return path
}

func combinedLine(addr string, at time.Time, path, ua string) string {
	return fmt.Sprintf("%s - - [%s] \"GET %s HTTP/1.1\" 200 5120 \"-\" %q\n", addr, at.Format("02/Jan/2006:15:04:05 -0700"), path, ua)
}

func caddyLine(addr string, at time.Time, path, ua string) string {
	return fmt.Sprintf(`{"level":"info","ts":%d.25,"logger":"http.log.access.log0","msg":"handled request","request":{"remote_ip":%q,"remote_port":"50000",`+
		`"client_ip":%[2]q,"proto":"HTTP/2.0","method":"GET","host":"example.com","uri":%q,"headers":{"User-Agent":[%s],"Accept":["*/*"],"Accept-Encoding":["gzip"]}},`+
		`"bytes_read":0,"user_id":"","duration":0.002,"size":5120,"status":200,"resp_headers":{"Server":["Caddy"],"Content-Type":["text/html"]}}`+"\n",
		at.Unix(), addr, path, strconv.Quote(ua))
}

func commands() {
	var peak float64
	command := func(stdin string, args ...string) func() float64 {
		return seconds(&peak, stdin, append([]string{ourCaddy(), "robots"}, args...)...)
	}
	small, large := write("robots.txt", smallFile), write("large.txt", siteNamed("docs.oracle.com").Robots)
	config := write("site.Caddyfile", ":80 {\nrobots {\ncrawl_delay 1s\n"+fromFile("small.txt", smallFile)+trap+"}\n}")
	table("Commands", "command", "small input", "large input")
	s := interleave(seconds(&peak, "", stockCaddy(), "version"), command("", "bots"),
		command("", "classify", chrome), command(filepath.Join(os.Getenv("ROBOTS_CORPORA"), "user-agents/browsers-devices.txt"), "classify"))
	row("stock `caddy version` | %.0f ms |", 1000*s[0])
	row("`bots` | %.0f ms |", 1000*s[1])
	row("`classify`, of 1 and of 8,531 | %.0f ms | %.0f ms", 1000*s[2], 1000*s[3])
	for _, name := range []string{"check", "lint", "render"} {
		s := interleave(command("", name, "--config", config, "--file", small), command("", name, "--config", config, "--file", large))
		row("`%s --config`, with 3 rules and with 31,843 | %.0f ms | %.0f ms", name, 1000*s[0], 1000*s[1])
	}

	table("Replay", "log", "time", "lines a second", "peak resident size", "goaccess")
	for _, c := range []struct {
		format string
		lines  int
		line   func(string, time.Time, string, string) string
		peer   bool
	}{{"COMBINED", 200_000, combinedLine, true}, {"COMBINED", 2_000_000, combinedLine, false}, {"CADDY", 200_000, caddyLine, true}, {"CADDY", 2_000_000, caddyLine, false}} {
		log, against := accessLog("access.log", c.lines, c.line), ""
		contenders := []func() float64{command("", "replay", "--config", config, log)}
		if c.peer {
			contenders = append(contenders, seconds(new(float64), "", "goaccess", log, "--log-format="+c.format, "--no-progress", "-o", filepath.Join(scratch, "out.json")))
		}
		s := interleave(contenders...)
		if c.peer {
			against = fmt.Sprintf("%.1fx", s[1]/s[0])
		}
		row("%s, %d lines | %.2f s | %.0f | %.0f MB | %s", map[string]string{"COMBINED": "combined", "CADDY": "Caddy's JSON"}[c.format], c.lines, s[0], float64(c.lines)/s[0], peak, against)
	}
}
