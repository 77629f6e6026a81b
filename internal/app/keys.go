package app

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/challenge"
)

const (
	// storageWait is how long a load waits for Caddy's storage, and storageTimeout how long work in the background does.
	storageWait    = 2 * time.Second
	storageTimeout = 30 * time.Second
	keysInterval   = 30 * time.Second
)

// readKeys takes up the stored keys before the first request, so that passes outlive a restart.
func (a *App) readKeys() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		// keepKeys tries again, and reports what is wrong.
		if data, err := a.ctx.Storage().Load(a.ctx, challenge.StorageKey); err == nil {
			_, _ = a.keys.Exchange(data, a.cluster == nil)
		}
	}()
	select {
	case <-done:
	case <-time.After(storageWait):
	}
}

// keepKeys keeps the keys in step with Caddy's storage, which other nodes may share, until the configuration ends.
func (a *App) keepKeys() {
	for failing := false; ; {
		err := a.storeKeys()
		if err != nil && !failing && a.ctx.Err() == nil {
			a.logger.Warn("the keys of the challenge's passes are not stored, so a restart may check everyone again",
				zap.String("key", challenge.StorageKey), zap.Error(err))
		}
		failing = err != nil
		select {
		case <-time.After(keysInterval):
		case <-a.ctx.Done():
			return
		}
	}
}

func (a *App) storeKeys() error {
	ctx, cancel := context.WithTimeout(a.ctx, storageTimeout)
	defer cancel()
	storage := a.ctx.Storage()
	exchange := func() ([]byte, error) {
		data, err := storage.Load(ctx, challenge.StorageKey)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		return a.keys.Exchange(data, a.cluster == nil)
	}
	if changed, err := exchange(); changed == nil {
		return err
	}
	// Nodes that start together must not overwrite each other's keys.
	if err := storage.Lock(ctx, "robots_pass_keys"); err != nil {
		return err
	}
	changed, err := exchange()
	if changed != nil {
		err = storage.Store(ctx, challenge.StorageKey, changed)
	}
	return errors.Join(err, storage.Unlock(context.WithoutCancel(ctx), "robots_pass_keys"))
}
