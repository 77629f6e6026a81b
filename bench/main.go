// Command bench measures the module beside bare Caddy and its peers, and prints
// the tables of docs/performance.md. It runs on Linux, talks only to loopback,
// and needs ROBOTS_CORPORA, wrk, goaccess, redis-server, openssl, mediawiki and php-fpm.
//
//	go run . [flood] [library] [http] [memory] [commands] [admin] [cluster]
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// rounds is how often each contender of the present part runs. They take turns, and the median counts.
var rounds int

var scratch string

func main() {
	if os.Getenv("ROBOTS_CORPORA") == "" {
		log.Fatal("set ROBOTS_CORPORA to the folder of the corpora")
	}
	scratch = must(os.MkdirTemp("", "caddy-robots-bench"))
	defer os.RemoveAll(scratch)
	// A request for a real feed would go to a closed port on loopback.
	for name, value := range map[string]string{"XDG_DATA_HOME": scratch, "XDG_CONFIG_HOME": scratch, "HTTPS_PROXY": "http://127.0.0.1:9"} {
		childEnv = append(childEnv, name+"="+value)
	}
	for _, part := range []struct {
		name   string
		run    func()
		rounds int
	}{
		{"flood", flood, 3}, {"library", library, 15}, {"http", overHTTP, 11},
		{"memory", memory, 1}, {"commands", commands, 5}, {"admin", adminAPI, 5}, {"cluster", cluster, 1},
	} {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], part.name) {
			rounds = part.rounds
			part.run()
		}
	}
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// interleave returns each contender's median.
func interleave(contenders ...func() float64) []float64 {
	samples := make([][]float64, len(contenders))
	for range rounds {
		for i, measure := range contenders {
			samples[i] = append(samples[i], measure())
		}
	}
	medians := make([]float64, len(contenders))
	for i, s := range samples {
		slices.Sort(s)
		medians[i] = s[len(s)/2]
	}
	return medians
}

func table(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n| %s |\n|%s\n", title, strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func row(format string, args ...any) { fmt.Printf("| "+format+" |\n", args...) }

func write(name, text string) string {
	path := filepath.Join(scratch, name)
	check(os.WriteFile(path, []byte(text), 0o644))
	return path
}

func corpus(name string) string {
	return string(must(os.ReadFile(filepath.Join(os.Getenv("ROBOTS_CORPORA"), name))))
}

func corpusLines(name string) []string { return strings.Split(strings.TrimSpace(corpus(name)), "\n") }

type realSite struct {
	Site, Robots string
	Probes       []struct{ Agent, Path string }
}

var realSites = sync.OnceValue(func() (sites []realSite) {
	check(json.Unmarshal([]byte("["+strings.Join(corpusLines("real-robots.jsonl"), ",")+"]"), &sites))
	return sites
})

func siteNamed(name string) realSite {
	return realSites()[slices.IndexFunc(realSites(), func(s realSite) bool { return s.Site == name })]
}

func build(dir, pkg string) func() string {
	return sync.OnceValue(func() string {
		binary := filepath.Join(scratch, "bin", filepath.Base(pkg))
		cmd := exec.Command("go", "build", "-C", dir, "-o", binary, pkg)
		cmd.Stderr = os.Stderr
		check(cmd.Run())
		return binary
	})
}

var stockCaddy, ourCaddy = build(".", "./stock"), build("..", "./cmd/caddy")
