package challenge

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// StorageKey is where Caddy's storage has the keys.
	StorageKey  = "robots/pass-keys.json"
	keysVersion = 1
	keySize     = 32
	mostKeys    = 32
)

// Keys sign passes. The first one signs, and all are accepted. So nodes need not
// agree on a key before they serve: they exchange their lists when they can.
type Keys struct {
	// CutOff is set while the other nodes cannot be reached.
	CutOff atomic.Bool

	mu   sync.Mutex // is held to change the list
	list atomic.Pointer[[]*key]
}

// storedKeys is the list as Caddy's storage and Redis have it.
type storedKeys struct {
	Version int      `json:"version"`
	Keys    [][]byte `json:"keys"`
}

// all makes a key if none has been found by the time that one is needed.
func (keys *Keys) all() []*key {
	if keys.list.Load() == nil {
		secret := make([]byte, keySize)
		rand.Read(secret)
		keys.list.CompareAndSwap(nil, &[]*key{newKey(secret)})
	}
	return *keys.list.Load()
}

// Exchange takes in a store's list, which is empty if it has none, and returns
// the list to put there, or nil if it is complete. If the store leads, its first key signs from now on.
func (keys *Keys) Exchange(data []byte, leads bool) ([]byte, error) {
	stored := storedKeys{Version: keysVersion}
	if len(data) > 0 {
		err := json.Unmarshal(data, &stored)
		if err != nil || stored.Version != keysVersion || len(stored.Keys) > mostKeys || slices.ContainsFunc(stored.Keys, func(k []byte) bool { return len(k) != keySize }) {
			return nil, errors.New("the stored keys are damaged, or of a newer version")
		}
	}
	keys.mu.Lock()
	defer keys.mu.Unlock()
	if len(stored.Keys) > 0 {
		keys.list.CompareAndSwap(nil, &[]*key{newKey(stored.Keys[0])})
	}
	var ours [][]byte
	for _, k := range keys.all() {
		ours = append(ours, k.secret)
	}
	merged := union(ours, stored.Keys)
	if leads {
		merged = union(stored.Keys, ours)
	}
	if !slices.EqualFunc(merged, ours, bytes.Equal) {
		list := make([]*key, len(merged))
		for i, secret := range merged {
			list[i] = newKey(secret)
		}
		keys.list.Store(&list)
	}
	if slices.EqualFunc(merged, stored.Keys, bytes.Equal) {
		return nil, nil
	}
	return json.Marshal(storedKeys{keysVersion, merged})
}

// union keeps the order, and the first mostKeys. A node adopts the first key as soon as it joins, so the others have signed little.
func union(first, second [][]byte) [][]byte {
	all := slices.Clone(first)
	for _, secret := range second {
		if !slices.ContainsFunc(all, func(known []byte) bool { return bytes.Equal(known, secret) }) {
			all = append(all, secret)
		}
	}
	return all[:min(len(all), mostKeys)]
}
