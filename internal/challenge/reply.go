package challenge

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// CutReply takes a browser's answer out of a target. value is "" if there is none.
// The answer need not be last, since a cache in front may sort the query.
func CutReply(target string) (page, value string) {
	page, query, _ := strings.Cut(target, "?")
	if !strings.Contains(query, parameter) {
		return target, ""
	}
	var kept []string
	for pair := range strings.SplitSeq(query, "&") {
		if answer, ok := strings.CutPrefix(pair, parameter); ok && answer != "" {
			value = answer
		} else {
			kept = append(kept, pair)
		}
	}
	if len(kept) > 0 {
		page += "?" + strings.Join(kept, "&")
	}
	return page, value
}

func dropReply(r *http.Request) {
	r.RequestURI, _ = CutReply(r.RequestURI)
	// FastCGI takes REQUEST_URI from the original.
	for _, u := range []*url.URL{r.URL, r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request).URL} {
		query, _ := CutReply("?" + u.RawQuery)
		u.RawQuery = strings.TrimPrefix(query, "?")
	}
}

func withReply(page, value string) string {
	if strings.Contains(page, "?") {
		return page + "&" + parameter + value
	}
	return page + "?" + parameter + value
}

// link makes a target safe in a header and an attribute, and keeps it on this host.
func link(target string) string {
	var out strings.Builder
	out.Grow(len(target))
	// A browser takes //a for another host, and /.//a for the path //a.
	if strings.HasPrefix(target, "//") {
		out.WriteString("/.")
	} else if !strings.HasPrefix(target, "/") {
		out.WriteByte('/')
	}
	for i := range len(target) {
		if c := target[i]; c <= ' ' || c > '~' || c == '"' || c == '#' || c == '<' || c == '>' || c == '\\' || c == '`' {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}
