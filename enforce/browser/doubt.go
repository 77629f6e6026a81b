package browser

import (
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/spell"
)

// Doubt is the first thing that contradicts a browser's claim.
type Doubt uint8

// The doubts, in the order that they are looked for.
const (
	NoDoubt Doubt = iota
	// Language: there is no Accept-Language, or only "*".
	Language
	// Fetch: on HTTPS, a Sec-Fetch header is missing, or a document is not navigated to.
	Fetch
	// Hints: on HTTPS, Chrome loads a page without a Sec-CH-UA of its version.
	Hints
	// TLS: the handshake is a library's.
	TLS
)

var doubtNames = []string{"", "language", "fetch", "hints", "tls"}

func (d Doubt) String() string { return doubtNames[d] }

// MarshalText implements [encoding.TextMarshaler].
func (d Doubt) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// ParseDoubt reads a doubt's name.
func ParseDoubt(word string) (Doubt, error) {
	i, err := spell.Index("doubt", word, doubtNames[1:])
	return Doubt(i + 1), err
}

func (r *Request) doubt(c claim, m metadata, load Load) Doubt {
	switch {
	case !r.hasLanguage():
		return Language
	case !r.Secure:
		return NoDoubt
	case !m.isSound() && !r.isWebSocket():
		return Fetch
	case c.hint != "" && load == Page && !strings.Contains(r.header("Sec-Ch-Ua"), c.hint):
		return Hints
	case r.Handshake == OfLibrary:
		return TLS
	}
	return NoDoubt
}

// Handshake is who seems to have made a TLS ClientHello.
type Handshake uint8

// Unseen is the handshake of a client behind a proxy, or on HTTP/3, where Chrome's looks like a library's.
const (
	Unseen Handshake = iota
	OfBrowser
	OfLibrary
)

// HandshakeOf reads a ClientHello that came over TCP. Chrome and Safari offer a
// made-up cipher (GREASE, RFC 8701). Firefox has two extensions that libraries lack.
func HandshakeOf(ciphers, extensions []uint16) Handshake {
	const recordSizeLimit, delegatedCredentials = 28, 34
	isGREASE := func(cipher uint16) bool { return cipher&0x0f0f == 0x0a0a && cipher>>8 == cipher&0xff }
	if slices.ContainsFunc(ciphers, isGREASE) || slices.Contains(extensions, recordSizeLimit) && slices.Contains(extensions, delegatedCredentials) {
		return OfBrowser
	}
	return OfLibrary
}
