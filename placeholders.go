package caddyrobots

import (
	"strings"

	"github.com/caddyserver/caddy/v2"
	"go.uber.org/zap/zapcore"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

const placeholderPrefix = "http.robots."

// fieldNames are those of a visit's placeholders and access-log fields.
var fieldNames = [...]string{"bot", "purpose", "verdict", "rule", "identity", "tag"}

// MarshalLogObject implements zapcore.ObjectMarshaler.
func (v *visit) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	for _, name := range fieldNames {
		if value, _ := v.field(name); value != "" && (name != "identity" || v.Identity != identity.Unchecked) {
			enc.AddString(name, value)
		}
	}
	return nil
}

func (v *visit) field(name string) (string, bool) {
	switch name {
	case "bot":
		return v.Client.Name, true
	case "purpose":
		return v.Client.Purpose.String(), true
	case "verdict":
		return v.Verdict.String(), true
	case "rule":
		return v.Reason.String(), true
	case "identity":
		return v.Identity.String(), true
	case "tag":
		return v.Tags.For(""), true
	}
	return "", false
}

func (v *visit) placeholder(key string) (any, bool) {
	if name, ok := strings.CutPrefix(key, placeholderPrefix); ok {
		return v.field(name)
	}
	return nil, false
}

var personPlaceholders caddy.ReplacerFunc = new(visit).placeholder

// providePlaceholders costs next to nothing for a request's first visit. A later
// one has to set each value, since only that overrides the first.
func (v *visit) providePlaceholders(repl *caddy.Replacer, isFirst bool) {
	switch {
	case isFirst && v.placeholders != nil:
		repl.Map(v.placeholders)
	case isFirst:
		repl.Map(v.placeholder)
	default:
		for _, name := range fieldNames {
			value, _ := v.field(name)
			repl.Set(placeholderPrefix+name, value)
		}
	}
}
