package enforce

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/internal/spell"
	"github.com/caddyrobots/caddy-robots/robots"
)

const year = Duration(365 * 24 * time.Hour)

// checkWritten checks the values that are used as they are written.
func (c *Config) checkWritten() error {
	var verify error
	if c.Verify != "" && c.Verify != VerifyLabel && c.Verify != VerifyBlock {
		verify = spell.Unknown("kind of verify", c.Verify, []string{VerifyBlock, VerifyLabel})
	}
	return cmp.Or(
		c.validate(), verify, c.Action.validate(),
		checkGroupNames(c.Deny), each(c.Groups, Group.check), each(c.Sitemaps, checkLocation), each(c.Licenses, checkLocation),
		checkSignals(c.ContentSignals), each(c.Tags, checkTagRule), each(c.Traps, Trap.validate),
	)
}

func each[T any](values []T, check func(T) error) error {
	for _, v := range values {
		if err := check(v); err != nil {
			return err
		}
	}
	return nil
}

func (r Rules) validate() error {
	if r.CrawlDelay < 0 || time.Duration(r.CrawlDelay) > robots.MaxCrawlDelay || r.CrawlDelay > 0 && r.CrawlDelay < Duration(time.Millisecond) {
		return errors.New("a crawl delay must be from 1ms to 24h")
	}
	return each(slices.Concat(r.Allow, r.Disallow), checkPattern)
}

func (g Group) check() error {
	if len(g.Who) == 0 {
		return errors.New("a group needs a name or a purpose")
	}
	return cmp.Or(checkGroupNames(g.Who), g.validate())
}

func checkPattern(pattern string) error {
	if strings.Contains(pattern, "{http.") {
		return fmt.Errorf("pattern %q holds a placeholder, which robots.txt cannot: write * for any text, or %%7B for a brace", pattern)
	}
	return robots.CheckPattern(pattern)
}

var errPeople = errors.New(`"human" cannot stand here: people are never bound`)

// parseBots reads a who that must not select people.
func parseBots(word string) (bots.Who, error) {
	who, err := bots.ParseWho(word)
	if who.Purposes.Has(bots.Human) {
		err = errPeople
	}
	return who, err
}

func checkGroupNames(words []string) error {
	return cmp.Or(checkQuoting(words), each(words, checkGroupName))
}

// checkQuoting finds a name with spaces that has fallen apart. Its words would
// name other clients, or a whole purpose: Screaming Frog SEO Spider.
func checkQuoting(words []string) error {
	const mostWords = 6
	for start := range words {
		for end := start + 2; end <= min(len(words), start+mostWords); end++ {
			if name := strings.Join(words[start:end], " "); bots.Builtin().Lookup(name) != nil {
				return fmt.Errorf("%s is one name: put it in quotes", name)
			}
		}
	}
	return nil
}

func checkGroupName(word string) error {
	who, err := parseBots(word)
	if who.Purposes.Has(bots.Crawler) {
		return errors.New(`"crawler" includes bots whose names are unknown, and robots.txt can address those only as *`)
	}
	return err
}

func checkLocation(location string) error {
	u, err := url.Parse(location)
	isURL := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
	isPath := err == nil && u.Host == "" && strings.HasPrefix(location, "/")
	if !isURL && !isPath || strings.ContainsAny(location, " #{") {
		return fmt.Errorf("%q must be a URL, or a path that starts with /, with no space, # or placeholder", location)
	}
	return nil
}

var signalValues = map[string][]string{
	"search": {"yes", "no"}, "ai-input": {"yes", "no"}, "ai-train": {"yes", "no"},
	"use": {"immediate", "reference", "full"},
}

// cutSignal parts "/paid/ ai-train=no" into what it speaks of, "/paid/ ai-train", and its value.
func cutSignal(signal string) (subject, value string) {
	at := strings.LastIndexByte(signal, '=')
	if at < 0 {
		return signal, ""
	}
	return signal[:at], signal[at+1:]
}

func checkSignals(pairs []string) error {
	said := map[string]string{}
	return each(pairs, func(pair string) error {
		subject, value := cutSignal(pair)
		pattern, key, hasPattern := strings.Cut(subject, " ")
		if !hasPattern {
			pattern, key = "/", subject
		}
		if pattern == "" || pattern[0] != '/' {
			return fmt.Errorf("the pattern of a content signal must start with /, and %q does not", pattern)
		}
		switch values := signalValues[key]; {
		case values == nil:
			return spell.Unknown("content signal", key, []string{"search", "ai-input", "ai-train", "use"})
		case !slices.Contains(values, value):
			return spell.Unknown("value of "+key, value, values)
		case cmp.Or(said[subject], value) != value:
			return fmt.Errorf("the content signal %s is both %s and %s", subject, said[subject], value)
		}
		said[subject] = value
		return checkPattern(pattern)
	})
}

func checkTagRule(r robots.TagRule) error {
	if len(r.Directives) == 0 {
		return fmt.Errorf("pattern %q needs a directive, such as noindex", r.Pattern)
	}
	var name error
	if bots.IsPurpose(r.For) {
		name = fmt.Errorf("X-Robots-Tag addresses one crawler by name, and %q is a purpose", r.For)
	} else if r.For != "" {
		name = bots.CheckName(r.For)
	}
	return cmp.Or(checkPattern(r.Pattern), each(r.Directives, robots.CheckDirective), name)
}

func (t Trap) validate() error {
	if err := checkPattern(t.Pattern); err != nil {
		return err
	}
	if t.Ban < 0 || t.Ban > year {
		return errors.New("a ban lasts up to a year")
	}
	// A trap must name something. Wildcards and slashes alone cover the site, or its home page.
	if !strings.ContainsFunc(t.Pattern, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return fmt.Errorf("the trap %q would cover the whole site and ban its visitors: give it a path of its own, such as /maze/", t.Pattern)
	}
	covers := robots.NewPatterns(t.Pattern)
	for _, common := range []string{"/index.html", "/index.php", "/favicon.ico", "/manifest.json", "/apple-touch-icon.png", "/sitemap.xml"} {
		if covers.Find(robots.ParseTarget(common)) >= 0 {
			return fmt.Errorf("the trap %q covers %s, which visitors fetch: give it a path of its own, such as /maze/", t.Pattern, common)
		}
	}
	return nil
}
