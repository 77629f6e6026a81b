package app

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/certmagic"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/internal/traffic"
)

// syncInterval bounds what a crash can lose.
const syncInterval = time.Minute

// history keeps the traffic and the bans in the storage of whichever configuration is running.
type history struct {
	keeper  *traffic.Keeper
	storage atomic.Pointer[certmagic.Storage]
	place   place // that the keeper has

	begin   sync.Once
	stop    chan struct{}
	stopped sync.WaitGroup

	mu     sync.Mutex
	health refresh.Status
}

// place is a folder in one configuration's storage.
type place struct {
	storage *certmagic.Storage
	folder  string
}

func newHistory(counts *traffic.Traffic, bans *pace.Bans) *history {
	h := &history{stop: make(chan struct{}), health: refresh.Status{Kind: "history", Location: "storage"}}
	h.keeper = traffic.NewKeeper(counts, bans, func(key, newKey string, cause error) {
		logger().Error("a stored file cannot be read, and is set aside", zap.String("key", key), zap.String("new_key", newKey), zap.Error(cause))
	})
	return h
}

// start waits a little for what is stored, the first time that it is called.
func (h *history) start(storage certmagic.Storage) {
	h.storage.Store(&storage)
	h.begin.Do(func() {
		restored := make(chan struct{})
		h.stopped.Go(func() { h.run(restored) })
		select {
		case <-restored:
		case <-time.After(storageWait):
		}
	})
}

func (h *history) run(restored chan<- struct{}) {
	h.sync()
	close(restored)
	defer h.sync()
	for {
		// On the minute, so that people's requests are counted in their own hour.
		select {
		case <-time.After(time.Until(time.Now().Truncate(syncInterval).Add(syncInterval))):
			h.sync()
		case <-h.stop:
			return
		}
	}
}

// follow moves the keeper to the present storage and folder. Nodes may share a storage, so each has the folder
// of its instance ID. That is read each time, since on a first start Caddy may replace the ID that it has just made.
func (h *history) follow() {
	next := place{h.storage.Load(), cmp.Or(h.place.folder, "robots/traffic/default")}
	if id, err := caddy.InstanceID(); err == nil {
		next.folder = "robots/traffic/" + id.String()
	}
	if next != h.place {
		h.place = next
		h.keeper.MoveTo(*next.storage, next.folder)
	}
}

func (h *history) sync() {
	ctx, cancel := context.WithTimeout(context.Background(), storageTimeout)
	defer cancel()
	h.follow()
	err := h.keeper.Sync(ctx, time.Now())
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		h.health.Checked, h.health.Error = time.Now(), ""
		return
	}
	if h.health.Error == "" {
		logger().Warn("history and bans cannot be stored: they stay in memory, and are tried again each minute", zap.Error(err))
	}
	h.health.Failures, h.health.Error = h.health.Failures+1, err.Error()
}

func (h *history) status() refresh.Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.health
}

// close stores what is left.
func (h *history) close() error {
	close(h.stop)
	h.stopped.Wait()
	return nil
}
