package identity

import (
	"fmt"
	"iter"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Address is where a request came from.
type Address struct {
	IP netip.Addr
	// Proxy is set if IP is not the client's own, but that of a proxy before it.
	Proxy bool
	// Translated is the address of 64:ff9b::/96 that IP came in, if it did.
	Translated netip.Addr
}

// clientHeaders are those in which CDNs name the client that they act for.
var clientHeaders = []string{"Cf-Connecting-Ip", "True-Client-Ip", "Fastly-Client-Ip"}

// AddressOf returns the address of a client. peer is the other end of the
// connection, and client is what its forwarding headers say if it is trusted.
func AddressOf(peer, client string, trusted bool, h http.Header) Address {
	a := parseAddress(client)
	has := func(name string) bool { return len(h[name]) > 0 }
	switch chain, isFromCDN := h["X-Forwarded-For"], slices.ContainsFunc(clientHeaders, has); {
	case !trusted:
		a.Proxy = len(chain) > 0 || isFromCDN || has("Forwarded") || has("X-Real-Ip")
	case client == peer:
		a.Proxy = true // it named no client
	case isFromCDN:
		a.Proxy = !slices.ContainsFunc(clientHeaders, func(name string) bool { return ParseAddr(h.Get(name)) == a.IP })
	case len(chain) > 0 && chain[0] != client:
		// Addresses before the client's were either made up by it, or it is a CDN
		// in front of the trusted proxy. A CDN leaves other marks too.
		first, _, _ := strings.Cut(chain[0], ",")
		a.Proxy = ParseAddr(strings.TrimSpace(first)) != a.IP && (has("Via") || has("Cdn-Loop") || has("X-Real-Ip"))
	}
	return a
}

// translated is where NAT64 puts IPv4 addresses (RFC 6052).
var translated = netip.MustParsePrefix("64:ff9b::/96")

// ParseAddr returns an address in its plain form, or the zero one. An IPv4 address
// that is written as IPv6, or was translated to it, is the IPv4 address.
func ParseAddr(text string) netip.Addr { return parseAddress(text).IP }

func parseAddress(text string) Address {
	addr, _ := netip.ParseAddr(text)
	addr = addr.Unmap().WithZone("")
	if translated.Contains(addr) {
		bytes := addr.As16()
		return Address{IP: netip.AddrFrom4([4]byte(bytes[12:])), Translated: addr}
	}
	return Address{IP: addr}
}

// Forwarded yields the addresses in a request's forwarding headers, which anyone can write.
func Forwarded(h http.Header) iter.Seq[netip.Addr] {
	isSeparator := func(r rune) bool { return strings.ContainsRune(",;=\" \t", r) }
	return func(yield func(netip.Addr) bool) {
		for _, name := range append([]string{"X-Forwarded-For", "Forwarded", "X-Real-Ip"}, clientHeaders...) {
			for word := range strings.FieldsFuncSeq(strings.Join(h[name], ","), isSeparator) {
				if withPort, err := netip.ParseAddrPort(word); err == nil {
					word = withPort.Addr().String()
				}
				if addr := ParseAddr(strings.Trim(word, "[]")); addr.IsValid() && !yield(addr) {
					return
				}
			}
		}
	}
}

var sharedAddressSpace = netip.MustParsePrefix("100.64.0.0/10")

// IsPublic reports whether the address is a client's own on the Internet, so
// that something can be concluded from it.
func (a Address) IsPublic() bool {
	return !a.Proxy && a.IP.IsGlobalUnicast() && !a.IP.IsPrivate() && !sharedAddressSpace.Contains(a.IP)
}

// Network returns the block that one party most likely holds: a /24 or a /48.
func (a Address) Network() netip.Prefix {
	bits := 48
	if a.IP.Is4() {
		bits = 24
	}
	network, _ := a.IP.Prefix(bits)
	return network
}

// ParsePrefix reads a CIDR range or a single address.
func ParsePrefix(text string) (netip.Prefix, error) {
	if addr := ParseAddr(text); addr.IsValid() {
		return netip.PrefixFrom(addr, addr.BitLen()), nil
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return prefix, fmt.Errorf("%q is not an address or a CIDR range", text)
	}
	// All of 64:ff9b::/96 means those who come through the translator, and not all of IPv4.
	if addr := prefix.Addr(); addr.Is4In6() && prefix.Bits() >= 96 || translated.Contains(addr) && prefix.Bits() > 96 {
		prefix = netip.PrefixFrom(ParseAddr(addr.String()), prefix.Bits()-96)
	}
	return prefix.Masked(), nil
}

// LooksLikeAddress reports whether a word was meant as an address or a CIDR range.
func LooksLikeAddress(word string) bool {
	return strings.Trim(word, "0123456789./") == "" && strings.Count(word, ".") > 1 && word[0] != '.' ||
		strings.Trim(word, "0123456789abcdefABCDEF:./") == "" && strings.Count(word, ":") > 1
}
