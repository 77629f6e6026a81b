// Command upstream lists what the public lists of bots have and the catalogue
// lacks, or labels otherwise. It takes the folder that has their JSON files.
//
//	go run ./cmd/upstream <folder>
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/internal/text"
)

// listed is a bot of an upstream list.
type listed struct {
	list, userAgent string
	labels          []string
}

// purposesOf holds, for an upstream label, the purposes that agree with it. Any other label says nothing.
var purposesOf = map[string]string{
	"ai": "ai-training ai-search ai-user", "ai-crawler": "ai-training ai-search ai-user",
	"search-engine": "search ai-search", "seo": "seo crawler", "advertising": "ads", "scanner": "scanner monitor",
	"archive": "archive", "archiver": "archive", "academic": "crawler scanner archive search",
	"monitor": "monitor", "monitoring": "monitor", "preview": "preview", "social-preview": "preview",
	"feedfetcher": "feed", "feed-reader": "feed", "http-library": "tool", "browser-automation": "tool", "webhook": "tool",
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("name the folder that has ai-robots.json, crawler-user-agents.json and well-known-bots.json")
	}
	all, err := readLists(os.DirFS(os.Args[1]))
	if err != nil {
		log.Fatal(err)
	}
	for _, line := range differences(bots.Builtin(), all) {
		fmt.Println(text.Printable(line))
	}
}

func readLists(folder fs.FS) (all []listed, err error) {
	var ai map[string]struct{}
	var crawlers []struct{ Instances, Tags []string }
	var wellKnown []struct {
		Categories []string
		Instances  struct{ Accepted []string }
	}
	for name, into := range map[string]any{"ai-robots.json": &ai, "crawler-user-agents.json": &crawlers, "well-known-bots.json": &wellKnown} {
		data, err := fs.ReadFile(folder, name)
		if err == nil {
			err = json.Unmarshal([]byte(text.Decode(data)), into)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for name := range ai {
		all = append(all, listed{"ai.robots.txt", "Mozilla/5.0 (compatible; " + name + ")", []string{"ai"}})
	}
	for _, bot := range crawlers {
		for _, userAgent := range bot.Instances {
			all = append(all, listed{"crawler-user-agents", userAgent, bot.Tags})
		}
	}
	for _, bot := range wellKnown {
		for _, userAgent := range bot.Instances.Accepted {
			all = append(all, listed{"well-known-bots", userAgent, bot.Categories})
		}
	}
	return all, nil
}

func differences(catalogue *bots.Catalogue, all []listed) (lines []string) {
	for _, l := range all {
		var agreeing []string
		for _, label := range l.labels {
			agreeing = append(agreeing, strings.Fields(purposesOf[label])...)
		}
		says := l.list + " says " + cmp.Or(strings.Join(l.labels, ", "), "nothing")
		if c := catalogue.Classify(l.userAgent); c.Bot == nil {
			lines = append(lines, fmt.Sprintf("missing: %s is taken for %s; %s", l.userAgent, c.Purpose, says))
		} else if len(agreeing) > 0 && !slices.Contains(agreeing, c.Purpose.String()) {
			lines = append(lines, fmt.Sprintf("differs: %s is %s; %s", c.Name, c.Purpose, says))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
