package caddyfile

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/caddyrobots/caddy-robots/internal/spell"
)

// option is a line that a Caddyfile block may hold.
type option[T any] struct {
	usage    string
	min, max int // arguments
	apply    func(target *T, args []string) error
}

const many = math.MaxInt

// parseOption reads the current line into target, and returns the option's name.
//
// It first applies the line to a blank target and checks that. So the checks of
// the JSON form serve here too, and report a mistake at the line that has it.
func parseOption[T any](d *caddyfile.Dispenser, options map[string]option[T], target *T, check func(*T) error) (string, error) {
	name := d.Val()
	opt, ok := options[name]
	if !ok {
		return "", d.WrapErr(spell.Unknown("robots option", name, slices.Sorted(maps.Keys(options))))
	}
	args := d.RemainingArgs()
	if len(args) < opt.min || len(args) > opt.max {
		return "", d.Errf("wrong number of arguments: write %s", strings.TrimSpace(name+" "+opt.usage))
	}
	alone := new(T)
	err := opt.apply(alone, args)
	if err == nil {
		err = check(alone)
	}
	if err == nil {
		err = opt.apply(target, args)
	}
	if err != nil {
		return "", d.WrapErr(err)
	}
	return name, nil
}
