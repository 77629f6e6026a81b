package main

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
)

func TestDifferences(t *testing.T) {
	all, err := readLists(fstest.MapFS{
		"ai-robots.json":           {Data: []byte(`{"GPTBot": {}, "ZebraBot": {}}`)},
		"crawler-user-agents.json": {Data: []byte(`[{"instances": ["bingbot/2", "bingbot/3"], "tags": ["seo"]}]`)},
		"well-known-bots.json":     {Data: []byte(`[{"categories": ["unknown"], "instances": {"accepted": ["Googlebot/2.1"]}}]`)},
	})
	want := []string{
		"differs: bingbot is search; crawler-user-agents says seo",
		"missing: Mozilla/5.0 (compatible; ZebraBot) is taken for crawler; ai.robots.txt says ai",
	}
	if got := differences(bots.Builtin(), all); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
