package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/caddyrobots/caddy-robots/enforce/pace"
)

// takeScript is pace.Memory's Take, atomic over several limits and on Redis's
// clock, so that the nodes' clocks need not agree. Times are in microseconds.
var takeScript = redis.NewScript(`
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local wait, full = 0, {}
for i, key in ipairs(KEYS) do
	local interval, burst = tonumber(ARGV[2 * i - 1]), tonumber(ARGV[2 * i])
	local was = tonumber(redis.call('GET', key)) or 0
	-- A budget that seems emptier than empty has seen the clock step back.
	if was > now + burst * interval then
		was = now
	end
	full[i] = math.max(was, now) + interval
	wait = math.max(wait, full[i] - now - burst * interval)
end
if wait == 0 then
	for i, key in ipairs(KEYS) do
		redis.call('SET', key, string.format('%.0f', full[i]), 'PX', string.format('%.0f', (full[i] - now) / 1e3 + 1))
	end
end
return wait
`)

// Take implements [pace.Limiter], always by the present time, as Redis does. After one
// slow answer, requests use the local budgets until the heartbeat finds Redis answering again.
func (n *Node) Take(key pace.Key, limits pace.Limits, _ time.Time) time.Duration {
	now := time.Now()
	if !n.answering.Load() {
		return n.local.Take(key, limits, now)
	}
	var keys []string
	var args []any
	for _, l := range limits {
		if l.Burst > 0 {
			keys = append(keys, fmt.Sprintf("%space:{%s/%s/%x/%t}:%d/%s", prefix, key.Site, key.Bot, key.Network[:6], key.Verified, l.Burst, l.Interval))
			args = append(args, l.Interval.Microseconds(), l.Burst)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	wait, err := takeScript.Run(ctx, n.client, keys, args...).Int64()
	if err != nil {
		if n.answering.Swap(false) {
			n.failures.Add(1)
		}
		return n.local.Take(key, limits, now)
	}
	if wait == 0 {
		// So that an outage does not begin with a full budget.
		n.local.Take(key, limits, now)
	}
	return time.Duration(wait) * time.Microsecond
}

// probe runs the script on a key of its own. A ping would not do: a replica,
// or a server that is out of memory, answers that and refuses to write.
func (n *Node) probe(ctx context.Context) error {
	start := time.Now()
	if err := takeScript.Run(ctx, n.client, []string{prefix + "probe"}, 1, 1000).Err(); err != nil {
		return err
	}
	n.checked.Store(time.Now().UnixNano())
	if took := time.Since(start); took < requestTimeout {
		n.answering.Store(true)
		if n.slowProbes >= tooSlowAfter {
			n.report(nil)
		}
		n.slowProbes = 0
	} else if n.slowProbes++; n.slowProbes >= tooSlowAfter {
		if n.failures.Add(1); n.slowProbes == tooSlowAfter {
			n.report(fmt.Errorf("it takes %s to answer, and a request waits only %s; bans are still shared", took.Round(time.Millisecond), requestTimeout))
		}
	}
	return nil
}
