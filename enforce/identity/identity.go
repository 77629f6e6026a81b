// Package identity says where a request came from, and whether its client is
// the bot that it claims to be.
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
