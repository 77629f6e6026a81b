package challenge

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"hash"
	"sync"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
)

// A token, which is a pass or a ticket, is these bytes in base64:
//
//	1   the version of this format
//	1   the kind of pass
//	4   its end, in Unix minutes
//	3   the start of the key's hash
//	15  the start of an HMAC-SHA256 of the above, and of whom the token is for
const (
	tokenVersion = 1
	keyAt        = 6
	signedSize   = 9
	tokenSize    = 24
)

var tokenEncoding = base64.RawURLEncoding.Strict()

type key struct {
	secret []byte
	id     [signedSize - keyAt]byte
	macs   sync.Pool
}

// signer has room for its input and output, which would otherwise be allocated for each token.
type signer struct {
	hash.Hash
	buffer []byte
}

func newKey(secret []byte) *key {
	sum := sha256.Sum256(secret)
	k := &key{secret: secret, id: [signedSize - keyAt]byte(sum[:])}
	k.macs.New = func() any { return &signer{Hash: hmac.New(sha256.New, secret)} }
	return k
}

// seal fills in the token's signature.
func (k *key) seal(token *[tokenSize]byte, subject string) {
	mac := k.macs.Get().(*signer)
	defer k.macs.Put(mac)
	mac.Reset()
	mac.buffer = append(append(mac.buffer[:0], token[:signedSize]...), subject...)
	mac.Write(mac.buffer)
	mac.buffer = mac.Sum(mac.buffer[:0])
	copy(token[signedSize:], mac.buffer)
}

func (keys *Keys) sign(pass enforce.Pass, subject string, until time.Time) string {
	k, token := keys.all()[0], [tokenSize]byte{tokenVersion, byte(pass)}
	binary.BigEndian.PutUint32(token[2:], uint32(until.Unix()/60))
	copy(token[keyAt:], k.id[:])
	k.seal(&token, subject)
	return tokenEncoding.EncodeToString(token[:])
}

// open returns the pass that a token proves. Anything that is wrong with it makes it no pass.
// With foreign, its key is unknown, and the pass is only what the token says.
func (keys *Keys) open(text, subject string, now time.Time) (pass enforce.Pass, foreign bool) {
	var token [tokenSize]byte
	if len(text) != tokenEncoding.EncodedLen(tokenSize) {
		return enforce.NoPass, false
	}
	n, err := tokenEncoding.Decode(token[:], []byte(text))
	pass, until := enforce.Pass(token[1]), int64(binary.BigEndian.Uint32(token[2:]))*60
	if err != nil || n != tokenSize || token[0] != tokenVersion || pass > enforce.ButtonPass || until <= now.Unix() {
		return enforce.NoPass, false
	}
	for _, k := range keys.all() {
		if bytes.Equal(k.id[:], token[keyAt:signedSize]) {
			want := token
			k.seal(&want, subject)
			if !hmac.Equal(want[:], token[:]) {
				return enforce.NoPass, false
			}
			return pass, false
		}
	}
	return pass, true
}
