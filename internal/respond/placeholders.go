package respond

import (
	"strings"

	"go.uber.org/zap/zapcore"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// fields are what placeholders and the access log say of a decision.
var fields = []struct {
	name  string
	value func(*enforce.Decision) string
}{
	{"bot", func(d *enforce.Decision) string { return d.Client.Name }},
	{"purpose", func(d *enforce.Decision) string { return d.Client.Purpose.String() }},
	{"verdict", func(d *enforce.Decision) string { return d.Verdict.String() }},
	{"rule", func(d *enforce.Decision) string { return d.Reason.String() }},
	{"identity", func(d *enforce.Decision) string { return d.Identity.String() }},
	{"doubt", func(d *enforce.Decision) string { return d.Doubt.String() }},
	{"pass", func(d *enforce.Decision) string { return d.Pass.String() }},
	{"tag", func(d *enforce.Decision) string { return d.Tags.For("") }},
}

func placeholder(d *enforce.Decision, key string) (any, bool) {
	if name, ok := strings.CutPrefix(key, "http.robots."); ok {
		for _, f := range fields {
			if f.name == name {
				return f.value(d), true
			}
		}
	}
	return nil, false
}

// logged is a decision in the access log.
type logged struct{ *enforce.Decision }

func (l logged) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	for _, f := range fields {
		if value := f.value(l.Decision); value != "" && (f.name != "identity" || l.Identity != identity.Unchecked) {
			enc.AddString(f.name, value)
		}
	}
	return nil
}
