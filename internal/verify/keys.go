package verify

import (
	"cmp"
	"crypto"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/internal/text"
)

const directoryPath = "/.well-known/http-message-signatures-directory"

var keysKind = &refresh.Kind[keySet]{
	Name: "keys", MaxSize: 1 << 20, Every: time.Hour, MaxBackoff: 5 * time.Minute, NoRedirects: true,
	Parse: func(location string, data []byte) (keySet, error) {
		keys, err := parseKeys([]byte(text.Decode(data)))
		// A signer withdraws its keys by emptying its directory. An operator's file without one is a mistake.
		if errors.Is(err, errEmptySet) && refresh.IsURL(location) {
			return keySet{}, nil
		}
		return keys, err
	},
}

// keySet holds a signer's public keys by their JWK thumbprints, and by any "kid".
type keySet map[string]publicKey

type publicKey struct {
	key       crypto.PublicKey
	NotBefore float64 `json:"nbf"`
	Expires   float64 `json:"exp"`
}

// parseKeys reads a JWK Set or a single JWK. It passes over keys of other
// types, since a directory may list them beside those that it signs with.
func parseKeys(data []byte) (keySet, error) {
	var set struct{ Keys []json.RawMessage }
	var members map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(data, &set), json.Unmarshal(data, &members)); err != nil {
		return nil, fmt.Errorf("not a JWK Set: %w", err)
	}
	isSet := set.Keys != nil || members["keys"] != nil // even if that is null
	if !isSet {
		set.Keys = append(set.Keys, data)
	}
	keys := keySet{}
	for _, raw := range set.Keys {
		var jwk jose.JSONWebKey
		var key publicKey
		if jwk.UnmarshalJSON(raw) != nil || json.Unmarshal(raw, &key) != nil {
			continue
		}
		jwk = jwk.Public()
		key.key = jwk.Key
		if thumbprint, err := jwk.Thumbprint(crypto.SHA256); err == nil && key.algorithm() != "" {
			id := base64.RawURLEncoding.EncodeToString(thumbprint)
			keys[id], keys[cmp.Or(jwk.KeyID, id)] = key, key
		}
	}
	switch {
	case len(keys) > 0:
		return keys, nil
	case isSet:
		return nil, errEmptySet
	}
	return nil, errors.New(noKey)
}

const noKey = "no Ed25519 key, and no RSA key of 2048 to 8192 bits, in JWK form"

var errEmptySet = errors.New(noKey)

// inSeconds reads a Unix time that some directories give in milliseconds.
func inSeconds(unix float64) float64 {
	if unix > 1e11 {
		return unix / 1000
	}
	return unix
}

// algorithm returns RFC 9421's name for what the key signs with, or "".
func (k publicKey) algorithm() string {
	switch key := k.key.(type) {
	case ed25519.PublicKey:
		return "ed25519"
	case *rsa.PublicKey:
		if bits := key.N.BitLen(); bits >= 2048 && bits <= 8192 {
			return "rsa-pss-sha512"
		}
	}
	return ""
}

func (k publicKey) verifies(s *signature, now time.Time) bool {
	seconds := float64(now.Unix())
	if s.algorithm != "" && s.algorithm != k.algorithm() || seconds < math.Floor(inSeconds(k.NotBefore)) || k.Expires != 0 && seconds > inSeconds(k.Expires) {
		return false
	}
	if key, ok := k.key.(*rsa.PublicKey); ok {
		digest := sha512.Sum512(s.base)
		return rsa.VerifyPSS(key, crypto.SHA512, digest[:], s.value, nil) == nil
	}
	return ed25519.Verify(k.key.(ed25519.PublicKey), s.base, s.value)
}
