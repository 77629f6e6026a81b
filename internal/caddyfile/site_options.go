package caddyfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/internal/spell"
	"github.com/caddyrobots/caddy-robots/robots"
)

var ruleOptions = map[string]option[enforce.Rules]{
	"allow":    listOption("<pattern>...", func(r *enforce.Rules) *[]string { return &r.Allow }),
	"disallow": listOption("<pattern>...", func(r *enforce.Rules) *[]string { return &r.Disallow }),
	"crawl_delay": {"<duration>", 1, 1, func(r *enforce.Rules, args []string) (err error) {
		// A bare number is seconds, as it is in robots.txt.
		delay := args[0]
		if _, err := strconv.ParseFloat(delay, 64); err == nil {
			delay += "s"
		}
		r.CrawlDelay, err = parseDuration(delay)
		return err
	}},
}

var challengeOptions = map[string]option[enforce.Challenge]{
	"budget": {"<count>/<duration>", 1, 1, func(c *enforce.Challenge, args []string) (err error) {
		c.Budget = new(enforce.Budget)
		if args[0] != "0" {
			c.Budget.Count, c.Budget.Per, err = parseCountPer(args[0])
		}
		return err
	}},
	"page": {"<file>", 1, 1, func(c *enforce.Challenge, args []string) error {
		c.Page = args[0]
		return nil
	}},
}

var siteOptions = func() map[string]option[app.Directive] {
	options := map[string]option[app.Directive]{
		"from":           {"site | file <path> | none", 1, 2, parseFrom},
		"deny":           listOption("<who>...", func(site *app.Directive) *[]string { return &site.Deny }),
		"group":          {"<who>... { allow, disallow, crawl_delay }", 1, many, parseGroup},
		"sitemap":        listOption("<url or path>...", func(site *app.Directive) *[]string { return &site.Sitemaps }),
		"license":        listOption("<url or path>...", func(site *app.Directive) *[]string { return &site.Licenses }),
		"content_signal": {"[<pattern>] <key=value>...", 1, many, parseSignals},
		"noindex":        tagOption("noindex"),
		"nofollow":       tagOption("nofollow"),
		"noindex_lines":  {"", 0, 0, func(site *app.Directive, _ []string) error { site.NoindexLines = true; return nil }},
		"robots_tag":     {"<pattern> <directive>... [for <name>]", 2, many, parseTag},
		"action":         {"block [<status> [<body>]] | tag | abort | redirect <url>, and then [for <who>...]", 1, many, parseAction},
		"preset":         {"<app> [<prefix>]", 1, 2, parsePreset},
		"bind":           listOption("<purpose>...", func(site *app.Directive) *[]string { return &site.Bind }),
		"exempt":         listOption("<ip, cidr, name or /pattern>...", func(site *app.Directive) *[]string { return &site.Exempt }),
		"verify":         {"[block]", 0, 1, parseVerify},
		"rate":           {"<who> <count>/<duration>", 2, 2, parseRate},
		"challenge":      {"[<pattern>...] { budget, page }", 0, many, parseChallenge},
		"trap":           {"<pattern> [<duration>]", 1, 2, parseTrap},
	}
	for name, opt := range ruleOptions {
		options[name] = option[app.Directive]{opt.usage, opt.min, opt.max, func(site *app.Directive, args []string) error {
			return opt.apply(&site.Rules, args)
		}}
	}
	return options
}()

func listOption[T any](usage string, list func(*T) *[]string) option[T] {
	return option[T]{usage, 1, many, func(target *T, args []string) error {
		*list(target) = append(*list(target), args...)
		return nil
	}}
}

func tagOption(directive string) option[app.Directive] {
	return option[app.Directive]{"<pattern>...", 1, many, func(site *app.Directive, patterns []string) error {
		for _, pattern := range patterns {
			site.Tags = append(site.Tags, robots.TagRule{Pattern: pattern, Directives: []string{directive}})
		}
		return nil
	}}
}

func parseFrom(site *app.Directive, args []string) error {
	site.From, site.File = args[0], optional(args, 1)
	return site.CheckFrom()
}

func parseGroup(site *app.Directive, who []string) error {
	site.Groups = append(site.Groups, enforce.Group{Who: who})
	return nil
}

// commaSeparated also takes a list as a header has it: "noindex, nofollow".
func commaSeparated(args []string) (words []string) {
	for _, arg := range args {
		if strings.HasPrefix(strings.ToLower(arg), "unavailable_after") {
			words = append(words, arg) // a date may hold a comma
			continue
		}
		for word := range strings.SplitSeq(arg, ",") {
			if word = strings.TrimSpace(word); word != "" {
				words = append(words, word)
			}
		}
	}
	return words
}

