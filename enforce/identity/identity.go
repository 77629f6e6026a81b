// Package identity checks whether a client is the bot that it claims to be: by
// its operator's published address ranges, by forward-confirmed reverse DNS,
// or by a Web Bot Auth signature.
//
// To call a real crawler a fake removes a site from search. So [Impostor]
// needs a definite no from every way of checking, and any doubt is [Unverified].
package identity

import "github.com/caddyrobots/caddy-robots/internal/spell"

// Identity is the outcome of a check.
type Identity uint8

// Unchecked is the identity of a person, and of anyone while verification is
// off. It reads as "unverified".
const (
	Unchecked Identity = iota
	Unverified
	Verified
	Impostor
)

var names = []string{"", "unverified", "verified", "impostor"}

func (id Identity) String() string { return names[max(id, Unverified)] }

// MarshalText implements [encoding.TextMarshaler].
func (id Identity) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// Parse reads an identity's name.
func Parse(word string) (Identity, error) {
	i, err := spell.Index("identity", word, names[1:])
	return Identity(i + 1), err
}

// either combines the outcomes of two ways to check. Unchecked is no way.
func either(a, b Identity) Identity {
	switch {
	case a == Verified || b == Verified:
		return Verified
	case a == Unverified || b == Unverified:
		return Unverified
	}
	return max(a, b)
}
