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

	mu       sync.Mutex
	storage  Storage
	folder   string
	files    map[string]file // by name
	firstEnd time.Time       // of the stored bans, when an address has to go
	hasSwept bool
}

// file is what is known of one in the folder.
type file struct {
	isUnread bool    // it could not be read, and is left alone
	bucket   *bucket // that it holds, if that is one of the traffic's
	bans     uint64  // the version of the list that it holds
}

// NewKeeper returns one that needs a place, from [Keeper.MoveTo], before it can sync.
func NewKeeper(traffic *Traffic, bans *pace.Bans, setAside func(key, newKey string, cause error)) *Keeper {
	return &Keeper{traffic: traffic, bans: bans, setAside: setAside}
}

// MoveTo sets where the files are kept. That may be the same place as before, or one with files of its own, which are added.
func (k *Keeper) MoveTo(storage Storage, folder string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.storage, k.folder, k.files = storage, folder, map[string]file{}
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
	err = k.restore(ctx, keys, now)
	if !k.hasSwept {
		k.hasSwept = true
		k.deleteAbandoned(ctx, now)
	}
	return errors.Join(err, k.storeBans(ctx, now), k.storeBuckets(ctx))
}

func (k *Keeper) storeBans(ctx context.Context, now time.Time) error {
	version := k.bans.Version()
	if f := k.files[bansName]; f.isUnread || f.bans == version && (k.firstEnd.IsZero() || now.Before(k.firstEnd)) {
		return nil
	}
	records := k.bans.Records(now)
	if err := k.store(ctx, bansName, storedBans{bansVersion, records}); err != nil {
		return err
	}
	k.files[bansName], k.firstEnd = file{bans: version}, time.Time{}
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
	maps.DeleteFunc(k.files, func(name string, f file) bool {
		s, isBucket := spanOf(name)
		return isBucket && buckets[s] == nil && !f.isUnread && k.storage.Delete(ctx, path.Join(k.folder, name)) == nil
	})
	for s, b := range buckets {
		if f := k.files[s.fileName()]; f.isUnread || f.bucket == b {
			continue
		}
		if err := k.store(ctx, s.fileName(), b.forStorage()); err != nil {
			return err
		}
		k.files[s.fileName()] = file{bucket: b}
	}
	return nil
}

func (k *Keeper) store(ctx context.Context, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return k.storage.Store(ctx, path.Join(k.folder, name), data)
}

// deleteAbandoned empties the folders of other nodes that have counted nothing for as long as counts are kept, as
// one that is given a new name leaves behind. This clock may be ahead, so some node's files must show that time too.
// What cannot be deleted is left for the next start.
func (k *Keeper) deleteAbandoned(ctx context.Context, now time.Time) {
	folders, _ := k.storage.List(ctx, path.Dir(k.folder), false)
	keys, newest, latest := map[string][]string{}, map[string]int64{}, int64(0)
	for _, folder := range folders {
		keys[folder], _ = k.storage.List(ctx, folder, false)
		for _, key := range keys[folder] {
			if s, isBucket := spanOf(path.Base(key)); isBucket {
				newest[folder], latest = max(newest[folder], s.start), max(latest, s.start)
			}
		}
	}
	for folder, start := range newest {
		if folder == k.folder || start >= min(latest, now.Unix())-k.traffic.keepDays*day {
			continue
		}
		for _, key := range keys[folder] {
			if isOurs(key) {
				_ = k.storage.Delete(ctx, key)
			}
		}
	}
}
