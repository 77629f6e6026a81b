package respond

import (
	"net/http"
	"strconv"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/request"
)

// Refuse answers a request that the site must not see.
func Refuse(w http.ResponseWriter, r *http.Request, d *enforce.Decision) error {
	var body string
	switch {
	case d.Verdict == enforce.Throttled:
		seconds := strconv.FormatInt(int64((d.RetryAfter+time.Second-1)/time.Second), 10)
		w.Header()["Retry-After"] = []string{seconds}
		body = "Too many requests (" + d.Reason.Kind + "). Try again in " + seconds + " s, and see /robots.txt.\n"
	case d.Reason.Kind == enforce.ByLength:
		body = "This URL is too long to be checked against /robots.txt.\n"
	case d.Action.Body != "":
		// Of all the bodies, only this one may hold the client's own text.
		w.Header().Set("X-Content-Type-Options", "nosniff")
		body = request.Replacer(r).ReplaceKnown(d.Action.Body, "")
	case d.Verdict == enforce.Banned:
		body = "This address is banned for a time: it fetched " + d.Reason.Pattern + ", which /robots.txt disallows.\n"
	case d.Reason.Kind == enforce.ByVerify:
		body = "This request does not come from the crawler that it names (verify block). See /robots.txt.\n"
	default:
		body = "Refused by /robots.txt (Disallow: " + d.Reason.Pattern + ").\n"
	}
	w.Header()["Content-Type"] = []string{"text/plain; charset=utf-8"}
	return writeUncached(w, d.Action.Status, body)
}