func parseSignals(site *app.Directive, args []string) error {
	pattern := ""
	if len(args) > 1 && strings.ContainsAny(args[0][:min(len(args[0]), 1)], "/*") {
		pattern, args = args[0]+" ", args[1:]
	}
	for _, pair := range commaSeparated(args) {
		site.ContentSignals = append(site.ContentSignals, pattern+pair)
	}
	return nil
}

func parseTag(site *app.Directive, args []string) error {
	rule := robots.TagRule{Pattern: args[0]}
	if args = args[1:]; len(args) >= 2 && args[len(args)-2] == "for" {
		rule.For, args = args[len(args)-1], args[:len(args)-2]
	}
	for _, word := range commaSeparated(args) {
		// "max-snippet: 20" is two words to the Caddyfile.
		if n := len(rule.Directives); n > 0 && strings.HasSuffix(rule.Directives[n-1], ":") {
			rule.Directives[n-1] += " " + word
		} else {
			rule.Directives = append(rule.Directives, word)
		}
	}
	site.Tags = append(site.Tags, rule)
	return nil
}

func parsePreset(site *app.Directive, args []string) error {
	site.Presets = append(site.Presets, enforce.Preset{App: args[0], Prefix: optional(args, 1)})
	return nil
}

func parseAction(site *app.Directive, args []string) error {
	var who []string
	// A last "for" is a block's body.
	if at := slices.Index(args, "for"); at > 0 && (at < len(args)-1 || at != 2) {
		args, who = args[:at], args[at+1:]
	}
	rule, err := parseActionRule(args[0], args[1:])
	if who == nil {
		site.Action = rule
	} else {
		site.Actions = append(site.Actions, enforce.ActionForBots{For: who, ActionRule: rule})
	}
	return err
}

func parseActionRule(kind string, args []string) (rule enforce.ActionRule, err error) {
	switch {
	case kind == "block" && len(args) <= 2:
		// The status is written out, so that a plain "action block" wins over an earlier block's action.
		rule.Body = optional(args, 1)
		rule.Status, err = strconv.Atoi(cmp.Or(optional(args, 0), "403"))
		if err != nil || rule.Status == 0 {
			err = fmt.Errorf("%q is not an HTTP status: write a number, or \"for\" before names", args[0])
		}
	case kind == "block":
		err = errors.New(`action block takes a status and one body: put the body in quotes, and "for" before names`)
	case kind == "redirect" && len(args) == 1 && args[0] != "":
		rule.Redirect = args[0]
	case kind == "redirect":
		err = errors.New(`action redirect takes one URL or path, and "for" before names`)
	case kind != "tag" && kind != "abort":
		err = spell.Unknown("action", kind, []string{"block", "tag", "abort", "redirect"})
	case len(args) > 0:
		err = fmt.Errorf(`action %s takes no status or body: write "for" before names`, kind)
	default:
		rule.Tag, rule.Abort = kind == "tag", kind == "abort"
	}
	return rule, err
}

func parseVerify(site *app.Directive, args []string) error {
	site.Verify = cmp.Or(optional(args, 0), enforce.VerifyLabel)
	return nil
}

func parseRate(site *app.Directive, args []string) error {
	count, per, err := parseCountPer(args[1])
	site.Rates = append(site.Rates, enforce.Rate{Who: args[0], Count: count, Per: per})
	return err
}

func parseCountPer(text string) (int, enforce.Duration, error) {
	count, period, _ := strings.Cut(text, "/")
	if slices.Contains([]string{"s", "m", "h", "d"}, period) {
		period = "1" + period
	}
	n, badCount := strconv.Atoi(count)
	per, badPeriod := parseDuration(period)
	if badCount != nil || badPeriod != nil {
		return 0, 0, fmt.Errorf("%q is not a rate, such as 60/1m", text)
	}
	return n, per, nil
}

func parseChallenge(site *app.Directive, patterns []string) error {
	site.Add(enforce.Config{Challenge: &enforce.Challenge{Patterns: patterns}})
	return nil
}

func parseTrap(site *app.Directive, args []string) (err error) {
	trap := enforce.Trap{Pattern: args[0]}
	if len(args) > 1 {
		trap.Ban, err = parseDuration(args[1])
	}
	site.Traps = append(site.Traps, trap)
	return err
}

func parseDuration(text string) (enforce.Duration, error) {
	d, err := caddy.ParseDuration(text)
	if err != nil || d < time.Nanosecond {
		return 0, fmt.Errorf("%q is not a duration above zero, such as 500ms, 10s or 24h", text)
	}
	return enforce.Duration(d), nil
}
