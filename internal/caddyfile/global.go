package caddyfile

import (
	"encoding/json"

	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"

	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/internal/spell"
	"github.com/caddyrobots/caddy-robots/internal/verify"
)

func init() {
	httpcaddyfile.RegisterGlobalOption(app.Name, parseGlobalOption)
}

// parseGlobalOption reads:
//
//	robots {
//	    bot <name> <purpose>
//	    list <url or file> [<purpose>]
//	    ranges <name> <cidr, url or file>...
//	    resolver <address>
//	    signer <name> <origin> [<keys file>]
//	    store redis <url>
//	}
func parseGlobalOption(d *caddyfile.Dispenser, earlier any) (any, error) {
	var o app.Options
	if before, ok := earlier.(httpcaddyfile.App); ok {
		if err := json.Unmarshal(before.Value, &o); err != nil {
			return nil, err
		}
	}
	d.Next()
	if d.NextArg() {
		return nil, d.ArgErr()
	}
	for d.NextBlock(0) {
		if _, isSites := siteOptions[d.Val()]; isSites {
			return nil, d.Errf("%s belongs in a site's robots block, not in the global one", d.Val())
		}
		if _, err := parseOption(d, globalOptions, &o, (*app.Options).Check); err != nil {
			return nil, err
		}
	}
	value, err := json.Marshal(o)
	return httpcaddyfile.App{Name: app.Name, Value: value}, err
}

var globalOptions = map[string]option[app.Options]{
	"bot": {"<name> <purpose>", 2, 2, func(o *app.Options, args []string) error {
		o.Bots = append(o.Bots, app.Bot{Name: args[0], Purpose: args[1]})
		return nil
	}},
	"list": {"<url or file> [<purpose>]", 1, 2, func(o *app.Options, args []string) error {
		o.Lists = append(o.Lists, app.List{Source: args[0], Purpose: optional(args, 1)})
		return nil
	}},
	"ranges": {"<name> <cidr, url or file>...", 2, many, func(o *app.Options, args []string) error {
		o.Ranges = append(o.Ranges, verify.Ranges{Name: args[0], Sources: args[1:]})
		return nil
	}},
	"resolver": {"<address>", 1, 1, func(o *app.Options, args []string) error {
		o.Resolver = args[0]
		return nil
	}},
	"signer": {"<name> <origin> [<keys file>]", 2, 3, func(o *app.Options, args []string) error {
		o.Signers = append(o.Signers, verify.Signer{Name: args[0], Origin: args[1], KeysFile: optional(args, 2)})
		return nil
	}},
	"store": {"redis <url>", 2, 2, func(o *app.Options, args []string) error {
		o.Redis = args[1]
		if args[0] != "redis" {
			return spell.Unknown("store", args[0], []string{"redis"})
		}
		return nil
	}},
}

func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
