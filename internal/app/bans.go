package app

import (
	"net/netip"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce/pace"
)

// A flood of bans must not become a flood of log.
const (
	banLinesAtOnce    = 100
	banLinesPerSecond = 1
)

// ActiveBans returns those that can refuse or label a request, the newest first. A ban whose trap is gone cannot.
func (a *App) ActiveBans() []pace.Ban {
	inForce := map[pace.BanKey]bool{}
	for _, site := range a.sites {
		for _, trap := range site.Traps {
			inForce[pace.BanKey{Trap: trap.Pattern, LabelOnly: site.Action.Tag}] = true
			for _, action := range site.Actions {
				inForce[pace.BanKey{Trap: trap.Pattern, LabelOnly: action.Tag}] = true
			}
		}
	}
	return slices.DeleteFunc(a.Bans.Active(time.Now()), func(ban pace.Ban) bool { return !inForce[pace.BanKey{Trap: ban.Trap, LabelOnly: ban.LabelOnly}] })
}

// announce logs a ban that was made or lifted here, and emits its event.
func (a *App) announce(ban pace.Ban) {
	name, message := "robots_ban", "banned by a trap"
	if ban.Lifted {
		name, message = "robots_unban", "ban lifted"
	}
	if a.banLog.Allow() {
		a.logger.Info(message, zap.Stringer("network", ban.Network), zap.String("trap", ban.Trap), zap.Time("until", ban.Until),
			zap.Bool("label_only", ban.LabelOnly), zap.Uint64("unlogged_before", a.bansUnlogged.Swap(0)))
	} else {
		a.bansUnlogged.Add(1)
	}
	if a.events.ShouldEmit(name) {
		a.events.Emit(a.ctx, name, map[string]any{
			"network": ban.Network.String(), "trap": ban.Trap, "until": ban.Until.Format(time.RFC3339), "label_only": ban.LabelOnly,
		})
	}
}

// Lift ends the bans that overlap a network, and returns them.
func (a *App) Lift(network netip.Prefix) []pace.Ban {
	lifted := a.Bans.Lift(network, time.Now())
	for _, ban := range lifted {
		ban.Lifted = true
		a.announce(ban)
	}
	return lifted
}
