package main

import (
	"fmt"
	"log"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// cluster runs three nodes on one Redis.
func cluster() {
	addr := freeAddr()
	redis := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", strings.TrimPrefix(addr, "127.0.0.1:"), "--save", "")
	check(redis.Start())
	awaitPort(addr)
	var nodes []string
	for range 3 {
		p := launch(ourCaddy(), behindProxy+"robots {\nstore redis redis://"+addr+"\n}\n", onPort("robots {\nfrom none\nrate GPTBot 100/1s\n"+trap+"}\nrespond ok"))
		defer p.stop()
		nodes = append(nodes, "http://"+p.addr)
	}
	time.Sleep(time.Second)

	// load has a crawler call each node without pause, and does something to Redis meanwhile.
	load := func(d time.Duration, meanwhile syscall.Signal) (passed int, slowest time.Duration) {
		var mu sync.Mutex
		var all sync.WaitGroup
		end := time.Now().Add(d)
		for _, node := range nodes {
			all.Go(func() {
				for start := time.Now(); start.Before(end); start = time.Now() {
					status, _ := get(node, "User-Agent", gpt)
					mu.Lock()
					if slowest = max(slowest, time.Since(start)); status == http.StatusOK {
						passed++
					} else if status != http.StatusTooManyRequests {
						log.Panicf("status %d", status)
					}
					mu.Unlock()
				}
			})
		}
		time.Sleep(d / 4)
		check(redis.Process.Signal(meanwhile))
		all.Wait()
		return passed, slowest
	}
	table("Three nodes on one Redis", "case", "result")
	passed, _ := load(10*time.Second, syscall.SIGCONT)
	row("requests passed in 10 s, of a budget of 1,100 | %d", passed)

	var spread time.Duration
	for i := range 20 {
		client, start := []string{"User-Agent", chrome, "X-Forwarded-For", fmt.Sprint("198.51.100.", i)}, time.Now()
		get(nodes[0]+"/maze/", client...)
		for _, node := range nodes[1:] {
			for status := 0; status != http.StatusForbidden; {
				status, _ = get(node, client...)
			}
		}
		spread = max(spread, time.Since(start))
	}
	row("slowest of 20 bans to reach all nodes | %.1f ms", spread.Seconds()*1000)

	_, slowest := load(6*time.Second, syscall.SIGSTOP)
	row("slowest request as Redis freezes | %.1f ms", slowest.Seconds()*1000)
	load(2*time.Second, syscall.SIGCONT)
	_, slowest = load(4*time.Second, syscall.SIGKILL)
	row("slowest request as Redis is killed | %.1f ms", slowest.Seconds()*1000)
	_ = redis.Wait() // it was killed
}
