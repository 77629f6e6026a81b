package challenge

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/hostname"
)

const (
	passCookie  = "robots-pass"
	probeCookie = "robots-probe"
	// probeAgain is the probe's value for a browser that has come with another node's pass.
	probeFirst, probeAgain = "1", "2"
	// securePrefix also keeps the cookies of HTTPS apart from those of HTTP, which could not replace them.
	securePrefix = "__Host-"
)

func setCookie(name, value string, lifetime time.Duration, secure bool) Field {
	prefix, flags := "", "; Path=/; HttpOnly; SameSite=Lax"
	if secure {
		prefix, flags = securePrefix, "; Path=/; HttpOnly; SameSite=Lax; Secure"
	}
	return Field{"Set-Cookie", prefix + name + "=" + value + "; Max-Age=" + strconv.Itoa(int(lifetime.Seconds())) + flags}
}

// mostCookies bounds the signatures that one request can have checked.
const mostCookies = 8

// cookies is what a browser has shown.
type cookies struct {
	pass  enforce.Pass
	probe string
	// foreign is set for a pass that was signed with a key which this node lacks.
	foreign bool
}

// takeCookies removes the challenge's cookies from a request's header, and leaves the site's as they are.
func (g *Gate) takeCookies(h http.Header, host string) (shown cookies) {
	lines, checked := h["Cookie"], 0
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, "robots-p") }) {
		return shown
	}
	kept := make([]string, 0, 16)
	for cookie := range strings.SplitSeq(strings.Join(lines, "; "), ";") {
		switch name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(cookie), securePrefix), "="); {
		case name == probeCookie:
			shown.probe = value
		case name != passCookie:
			kept = append(kept, cookie)
		case checked < mostCookies:
			checked++
			// To refuse another node's passes while its key cannot reach this one would ask everyone again.
			if pass, foreign := g.keys.open(value, hostname.Name(host), time.Now()); foreign && !g.keys.CutOff.Load() {
				shown.foreign = true
			} else {
				shown.pass = max(shown.pass, pass)
			}
		}
	}
	if len(kept) == 0 {
		delete(h, "Cookie")
	} else {
		h["Cookie"] = []string{strings.TrimLeft(strings.Join(kept, ";"), " ")}
	}
	return shown
}
