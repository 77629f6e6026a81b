package traffic

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/pace"
)

// Storage is the part of certmagic.Storage that is needed here.
type Storage interface {
	List(ctx context.Context, folder string, recursive bool) ([]string, error)
	Load(ctx context.Context, key string) ([]byte, error)
	Store(ctx context.Context, key string, value []byte) error
	Delete(ctx context.Context, key string) error
}

// Keeper keeps the traffic and the bans in one folder of a storage. Each bucket is
// a file that stands by itself, so a crash between two writes spoils nothing.
type Keeper struct {
	traffic *Traffic
	bans    *pace.Bans
	// setAside is told of a file that cannot be read, and of its new key.
	setAside func(key, newKey string, cause error)

	mu      sync.Mutex
	storage Storage
	folder  string
	// known says, for the files at this place, whether they have been read or written. One that has not is left alone.
	known map[string]bool
	// sums has the hash of each file as it was last read or written, and earlier those that it had at other places.
	// Their counts are in the traffic already.
	sums     map[string]uint64
	earlier  map[uint64]bool
	stored   map[span]*bucket // as the storage has them
	bansSeen uint64           // the list's version that is stored
	firstEnd time.Time        // of the stored bans, when an address has to go
	hasSwept bool
}

// NewKeeper returns one that needs a place, from [Keeper.MoveTo], before it can sync.
func NewKeeper(traffic *Traffic, bans *pace.Bans, setAside func(key, newKey string, cause error)) *Keeper {
	return &Keeper{traffic: traffic, bans: bans, setAside: setAside, sums: map[string]uint64{}, earlier: map[uint64]bool{}, stored: map[span]*bucket{}}
}

// MoveTo sets where the files are kept. That may be the same place as before, or one with files of its own, which are added.
func (k *Keeper) MoveTo(storage Storage, folder string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.storage, k.folder, k.known = storage, folder, map[string]bool{}
	for _, sum := range k.sums {
		k.earlier[sum] = true
	}
}

// Sync takes up the files that it has not read yet, and then stores what has changed.
// It never replaces a file that it has not seen.
func (k *Keeper) Sync(ctx context.Context, now time.Time) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.traffic.Tick(now)
	keys, err := k.storage.List(ctx, k.folder, false)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err = errors.Join(k.restore(ctx, keys, now), k.storeBans(ctx, now), k.storeBuckets(ctx))
	if !k.hasSwept {
		k.hasSwept = true
		k.deleteAbandoned(ctx, now)
	}
	return err
}

// isUnread reports whether a file is there, and could not be read.
func (k *Keeper) isUnread(name string) bool {
	isKnown, isThere := k.known[name]
	return isThere && !isKnown
}

func (k *Keeper) storeBans(ctx context.Context, now time.Time) error {
	version := k.bans.Version()
	if k.isUnread(bansName) || version == k.bansSeen && (k.firstEnd.IsZero() || now.Before(k.firstEnd)) {
		return nil
	}
	records := slices.DeleteFunc(k.bans.Records(now), func(ban pace.Ban) bool { return ban.Lifted })
	if err := k.store(ctx, bansName, storedBans{bansVersion, records}); err != nil {
		return err
	}
	k.bansSeen, k.firstEnd = version, time.Time{}
	if len(records) > 0 {
		k.firstEnd = slices.MinFunc(records, func(a, b pace.Ban) int { return a.Until.Compare(b.Until) }).Until
	}
	return nil
}

func (k *Keeper) storeBuckets(ctx context.Context) error {
	k.traffic.settling.Lock()
	buckets := maps.Clone(k.traffic.buckets)
	k.traffic.settling.Unlock()
	// What has expired goes first, which may make room.
	for s := range k.stored {
		if buckets[s] == nil && !k.isUnread(s.fileName()) && k.storage.Delete(ctx, path.Join(k.folder, s.fileName())) == nil {
			delete(k.stored, s)
			delete(k.known, s.fileName())
			delete(k.sums, s.fileName())
		}
	}
	for s, b := range buckets {
		if k.stored[s] == b || k.isUnread(s.fileName()) {
			continue
		}
		if err := k.store(ctx, s.fileName(), b.forStorage()); err != nil {
			return err
		}
		k.stored[s] = b
	}
	return nil
}

func (k *Keeper) store(ctx context.Context, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := k.storage.Store(ctx, path.Join(k.folder, name), data); err != nil {
		// It may have been written all the same, and must not be taken up as another's.
		k.earlier[sumOf(name, data)] = true
		return err
	}
	k.known[name], k.sums[name] = true, sumOf(name, data)
	return nil
}

// deleteAbandoned empties the folders of other nodes that have counted nothing for as long as counts are kept.
// A node that is given a new name leaves such a folder. What cannot be deleted is left for the next start.
func (k *Keeper) deleteAbandoned(ctx context.Context, now time.Time) {
	isRecent := func(key string) bool {
		s, isBucket := spanOf(path.Base(key))
		return isBucket && s.start+s.seconds > now.Unix()-k.traffic.keepDays*day
	}
	folders, _ := k.storage.List(ctx, path.Dir(k.folder), false)
	for _, folder := range folders {
		keys, err := k.storage.List(ctx, folder, false)
		if err != nil || folder == k.folder || slices.ContainsFunc(keys, isRecent) {
			continue
		}
		for _, key := range keys {
			if isOurs(key) {
				_ = k.storage.Delete(ctx, key)
			}
		}
	}
}
