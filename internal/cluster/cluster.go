// Package cluster shares budgets, bans and the keys of passes among nodes through Redis or Valkey.
// Each node keeps a copy of both, and goes on with that while Redis is away.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
)

// prefix starts every key and channel. Its version is that of their formats.
const prefix = "caddy-robots:v1:"

const (
	// requestTimeout is how long a crawler's request waits for Redis.
	requestTimeout    = 25 * time.Millisecond
	backgroundTimeout = 2 * time.Second
	markerLifetime    = time.Minute
	heartbeat         = 250 * time.Millisecond
	// tooSlowAfter is how many slow heartbeats in a row are an outage.
	tooSlowAfter = 8
)

// Node is one process's membership of a cluster. It is a [pace.Limiter].
type Node struct {
	options *redis.Options
	client  *redis.Client
	local   *pace.Memory
	bans    *pace.Bans
	keys    *challenge.Keys
	report  func(error)
	// marker is a key of this node's own. If it is gone, so are the bans that the node has sent.
	marker string

	answering  atomic.Bool // Redis is fit to be asked on a request's time
	outbox     chan pace.Ban
	overflow   atomic.Bool // the outbox dropped a ban
	checked    atomic.Int64
	failures   atomic.Uint64
	slowProbes int // in a row

	join    sync.Once
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// ParseURL reads a redis://, rediss:// or unix:// URL. Its error does not hold the password.
func ParseURL(address string) (*redis.Options, error) {
	options, err := redis.ParseURL(address)
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		err = errors.New("it is malformed; percent-encode any special character in the password")
	}
	if err != nil {
		return nil, fmt.Errorf("not a URL such as redis://:password@host:6379/0: %w", err)
	}
	return options, nil
}

// New returns a node that uses the local state until [Node.Join].
// report is told when Redis is lost and, with a nil error, when it is back.
func New(options *redis.Options, local *pace.Memory, bans *pace.Bans, keys *challenge.Keys, report func(error)) *Node {
	options.ContextTimeoutEnabled = true
	options.MaxRetries, options.DialerRetries = -1, 1
	options.DialTimeout, options.ReadTimeout, options.WriteTimeout = backgroundTimeout, backgroundTimeout, backgroundTimeout
	// A TLS handshake would not fit into a request's time.
	options.MinIdleConns = max(options.MinIdleConns, 2)
	return &Node{options: options, local: local, bans: bans, keys: keys, report: report, marker: prefix + "node:" + rand.Text(), outbox: make(chan pace.Ban, 4096)}
}

// Join connects in the background, unless it has, and keeps the bans in step with the cluster's.
func (n *Node) Join() {
	n.join.Do(func() {
		ctx, cancel := context.WithCancel(context.Background())
		n.client, n.cancel = redis.NewClient(n.options), cancel
		n.running.Go(func() { n.run(ctx) })
	})
}

// Close leaves the cluster.
func (n *Node) Close() error {
	if n.join.Do(func() {}); n.client == nil {
		return nil
	}
	n.cancel()
	defer n.running.Wait()
	return n.client.Close()
}

// Status returns when Redis last answered, and how often it has failed to.
func (n *Node) Status() refresh.Status {
	s := refresh.Status{Kind: "store", Location: "redis", Failures: n.failures.Load()}
	if nanos := n.checked.Load(); nanos != 0 {
		s.Checked = time.Unix(0, nanos)
	}
	if s.Failures > 0 && !n.answering.Load() {
		s.Error = "it is unavailable or slow"
	}
	return s
}

func (n *Node) run(ctx context.Context) {
	lost := false
	for {
		err := n.session(ctx, func() {
			if lost {
				lost = false
				n.report(nil)
			}
		})
		n.answering.Store(false)
		if ctx.Err() != nil {
			return
		}
		n.failures.Add(1)
		n.keys.CutOff.Store(true)
		if !lost {
			lost = true
			n.report(err)
		}
		select {
		case <-time.After(heartbeat):
		case <-ctx.Done():
			return
		}
	}
}
