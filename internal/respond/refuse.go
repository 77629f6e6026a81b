package respond

import (
	"net/http"
	"strconv"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/app"
)

// Refuse answers a request that the site must not see.
func Refuse(w http.ResponseWriter, v *app.Visit) error {
	if v.Action.IsChallenge() {
		fields, body := v.Challenge()
		return writeUncached(w, v.Action.Status, body, fields...)
	}
	plainText := field{"Content-Type", "text/plain; charset=utf-8"}
	switch {
	case v.Action.Kind == enforce.Abort:
		panic(http.ErrAbortHandler)
	case v.Action.Kind == enforce.Redirect:
		return writeUncached(w, v.Action.Status, "", field{"Location", v.Action.Location})
	case v.Verdict == enforce.Throttled:
		seconds := strconv.FormatInt(int64((v.RetryAfter+time.Second-1)/time.Second), 10)
		body := "Too many requests (" + v.Reason.Kind + "). Try again in " + seconds + " s, and see /robots.txt.\n"
		return writeUncached(w, v.Action.Status, body, plainText, field{"Retry-After", seconds})
	case v.Action.Body != "":
		// Of all the bodies, only this one may hold the client's own text.
		body := v.Request.Replacer().ReplaceKnown(v.Action.Body, "")
		return writeUncached(w, v.Action.Status, body, plainText, field{"X-Content-Type-Options", "nosniff"})
	}
	return writeUncached(w, v.Action.Status, explain(&v.Decision), plainText)
}

func explain(d *enforce.Decision) string {
	switch {
	case d.Reason.Kind == enforce.ByLength:
		return "This URL is too long to be checked against /robots.txt.\n"
	case d.Verdict == enforce.Banned:
		return "This address is banned for a time: it fetched " + d.Reason.Pattern + ", which /robots.txt disallows.\n"
	case d.Reason.Kind == enforce.ByVerify:
		return "This request does not come from the crawler that it names (verify block). See /robots.txt.\n"
	}
	return "Refused by /robots.txt (Disallow: " + d.Reason.Pattern + ").\n"
}
