package respond

import (
	"net/http"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// labelHeaders tell the site who is asking.
var labelHeaders = [...]string{"X-Robots-Bot", "X-Robots-Purpose", "X-Robots-Verdict", "X-Robots-Identity"}

func removeLabels(h http.Header) {
	for _, name := range &labelHeaders {
		delete(h, name)
	}
}

// setLabels replaces any that the client sent.
func setLabels(h http.Header, d *enforce.Decision) {
	// Each request has its own values, since Caddy may edit a header in place.
	values := []string{d.Client.Name, d.Client.Purpose.String(), d.Verdict.String(), d.Identity.String()}
	for i, name := range &labelHeaders {
		if i < 3 || d.Identity != identity.Unchecked {
			h[name] = values[i : i+1 : i+1]
		} else {
			delete(h, name)
		}
	}
	// A proxy drops the headers that Connection names.
	isLabel := func(option string) bool {
		return slices.ContainsFunc(labelHeaders[:], func(name string) bool { return strings.EqualFold(strings.TrimSpace(option), name) })
	}
	for i, line := range h["Connection"] {
		if len(line) >= len(labelHeaders[0]) {
			h["Connection"][i] = strings.Join(slices.DeleteFunc(strings.Split(line, ","), isLabel), ",")
		}
	}
}
