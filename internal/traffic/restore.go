package traffic

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"time"
)

// restore reads those of the folder's files that it has not yet, and forgets those that are gone.
func (k *Keeper) restore(ctx context.Context, keys []string, now time.Time) (err error) {
	// The bans come first, since they decide requests.
	slices.Sort(keys)
	files := map[string]file{}
	for _, key := range slices.Backward(keys) {
		f, isKnown := k.files[path.Base(key)]
		if isOurs(key) && (!isKnown || f.isUnread) {
			var failure error
			f.bucket, failure = k.restoreFile(ctx, key, now)
			f.isUnread, err = failure != nil, cmp.Or(err, failure)
		}
		files[path.Base(key)] = f
	}
	k.files = files
	return err
}

// restoreFile returns the traffic's bucket, if the file has all of its counts.
func (k *Keeper) restoreFile(ctx context.Context, key string, now time.Time) (held *bucket, err error) {
	data, err := k.storage.Load(ctx, key)
	if err != nil {
		return nil, err
	}
	var cause error
	if s, isBucket := spanOf(path.Base(key)); isBucket {
		held, cause = k.restoreBucket(s, data)
	} else {
		cause = k.restoreBans(data)
	}
	if cause == nil {
		return held, nil
	}
	newKey := fmt.Sprintf("%s.set-aside-%d", key, now.UnixNano())
	if err := k.storage.Store(ctx, newKey, data); err != nil {
		return nil, fmt.Errorf("%s cannot be read (%w), or set aside: %w", key, cause, err)
	}
	k.setAside(key, newKey, cause)
	return nil, k.storage.Delete(ctx, key)
}

func (k *Keeper) restoreBucket(s span, data []byte) (held *bucket, err error) {
	stored := new(bucket)
	if err := cmp.Or(decode(data, stored, &stored.Version, bucketVersion), stored.each(func(key, *tally) bool { return true })); err != nil {
		return nil, err
	}
	t := k.traffic
	t.settling.Lock()
	defer t.settling.Unlock()
	own := t.buckets[s]
	if own == nil {
		t.buckets[s] = stored
		return stored, nil
	}
	b := own.joined(s, stored)
	t.buckets[s] = b
	if b.compare(stored) > 0 {
		return nil, nil
	}
	return b, nil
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
