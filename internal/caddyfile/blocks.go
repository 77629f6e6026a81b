package caddyfile

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/caddyserver/caddy/v2/caddyconfig"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/internal/private"
)

// RegisterDirective adds the robots directive to the Caddyfile. handler makes Caddy's module of what it says.
func RegisterDirective(handler func(app.Directive) caddyhttp.MiddlewareHandler) {
	httpcaddyfile.RegisterDirective("robots", func(h httpcaddyfile.Helper) ([]httpcaddyfile.ConfigValue, error) {
		return addBlock(h, handler)
	})
	httpcaddyfile.RegisterDirectiveOrder("robots", httpcaddyfile.Before, "redir")
}

// siblings is the robots blocks that stand side by side, under the same matcher. They make one handler.
type siblings struct {
	sum app.Directive
	// scope keeps alive the map whose address is in their key.
	scope reflect.Value
	// handlers is that of the first block's route, in which a later block replaces the handler.
	handlers []json.RawMessage
}

func addBlock(h httpcaddyfile.Helper, handler func(app.Directive) caddyhttp.MiddlewareHandler) ([]httpcaddyfile.ConfigValue, error) {
	h.Next()
	matchers, err := h.ExtractMatcherSet()
	if err != nil {
		return nil, err
	}
	var block app.Directive
	if err := parseDirective(h.Dispenser, &block); err != nil {
		return nil, err
	}
	// Caddy tells a directive nothing of the block that it is in. But each site, and
	// each handle or route, has a map of named matchers of its own.
	scope, err := private.Field(h, "matcherDefs")
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("robots %x %s", scope.Pointer(), caddyconfig.JSON(matchers, nil))
	earlier, ok := h.State[key].(*siblings)
	if !ok {
		route := h.NewRoute(matchers, handler(block))
		h.State[key] = &siblings{block, scope, route[0].Value.(caddyhttp.Route).HandlersRaw}
		return route, nil
	}
	earlier.sum.Add(block.Config)
	if block.From != "" {
		earlier.sum.From, earlier.sum.File = block.From, block.File
		earlier.sum.DeclaredAt, earlier.sum.DeclaredLine = block.DeclaredAt, block.DeclaredLine
	}
	earlier.handlers[0] = h.NewRoute(nil, handler(earlier.sum))[0].Value.(caddyhttp.Route).HandlersRaw[0]
	return nil, nil
}
