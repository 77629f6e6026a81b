// Package caddyfile reads the robots directive and the robots global option.
package caddyfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/internal/app"
)

// parseDirective reads:
//
//	robots {
//	    from site | file <path> | none
//	    disallow <pattern>...
//	    allow <pattern>...
//	    crawl_delay <duration>
//	    deny <who>...
//	    group <who>... { allow, disallow, crawl_delay }
//	    sitemap <url or path>...
//	    license <url or path>
//	    content_signal [<pattern>] <key=value>...
//	    noindex <pattern>...
//	    nofollow <pattern>...
//	    noindex_lines
//	    robots_tag <pattern> <directive>... [for <name>]
//	    preset <app> [<prefix>]
//	    action block [<status> [<body>]] | tag | abort | redirect <url> [for <who>...]
//	    bind <purpose>...
//	    exempt <ip, cidr, name or /pattern>...
//	    verify [block]
//	    rate <who> <count>/<duration>
//	    trap <pattern> [<duration>]
//	    challenge [<pattern>...] { budget <count>/<duration>, page <file> }
//	}
func parseDirective(d *caddyfile.Dispenser, site *app.Directive) error {
	d.Next()
	site.DeclaredAt, site.DeclaredLine = d.File(), d.Line()
	if d.NextArg() {
		return d.Errf("robots takes no argument such as %q: put its options into a { } block", d.Val())
	}
	inSite := singleOptions{}
	for nesting := d.Nesting(); d.NextBlock(nesting); {
		if err := cmp.Or(inSite.note(d), checkForgottenFor(*d)); err != nil {
			return err
		}
		if _, isGlobal := globalOptions[d.Val()]; isGlobal {
			return d.Errf("%s belongs in the robots block of the global options, not in a site's", d.Val())
		}
		name, err := parseOption(d, siteOptions, site, func(alone *app.Directive) error { return alone.Validate() })
		if err != nil {
			return err
		}
		if name == "from" && site.File != "" {
			site.DeclaredAt, site.DeclaredLine = d.File(), d.Line()
		}
		switch name {
		case "group":
			err = parseBlock(d, ruleOptions, &site.Groups[len(site.Groups)-1].Rules, func(r *enforce.Rules) enforce.Config { return enforce.Config{Rules: *r} })
		case "challenge":
			err = parseBlock(d, challengeOptions, site.Challenge, func(c *enforce.Challenge) enforce.Config { return enforce.Config{Challenge: c} })
		default:
			if d.NextBlock(d.Nesting()) {
				err = d.Errf("%s takes no block", name)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parseBlock reads the block of an option. within makes a configuration of a line of it, to be checked.
func parseBlock[T any](d *caddyfile.Dispenser, options map[string]option[T], target *T, within func(*T) enforce.Config) error {
	seen := singleOptions{}
	for nesting := d.Nesting(); d.NextBlock(nesting); {
		if err := seen.note(d); err != nil {
			return err
		}
		if _, err := parseOption(d, options, target, func(alone *T) error { return new(within(alone)).Validate() }); err != nil {
			return err
		}
	}
	return nil
}

// checkForgottenFor refuses "action block 402 ai", which would send every bot the body "ai". It reads ahead in a copy.
func checkForgottenFor(d caddyfile.Dispenser) error {
	if d.Val() != "action" {
		return nil
	}
	args := d.RemainingArgs()
	if len(args) != 3 || args[0] != "block" || args[1] == "for" || d.Token().Quoted() {
		return nil
	}
	switch body := args[2]; {
	case body == "for":
		return d.Err(`"for" needs a name or a purpose after it; put a body in quotes`)
	case bots.IsPurpose(body), bots.Builtin().Lookup(body) != nil && strings.Contains(strings.ToLower(body), "bot"):
		return d.Errf(`write "for %s" to answer those bots alone; put a body in quotes`, body)
	}
	return nil
}

// singleOptions holds where a block had the options that a second line would silently replace.
type singleOptions map[string]string

func (seen singleOptions) note(d *caddyfile.Dispenser) error {
	option := d.Val()
	if !slices.Contains([]string{"from", "action", "verify", "crawl_delay", "budget", "page"}, option) {
		return nil
	}
	// An action is single for each who. The copy looks ahead.
	names, args := []string{option}, new(*d).RemainingArgs()
	if at := slices.Index(args, "for"); option == "action" && at >= 0 && at < len(args)-1 {
		names = nil
		for _, who := range args[at+1:] {
			names = append(names, "action for "+strings.ToLower(who))
		}
	}
	for _, name := range names {
		if first := seen[name]; first != "" {
			return d.Errf("a block has one %s, and the first is at %s", name, first)
		}
		seen[name] = fmt.Sprintf("%s:%d", d.File(), d.Line())
	}
	return nil
}
