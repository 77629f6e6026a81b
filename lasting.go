package caddyrobots

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/redis/go-redis/v9"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/enforce/pace/cluster"
	"github.com/caddyrobots/caddy-robots/enforce/refresh"
	"github.com/caddyrobots/caddy-robots/inspect"
)

// pool carries state from one configuration to the next, across a reload.
var pool = caddy.NewUsagePool()

// pooled is a value in the pool. close may be nil.
type pooled[T any] struct {
	value T
	close func() error
}

func (p pooled[T]) Destruct() error {
	if p.close == nil {
		return nil
	}
	return p.close()
}

// hold returns the pool's value for a key, and keeps it until the app is cleaned up.
func hold[T any](a *App, key string, create func() pooled[T]) T {
	// The constructor does not fail.
	value, _, _ := pool.LoadOrNew(key, func() (caddy.Destructor, error) { return create(), nil })
	a.held = append(a.held, key)
	return value.(pooled[T]).value
}

func (a *App) release() (err error) {
	for _, key := range slices.Backward(a.held) {
		_, failed := pool.Delete(key)
		err = errors.Join(err, failed)
	}
	a.held = nil
	return err
}

// lasting is the state that does not depend on the configuration.
type lasting struct {
	registry     refresh.Registry
	client       *http.Client
	runningHosts atomic.Pointer[hostTable]
	budgets      *pace.Memory
	bans         *pace.Bans
	traffic      *inspect.Traffic
	since        time.Time
	clusters     sync.Map // of *cluster.Node, each of which hears of bans
}

func newLasting() pooled[*lasting] {
	l := &lasting{
		// Downloads are hours apart, so no connection is worth keeping.
		client:  &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}},
		budgets: new(pace.Memory), bans: pace.NewBans(),
		traffic: inspect.NewLiveTraffic(), since: time.Now(),
	}
	l.bans.OnChange = func(ban pace.Ban) {
		for node := range l.clusters.Range {
			node.(*cluster.Node).Share(ban)
		}
	}
	return pooled[*lasting]{value: l}
}

func (a *App) holdDNS() *identity.DNS {
	return hold(a, "dns "+a.Resolver, func() pooled[*identity.DNS] {
		resolver := &net.Resolver{PreferGo: true, StrictErrors: true}
		if address, err := resolverAddress(a.Resolver); err == nil {
			resolver.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, address)
			}
		}
		return pooled[*identity.DNS]{value: identity.NewDNS(resolver, time.Now)}
	})
}

func (a *App) holdCluster() (*cluster.Node, error) {
	address, err := caddy.NewReplacer().ReplaceOrErr(a.Redis, true, true)
	if err != nil {
		return nil, err
	}
	options, err := cluster.ParseURL(address)
	if err != nil {
		return nil, err
	}
	quietRedis.Do(func() { redis.SetLogger(redisLogger{}) })
	l := a.lasting
	return hold(a, "redis "+address, func() pooled[*cluster.Node] {
		node := cluster.New(options, l.budgets, l.bans, func(err error) {
			// The node outlives this configuration and its logger.
			if logger := caddy.Log().Named(appName).With(zap.String("redis", options.Addr)); err != nil {
				logger.Warn("Redis is unavailable: going on with this node's own pace and bans", zap.Error(err))
			} else {
				logger.Info("Redis is back")
			}
		})
		l.clusters.Store(node, nil)
		return pooled[*cluster.Node]{node, func() error {
			l.clusters.Delete(node)
			return node.Close()
		}}
	}), nil
}

var quietRedis sync.Once

// redisLogger takes go-redis's line for each failed attempt off standard error.
type redisLogger struct{}

func (redisLogger) Printf(_ context.Context, format string, args ...any) {
	caddy.Log().Named("redis").Sugar().Debugf(format, args...)
}
