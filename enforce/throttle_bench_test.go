package enforce

import (
	"testing"
	"time"
)

// BenchmarkState shows what pace and bans add to a decision, with all cores on one budget.
func BenchmarkState(b *testing.B) {
	for name, config := range map[string]Config{"neither": {}, "pace": {Rates: []Rate{{"ai", 1e6, Duration(time.Second)}}}, "bans": {Traps: maze}} {
		b.Run(name, func(b *testing.B) {
			p, state, trapped := compile(b, config, ""), newState(), get(chrome, "/maze/")
			trapped.Address.IP = trapped.Address.IP.Next()
			state.decide(p, trapped)
			b.RunParallel(func(pb *testing.PB) {
				r := get("GPTBot/1.2", "/page")
				for r.Time = state.now; pb.Next(); r.Time = r.Time.Add(time.Millisecond) {
					p.Decide(r, &state.State)
				}
			})
		})
	}
}
