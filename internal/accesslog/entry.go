// Package accesslog reads the access logs of Caddy, Traefik, nginx and Apache.
package accesslog

import (
	"strings"
	"time"
)

// Entry is a request in a log. Its strings are parts of a larger text, so one that is kept must be copied.
type Entry struct {
	Method, Host, Target, UserAgent string
	// Peer is the other end of the connection, and Client the address that the server took for the client's.
	Peer, Client string
	// Headers are those that a decision may read. HasHeaders is set if the log has all that were sent.
	Headers    []Header
	HasHeaders bool
	Secure     bool
	// Logged is when the line was written, and Duration how long the request had taken.
	Logged   time.Time
	Duration time.Duration
	Bytes    uint64
	Found    Found
	// Refused is set if the module kept the request from the site.
	Refused bool

	lacksUnit bool // the log has Duration as a whole number
}

// Found is what the module found at the time, and no replay can check again.
type Found struct{ Bot, Identity, Doubt, Pass, Rule string }

// Header is a header's name, in its canonical form, and its first value.
type Header struct{ Name, Value string }

// isRead reports whether any decision reads a header.
func isRead(name string) bool {
	switch name {
	case "User-Agent", "Accept", "Accept-Language", "Authorization", "Referer", "Origin", "Upgrade", "Purpose", "X-Purpose", "X-Moz",
		"Sec-Fetch-Site", "Sec-Fetch-Mode", "Sec-Fetch-Dest", "Sec-Ch-Ua", "Sec-Purpose",
		"X-Forwarded-For", "X-Forwarded-Proto", "Forwarded", "X-Real-Ip", "Via", "Cdn-Loop", "Cf-Connecting-Ip", "True-Client-Ip", "Fastly-Client-Ip":
		return true
	}
	return false
}

func (e *Entry) addHeader(name, value string) {
	if name == "User-Agent" {
		e.UserAgent = value
	} else {
		e.Headers = append(e.Headers, Header{name, value})
	}
}

// firstOf returns the first address of a list, which is the client's.
func firstOf(addresses string) string {
	first, _, _ := strings.Cut(addresses, ",")
	return strings.TrimSpace(first)
}
