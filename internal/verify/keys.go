package verify

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/internal/text"
)

const directoryPath = "/.well-known/http-message-signatures-directory"

var keysKind = &refresh.Kind[keySet]{
	Name: "keys", MaxSize: 1 << 20, Every: time.Hour, MaxBackoff: 5 * time.Minute, NoRedirects: true,
	Parse: func(_ string, data []byte) (keySet, error) { return parseKeys([]byte(text.Decode(data))) },
}

// keySet holds a signer's public keys by their JWK thumbprints.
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
	if err := json.Unmarshal(data, &set); err != nil {
		return nil, fmt.Errorf("not a JWK Set: %w", err)
	}
	if set.Keys == nil {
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
			keys[base64.RawURLEncoding.EncodeToString(thumbprint)] = key
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("no Ed25519 key, and no RSA key of 2048 to 8192 bits, in JWK form")
	}
	return keys, nil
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
	if s.algorithm != "" && s.algorithm != k.algorithm() || seconds < k.NotBefore || k.Expires != 0 && seconds > k.Expires {
		return false
	}
	if key, ok := k.key.(*rsa.PublicKey); ok {
		digest := sha512.Sum512(s.base)
		return rsa.VerifyPSS(key, crypto.SHA512, digest[:], s.value, nil) == nil
	}
	return ed25519.Verify(k.key.(ed25519.PublicKey), s.base, s.value)
}
