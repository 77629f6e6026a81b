package traffic

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"
)

// restore reads those of the folder's files that are not known, and has the missing ones written again.
func (k *Keeper) restore(ctx context.Context, keys []string, now time.Time) error {
	var errs []error
	isThere := map[string]bool{}
	// The bans come first, since they decide requests.
	slices.Sort(keys)
	for _, key := range slices.Backward(keys) {
		name := path.Base(key)
		isThere[name] = true
		if isOurs(key) && !k.known[name] {
			err := k.restoreFile(ctx, key, now)
			k.known[name], errs = err == nil, append(errs, err)
		}
	}
	for name := range k.sums {
		if !isThere[name] {
			k.markChanged(name)
		}
	}
	maps.DeleteFunc(k.known, func(name string, isKnown bool) bool { return !isKnown && !isThere[name] })
	return cmp.Or(errs...)
}

// markChanged has a file written again, or deleted if it has expired.
func (k *Keeper) markChanged(name string) {
	if s, isBucket := spanOf(name); isBucket {
		k.stored[s] = nil
	} else {
		k.bansSeen = 0
	}
}

func (k *Keeper) restoreFile(ctx context.Context, key string, now time.Time) error {
	data, err := k.storage.Load(ctx, key)
	name := path.Base(key)
	sum := sumOf(name, data)
	if err != nil || sum == k.sums[name] {
		return err
	}
	k.markChanged(name)
	var cause error
	switch s, isBucket := spanOf(name); {
	case !isBucket:
		cause = k.restoreBans(data)
	case !k.earlier[sum]:
		cause = k.restoreBucket(s, data)
	}
	if cause == nil {
		k.sums[name] = sum
		return nil
	}
	newKey := fmt.Sprintf("%s.set-aside-%d", key, now.UnixNano())
	if err := k.storage.Store(ctx, newKey, data); err != nil {
		return fmt.Errorf("%s cannot be read (%w), or set aside: %w", key, cause, err)
	}
	k.setAside(key, newKey, cause)
	return k.storage.Delete(ctx, key)
}

func (k *Keeper) restoreBucket(s span, data []byte) error {
	b := new(bucket)
	if err := cmp.Or(decode(data, b, &b.Version, bucketVersion), b.each(func(key, *tally) bool { return true })); err != nil {
		return err
	}
	t := k.traffic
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
			k.bans.Merge(ban)
		}
	}
	return nil
}
