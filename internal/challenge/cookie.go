package challenge

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	passCookie  = "robots-pass"
	probeCookie = "robots-probe"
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

// takeCookies removes the challenge's cookies from a request's header, and leaves the site's as they are.
func takeCookies(h http.Header, take func(name, value string)) {
	lines, taken := h["Cookie"], 0
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, "robots-p") }) {
		return
	}
	kept := make([]string, 0, 16)
	for cookie := range strings.SplitSeq(strings.Join(lines, "; "), ";") {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(cookie), securePrefix), "=")
		if name != passCookie && name != probeCookie {
			kept = append(kept, cookie)
		} else if taken < mostCookies {
			taken++
			take(name, value)
		}
	}
	if len(kept) == 0 {
		delete(h, "Cookie")
	} else {
		h["Cookie"] = []string{strings.TrimLeft(strings.Join(kept, ";"), " ")}
	}
}
