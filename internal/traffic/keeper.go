package traffic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

const (
	bansName    = "bans.json"
	bansVersion = 1
)

// storedBans is the stored format of the bans.
type storedBans struct {
	Version int        `json:"version"`
	Bans    []pace.Ban `json:"bans"`
}

func (s span) fileName() string {
	if s.seconds == hour {
		return time.Unix(s.start, 0).UTC().Format(hourName)
	}
	return time.Unix(s.start, 0).UTC().Format(dayName)
}

const hourName, dayName = "2006-01-02T15.json", "2006-01-02.json"

func spanOf(fileName string) (s span, ok bool) {
	for layout, seconds := range map[string]int64{hourName: hour, dayName: day} {
		if start, err := time.Parse(layout, fileName); err == nil {
			return span{start.Unix(), seconds}, true
		}
	}
	return s, false
}

// Keeper keeps the traffic and the bans in one folder of a storage. Each bucket is
// a file that stands by itself, so a crash between two writes spoils nothing.
type Keeper struct {
	Traffic *Traffic
	Bans    *pace.Bans
	Folder  string
	// SetAside is told of a file that cannot be read, and of its new key.
	SetAside func(key, newKey string, cause error)

	mu       sync.Mutex
	read     map[string]bool
	readAll  bool
	stored   map[span]*bucket // as the storage has them
	bansSeen uint64           // the list's version that is stored
	firstEnd time.Time        // of the stored bans, when an address has to go
}

// Sync takes up what is stored, if it has not yet, and then stores what has changed.
// It writes nothing until it has read all, so it never replaces what it has not seen.
func (k *Keeper) Sync(ctx context.Context, storage Storage, now time.Time) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.Traffic.Tick(now)
	keys, err := storage.List(ctx, k.Folder, false)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if k.readAll {
		k.forgetMissing(keys)
	} else {
		if err := k.restore(ctx, storage, keys, now); err != nil {
			return err
		}
		k.readAll = true
		k.deleteAbandoned(ctx, storage, now)
	}
	return errors.Join(k.storeBans(ctx, storage, now), k.storeBuckets(ctx, storage))
}

// deleteAbandoned empties the folders of other nodes that have counted nothing for as long as counts are kept.
// A node that is given a new name leaves such a folder. What cannot be deleted is left for the next start.
func (k *Keeper) deleteAbandoned(ctx context.Context, storage Storage, now time.Time) {
	isRecent := func(key string) bool {
		s, isBucket := spanOf(path.Base(key))
		return isBucket && s.start+s.seconds > now.Unix()-k.Traffic.keepDays*day
	}
	folders, _ := storage.List(ctx, path.Dir(k.Folder), false)
	for _, folder := range folders {
		keys, err := storage.List(ctx, folder, false)
		if err != nil || folder == k.Folder || slices.ContainsFunc(keys, isRecent) {
			continue
		}
		for _, key := range keys {
			if isOurs(key) {
				_ = storage.Delete(ctx, key)
			}
		}
	}
}

// isOurs is false of a file that has been set aside.
func isOurs(key string) bool {
	_, isBucket := spanOf(path.Base(key))
	return isBucket || path.Base(key) == bansName
}

// forgetMissing has those files written again that the storage lacks, as a new one does after a reload.
func (k *Keeper) forgetMissing(keys []string) {
	lacks := func(name string) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return path.Base(key) == name })
	}
	maps.DeleteFunc(k.stored, func(s span, _ *bucket) bool { return lacks(s.fileName()) })
	if lacks(bansName) {
		k.bansSeen = 0
	}
}

func (k *Keeper) restore(ctx context.Context, storage Storage, keys []string, now time.Time) error {
	if k.read == nil {
		k.read, k.stored = map[string]bool{}, map[span]*bucket{}
	}
	// The bans come first, since they decide requests.
	slices.Sort(keys)
	var errs []error
	for _, key := range slices.Backward(keys) {
		if !k.read[key] && isOurs(key) {
			err := k.restoreFile(ctx, storage, key, now)
			k.read[key] = err == nil
			errs = append(errs, err)
		}
	}
	return cmp.Or(errs...)
}

func (k *Keeper) restoreFile(ctx context.Context, storage Storage, key string, now time.Time) error {
	data, err := storage.Load(ctx, key)
	if err != nil {
		return err
	}
	var cause error
	if s, isBucket := spanOf(path.Base(key)); isBucket {
		cause = k.restoreBucket(s, data)
	} else {
		cause = k.restoreBans(data)
	}
	if cause == nil {
		return nil
	}
	newKey := fmt.Sprintf("%s.set-aside-%d", key, now.UnixNano())
	if err := storage.Store(ctx, newKey, data); err != nil {
		return fmt.Errorf("%s cannot be read (%w), or set aside: %w", key, cause, err)
	}
	k.SetAside(key, newKey, cause)
	return storage.Delete(ctx, key)
}

func decode(data []byte, into any, version *int, known int) error {
	err := json.Unmarshal(data, into)
	if *version != known && (err == nil || *version > known) {
		return fmt.Errorf("it has version %d, and this one reads version %d", *version, known)
	}
	return err
}

func (k *Keeper) restoreBucket(s span, data []byte) error {
	b := new(bucket)
	if err := cmp.Or(decode(data, b, &b.Version, bucketVersion), b.each(func(key, *tally) bool { return true })); err != nil {
		return err
	}
	t := k.Traffic
	t.settling.Lock()
	defer t.settling.Unlock()
	k.stored[s] = b
	if sinceStart := t.buckets[s]; sinceStart != nil {
		b = b.with(s, time.Duration(sinceStart.Counted*float64(time.Second)), sinceStart.unpack())
	}
	t.buckets[s] = b
	return nil
}

func (k *Keeper) restoreBans(data []byte) error {
	var stored storedBans
	if err := decode(data, &stored, &stored.Version, bansVersion); err != nil {
		return err
	}
	for _, ban := range stored.Bans {
		if ban.Network.IsValid() {
			k.Bans.Merge(ban)
		}
	}
	return nil
}

func (k *Keeper) storeBans(ctx context.Context, storage Storage, now time.Time) error {
	version := k.Bans.Version()
	if version == k.bansSeen && (k.firstEnd.IsZero() || now.Before(k.firstEnd)) {
		return nil
	}
	records := k.Bans.Records(now)
	if err := k.store(ctx, storage, bansName, storedBans{bansVersion, records}); err != nil {
		return err
	}
	k.bansSeen, k.firstEnd = version, time.Time{}
	if len(records) > 0 {
		k.firstEnd = slices.MinFunc(records, func(a, b pace.Ban) int { return a.Until.Compare(b.Until) }).Until
	}
	return nil
}

func (k *Keeper) storeBuckets(ctx context.Context, storage Storage) error {
	k.Traffic.settling.Lock()
	buckets := maps.Clone(k.Traffic.buckets)
	k.Traffic.settling.Unlock()
	// What has expired goes first, which may make room.
	for s := range k.stored {
		if buckets[s] == nil && storage.Delete(ctx, path.Join(k.Folder, s.fileName())) == nil {
			delete(k.stored, s)
		}
	}
	for s, b := range buckets {
		if k.stored[s] == b {
			continue
		}
		if err := k.store(ctx, storage, s.fileName(), b.forStorage()); err != nil {
			return err
		}
		k.stored[s] = b
	}
	return nil
}

func (k *Keeper) store(ctx context.Context, storage Storage, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return storage.Store(ctx, path.Join(k.Folder, name), data)
}
