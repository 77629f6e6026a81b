package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	keysKey = prefix + "pass-keys"
	// keysLifetime outlasts any pass. Each heartbeat renews it.
	keysLifetime = 30 * 24 * time.Hour
)

// exchangeKeys gives Redis the keys that it lacks, and takes its own. If two nodes
// write at once, the one that loses adds its keys at the next heartbeat.
//
// It reports whether Redis had none, as after a flush.
func (n *Node) exchangeKeys(ctx context.Context) error {
	data, err := n.client.Get(ctx, keysKey).Bytes()
	if err != nil && !errors.Is(err, redis.Nil) {
		return err
	}
	// A list that this node cannot read is left alone, and its passes are taken on trust.
	changed, unreadable := n.keys.Exchange(data, true)
	n.keys.CutOff.Store(unreadable != nil)
	if changed == nil {
		return n.client.Expire(ctx, keysKey, keysLifetime).Err()
	}
	return n.client.Set(ctx, keysKey, changed, keysLifetime).Err()
}
