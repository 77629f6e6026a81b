package app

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

	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/cluster"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/internal/sitefile"
	"github.com/caddyrobots/caddy-robots/internal/traffic"
	"github.com/caddyrobots/caddy-robots/internal/verify"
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

// shared is the state that all configurations have in common, so that a reload keeps it.
type shared struct {
	registry     refresh.Registry
	client       *http.Client
	runningFiles atomic.Pointer[sitefile.Table]
	budgets      *pace.Memory
	keys         *challenge.Keys
	Bans         *pace.Bans
	Traffic      *traffic.Traffic
	Since        time.Time
	history      *history
	clusters     sync.Map // of *cluster.Node, each of which hears of bans
}

// logger is for what outlives a configuration, and so cannot use its logger.
func logger() *zap.Logger { return caddy.Log().Named(Name) }

func newShared() pooled[*shared] {
	s := &shared{
		// Downloads are hours apart, so no connection is worth keeping.
		client:  &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}},
		budgets: new(pace.Memory), keys: new(challenge.Keys), Bans: pace.NewBans(),
		Traffic: traffic.New(int(traffic.Month)), Since: time.Now(),
	}
	s.history = newHistory(s.Traffic, s.Bans)
	s.Bans.OnChange = func(ban pace.Ban) {
		for node := range s.clusters.Range {
			node.(*cluster.Node).Share(ban)
		}
	}
	return pooled[*shared]{s, s.history.close}
}

func (a *App) holdDNS() *verify.DNS {
	return hold(a, "dns "+a.Resolver, func() pooled[*verify.DNS] {
		resolver := &net.Resolver{PreferGo: true, StrictErrors: true}
		if address, err := resolverAddress(a.Resolver); err == nil {
			resolver.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, address)
			}
		}
		return pooled[*verify.DNS]{value: verify.NewDNS(resolver, time.Now)}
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
	quietRedis()
	s := a.shared
	return hold(a, "redis "+address, func() pooled[*cluster.Node] {
		node := cluster.New(options, s.budgets, s.Bans, s.keys, func(err error) {
			if logger := logger().With(zap.String("redis", options.Addr)); err != nil {
				logger.Warn("Redis is unavailable: going on with this node's own pace and bans", zap.Error(err))
			} else {
				logger.Info("Redis is back")
			}
		})
		s.clusters.Store(node, nil)
		return pooled[*cluster.Node]{node, func() error {
			s.clusters.Delete(node)
			return node.Close()
		}}
	}), nil
}

// quietRedis waits for a store to be configured, since the logger is that of every module which uses go-redis.
var quietRedis = sync.OnceFunc(func() { redis.SetLogger(redisLogger{}) })

// redisLogger takes go-redis's line for each failed attempt off standard error.
type redisLogger struct{}

func (redisLogger) Printf(_ context.Context, format string, args ...any) {
	caddy.Log().Named("redis").Sugar().Debugf(format, args...)
}
