// Package corpus gives tests and benchmarks the public data sets in the folder
// that ROBOTS_CORPORA names. Without it, a test that asks for one cannot run.
package corpus

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/testenv"
)

// Path returns the location of a file of the corpora.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	dir := os.Getenv("ROBOTS_CORPORA")
	if dir == "" {
		testenv.Missing(tb, "ROBOTS_CORPORA is not set")
	}
	return filepath.Join(dir, name)
}

// Bytes returns the content of a file.
func Bytes(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(Path(tb, name))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// Lines returns the lines of a file that are not empty.
func Lines(tb testing.TB, name string) []string {
	tb.Helper()
	return strings.FieldsFunc(string(Bytes(tb, name)), func(r rune) bool { return r == '\n' })
}

// Records decodes a file that holds one JSON value a line.
func Records[T any](tb testing.TB, name string) []T {
	tb.Helper()
	lines := Lines(tb, name)
	records := make([]T, len(lines))
	for i, line := range lines {
		if err := json.Unmarshal([]byte(line), &records[i]); err != nil {
			tb.Fatalf("%s:%d: %v", name, i+1, err)
		}
	}
	return records
}

// Site is a real robots.txt with the answers of Google's parser.
type Site struct {
	Site, Robots string
	Probes       []struct {
		Agent, Path string
		Allowed     bool
	}
}

// Sites returns the real robots.txt files.
func Sites(tb testing.TB) []Site {
	tb.Helper()
	return Records[Site](tb, "real-robots.jsonl")
}

// SiteNamed returns one real robots.txt.
func SiteNamed(tb testing.TB, name string) Site {
	tb.Helper()
	for _, site := range Sites(tb) {
		if site.Site == name {
			return site
		}
	}
	tb.Fatalf("no site %s in the corpus", name)
	return Site{}
}

// Case is a case of Google's conformance suite.
type Case struct {
	Topic, Agent, URL string
	Robots            []byte `json:"robots_base64"`
	Allowed           bool
	Ours              *bool
}

// Cases returns the conformance cases. Allowed is this project's answer where
// it departs from Google's.
func Cases(tb testing.TB) []Case {
	tb.Helper()
	cases := Records[Case](tb, "rep-conformance.jsonl")
	for i, c := range cases {
		if c.Ours != nil {
			cases[i].Allowed = *c.Ours
		}
	}
	return cases
}
