package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var childEnv = os.Environ()

// process is a running Caddy.
type process struct {
	cmd         *exec.Cmd
	addr, admin string
}

func freeAddr() string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	return l.Addr().String()
}

func onPort(site string) string { return ":{$PORT} {\n" + site + "\n}" }

func launch(binary, options, sites string, env ...string) process {
	p := process{addr: freeAddr(), admin: freeAddr()}
	config := write("Caddyfile", "{\nadmin "+p.admin+"\nauto_https off\npersist_config off\ndefault_bind 127.0.0.1\n"+options+"}\n"+sites)
	p.cmd = exec.Command(binary, "run", "--config", config)
	p.cmd.Env = slices.Concat(childEnv, env, []string{"XDG_DATA_HOME=" + must(os.MkdirTemp(scratch, "data")), "PORT=" + strings.TrimPrefix(p.addr, "127.0.0.1:")})
	check(p.cmd.Start())
	awaitPort(p.addr)
	return p
}

func awaitPort(addr string) {
	for range 3000 {
		if conn, err := net.Dial("tcp", addr); err == nil {
			check(conn.Close())
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	log.Panicf("nothing listens on %s", addr)
}

func (p process) stop() {
	check(p.cmd.Process.Kill())
	_ = p.cmd.Wait() // it was killed
}

// get takes headers as names and values in turn.
func get(url string, header ...string) (status int, body string) {
	r := must(http.NewRequest(http.MethodGet, url, nil))
	for pair := range slices.Chunk(header, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	r.Host = r.Header.Get("Host")
	resp, err := http.DefaultClient.Do(r)
	check(err)
	defer resp.Body.Close()
	return resp.StatusCode, string(must(io.ReadAll(resp.Body)))
}

func number(text, pattern string) float64 {
	return must(strconv.ParseFloat(regexp.MustCompile(pattern).FindStringSubmatch(text)[1], 64))
}

func (p process) proc(name string) string {
	return string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, name))))
}

// cpu returns the time that the process's threads have run, in nanoseconds.
func (p process) cpu() (total float64) {
	for _, thread := range must(os.ReadDir(fmt.Sprintf("/proc/%d/task", p.cmd.Process.Pid))) {
		total += number(p.proc("task/"+thread.Name()+"/schedstat"), `^(\d+)`)
	}
	return total
}

// megabytes returns the live heap after a collection, the peak resident size, and
// the part of that which is the binary's own pages. Those vary with the page cache.
func (p process) megabytes() (heap, peak, binary float64) {
	_, profile := get("http://" + p.admin + "/debug/pprof/heap?debug=1&gc=1")
	resident := func(field string) float64 { return number(p.proc("status"), field+`:\s+(\d+)`) * 1024 / 1e6 }
	return number(profile, `# HeapAlloc = (\d+)`) / 1e6, resident("VmHWM"), resident("RssFile")
}

// wrk runs a Lua script's requests for some seconds, and returns how many it made.
func (p process) wrk(script string, seconds int) float64 {
	out := must(exec.Command("wrk", "-t1", "-c32", fmt.Sprint("-d", seconds), "-s", write(p.addr+".lua", script), "http://"+p.addr).Output())
	return number(string(out), `(\d+) requests in`)
}

// cpuPerRequest returns a contender that measures in nanoseconds.
func (p process) cpuPerRequest(s scenario) func() float64 {
	script := fmt.Sprintf("wrk.path = %q\n", s.path)
	for pair := range slices.Chunk(append([]string{"User-Agent", s.agent}, s.headers...), 2) {
		script += fmt.Sprintf("wrk.headers[%q] = %q\n", pair[0], pair[1])
	}
	return func() float64 {
		before := p.cpu()
		requests := p.wrk(script, 1)
		return (p.cpu() - before) / requests
	}
}
