// Package hostname gives the spellings of a Host header one form.
package hostname

import (
	"strconv"
	"strings"
)

// Longest is the length of the longest name that DNS has.
const Longest = 253

// Split returns a Host header's name, in lower case and without a final dot, and
// its port. Unlike [net.SplitHostPort], it takes a host without a port, and leaves
// an IPv6 address its brackets.
func Split(host string) (name, port string) {
	name = host
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		name, port = host[:colon], host[colon+1:]
	}
	return strings.ToLower(strings.TrimSuffix(name[:min(len(name), Longest+1)], ".")), port
}

// Name returns a Host header's name, as [Split] does.
func Name(host string) string {
	name, _ := Split(host)
	return name
}

// Authority returns a host as it stands in a URL's normal form: in lower case,
// and without the scheme's default port.
func Authority(scheme, host string) string {
	return strings.ToLower(strings.TrimSuffix(host, ":"+defaultPort(scheme)))
}

// Port returns the number of a port. It is 0 for none, for the scheme's default,
// and for any but a port's plain spelling.
func Port(scheme, port string) uint {
	if port == "" || port[0] == '0' || port == defaultPort(scheme) {
		return 0
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return 0
	}
	return uint(number)
}

func defaultPort(scheme string) string {
	if scheme == "https" {
		return "443"
	}
	return "80"
}
