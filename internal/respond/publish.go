// Package respond acts on a decision: it refuses the request or tags its
// response, and tells the site, the access log and the bot matcher who is asking.
package respond

import (
	"net/http"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/browser"
	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/internal/request"
)

// Publish makes a visit the one that placeholders, the site and the access log see.
func Publish(v *app.Visit) {
	if v.IsFirst() {
		v.Request.Replacer().Map(func(key string) (any, bool) { return placeholder(&v.Last().Decision, key) })
		removeLabels(v.Request.Header)
	}
	label(v)
}

// PublishPerson makes the module's own fetch a person to the site's rules against bots.
func PublishPerson(r *http.Request) {
	request.Of(r).Replacer().Map(func(key string) (any, bool) { return placeholder(new(enforce.Decision), key) })
}

// label puts a bot's decision into the request's headers and its line of the access log.
func label(v *app.Visit) {
	r, d := v.Request, &v.Decision
	isBot := d.Client.Purpose != bots.Human
	if isBot && !d.Action.Refuses() {
		setLabels(r.Header, d)
	}
	if v.IsLogged() && (isBot || d.Verdict != enforce.Allowed || d.Doubt != browser.NoDoubt || d.Pass != enforce.NoPass) {
		if fields, ok := r.Context().Value(caddyhttp.ExtraLogFieldsCtxKey).(*caddyhttp.ExtraLogFields); ok {
			fields.Set(zap.Object("robots", logged{d}))
			if d.Action.Refuses() {
				fields.Set(zap.Stringer("robots_action", &d.Action))
			}
		}
	}
}
