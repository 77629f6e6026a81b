package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/caddyrobots/caddy-robots/enforce/pace"
)

const (
	batchSize = 500
	// silence is how long a subscription may be quiet before it is pinged.
	silence = 5 * time.Second
)

// Share sends a ban that was made or lifted here to the other nodes. It never waits.
func (n *Node) Share(ban pace.Ban) {
	select {
	case n.outbox <- ban:
	default:
		n.overflow.Store(true)
	}
}

// channel has the database's number, since channels are common to all of them.
func (n *Node) channel() string { return fmt.Sprintf("%sbans:%d", prefix, n.client.Options().DB) }

// session subscribes, catches up, and then relays bans until anything fails.
// Whatever is missed between sessions, the next one's catching up makes good.
func (n *Node) session(ctx context.Context, joined func()) error {
	subscription := n.client.Subscribe(ctx, n.channel())
	defer subscription.Close()
	if _, err := subscription.ReceiveTimeout(ctx, backgroundTimeout); err != nil {
		return err
	}
	failed := make(chan error, 1)
	go func() { failed <- n.listen(ctx, subscription) }()
	if err := n.probe(ctx); err != nil {
		return err
	}
	if err := n.exchangeKeys(ctx); err != nil {
		return err
	}
	if err := n.catchUp(ctx); err != nil {
		return err
	}
	joined()

	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	var err error
	for err == nil {
		select {
		case ban := <-n.outbox:
			batch := []pace.Ban{ban}
			for len(batch) < batchSize && len(n.outbox) > 0 {
				batch = append(batch, <-n.outbox)
			}
			err = n.publish(ctx, batch)
		case <-ticker.C:
			err = n.beat(ctx)
		case err = <-failed:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// beat checks that Redis is fit, and makes good what it has lost or was never sent.
func (n *Node) beat(ctx context.Context) error {
	if err := n.probe(ctx); err != nil {
		return err
	}
	if err := n.exchangeKeys(ctx); err != nil {
		return err
	}
	isRemembered, err := n.client.Expire(ctx, n.marker, markerLifetime).Result()
	if err == nil && (n.overflow.Swap(false) || !isRemembered) {
		err = n.catchUp(ctx)
	}
	return err
}

func (n *Node) listen(ctx context.Context, subscription *redis.PubSub) error {
	for pinged := false; ; {
		received, err := subscription.ReceiveTimeout(ctx, silence)
		var timeout interface{ Timeout() bool }
		switch message, isMessage := received.(*redis.Message); {
		case isMessage:
			n.merge(message.Payload)
		case errors.As(err, &timeout) && timeout.Timeout() && !pinged:
			pinged = true
			if err := subscription.Ping(ctx); err != nil {
				return err
			}
			continue
		case err != nil:
			return err
		}
		pinged = false
	}
}

// merge takes in a record, and returns it. One that is unreadable is zero.
func (n *Node) merge(record string) pace.Ban {
	var ban pace.Ban
	if json.Unmarshal([]byte(record), &ban) != nil || !ban.Network.IsValid() {
		return pace.Ban{}
	}
	n.bans.Merge(ban)
	return ban
}

// catchUp takes in the cluster's bans, and sends it those that it lacks.
func (n *Node) catchUp(ctx context.Context) error {
	for len(n.outbox) > 0 {
		<-n.outbox
	}
	if err := n.client.Set(ctx, n.marker, "", markerLifetime).Err(); err != nil {
		return err
	}
	theirs := map[pace.BanKey]time.Time{}
	for cursor, more := uint64(0), true; more && len(theirs) < 2*pace.MaxBans; more = cursor != 0 {
		keys, next, err := n.client.Scan(ctx, cursor, prefix+"ban:*", batchSize).Result()
		if cursor = next; err != nil {
			return err
		} else if len(keys) == 0 {
			continue
		}
		records, err := n.client.MGet(ctx, keys...).Result()
		if err != nil {
			return err
		}
		for _, record := range records {
			text, _ := record.(string)
			ban := n.merge(text)
			theirs[ban.BanKey] = ban.Since
		}
	}
	news := slices.DeleteFunc(n.bans.Records(time.Now()), func(ban pace.Ban) bool { return !ban.Since.After(theirs[ban.BanKey]) })
	for batch := range slices.Chunk(news, batchSize) {
		if err := n.publish(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) publish(ctx context.Context, bans []pace.Ban) error {
	_, err := n.client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, ban := range bans {
			record, err := json.Marshal(ban)
			if err != nil {
				return err
			}
			key := fmt.Sprintf("%sban:%s:%t:%s", prefix, ban.Network, ban.LabelOnly, ban.Trap)
			pipe.Set(ctx, key, record, max(time.Until(ban.Until), time.Millisecond))
			pipe.Publish(ctx, n.channel(), record)
		}
		return nil
	})
	return err
}
