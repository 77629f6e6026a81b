package sitefile

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
)

const closesA = "User-agent: *\nDisallow: /a\n"

var home = Origin{"https", "example.com"}

// world is a site and a compiler, for a source to stand between.
type world struct {
	own     *enforce.Policy
	fetches atomic.Int32
	site    atomic.Pointer[http.HandlerFunc]
}

func newWorld(c enforce.Config) *world {
	w := new(world)
	w.own, _ = enforce.Compile(c)
	w.serves(closesA)
	return w
}

func (w *world) Own() *enforce.Policy { return w.own }

func (w *world) With(text, _ string) *enforce.Policy {
	if text == "" {
		return w.own
	}
	return w.own.With(text, bots.Builtin())
}

func (w *world) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	w.fetches.Add(1)
	(*w.site.Load())(rw, r)
}

func (w *world) answers(site http.HandlerFunc) { w.site.Store(&site) }

func (w *world) serves(text string) {
	w.answers(func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, text) })
}

func (w *world) source(t *Table) *Source { return t.Source("server", w, zap.NewNop()) }

// get returns the starting file that a bot's request meets, once all that it set off has ended.
func (w *world) get(s *Source, origin Origin) string {
	defer synctest.Wait()
	return s.Get(context.Background(), origin, w, true).Policy.Start()
}

func TestACopyIsRenewedWhenItIsDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(enforce.Config{})
		s := w.source(NewTable(nil))
		w.get(s, home)
		w.serves("Sitemap: /new")
		time.Sleep(renewAfter - time.Second)
		if got := w.get(s, home); got != closesA || w.fetches.Load() != 1 {
			t.Fatalf("early: %q after %d fetches", got, w.fetches.Load())
		}
		time.Sleep(time.Second)
		w.get(s, home)
		if got := w.get(s, home); got != "Sitemap: /new" || w.fetches.Load() != 2 {
			t.Fatalf("due: %q after %d fetches", got, w.fetches.Load())
		}
	})
}

func TestASiteThatFailsKeepsItsCopyAndIsAskedLessAndLess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, table := newWorld(enforce.Config{}), NewTable(nil)
		w.get(w.source(table), home)
		w.answers(func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusBadGateway) })
		reloaded := w.source(NewTable(table))
		for range 120 {
			if got := w.get(reloaded, home); got != closesA {
				t.Fatalf("got %q", got)
			}
			time.Sleep(time.Second)
		}
		// At 0, 1, 3, 7, 15, 31, 61 and 91 seconds.
		if _, failures := reloaded.Health(); failures != 8 {
			t.Errorf("%d failures", failures)
		}
	})
}

func TestASiteThatHangsDelaysBotsOnceAndPeopleNever(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(enforce.Config{})
		w.answers(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		s := w.source(NewTable(nil))
		waits := func(wait bool) time.Duration {
			start := time.Now()
			s.Get(t.Context(), home, w, wait)
			return time.Since(start)
		}
		if person, bot := waits(false), waits(true); person != 0 || bot != firstWait {
			t.Errorf("a person waits %s, and a bot %s", person, bot)
		}
		time.Sleep(time.Minute)
		if again := waits(true); again != 0 || w.fetches.Load() < 1 {
			t.Errorf("at the retry a bot waits %s", again)
		}
		time.Sleep(fetchTimeout)
	})
}

func TestIdleHostsMakeRoomAndThoseInUseStay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, table := newWorld(enforce.Config{}), NewTable(nil)
		w.serves(closesA + "#" + strings.Repeat(".", 200_000))
		s := w.source(table)
		fill := func(prefix string) {
			for i := range 30 {
				w.get(s, Origin{"https", fmt.Sprint(prefix, i)})
			}
		}
		has := func(host string) bool { return table.hosts[key{s, Origin{"https", host}}] != nil }
		fill("old")
		if !has("old5") || has("old20") || table.bytes > settledBudget+passingBudget {
			t.Fatalf("a full table has %d hosts in %d bytes", len(table.hosts), table.bytes)
		}
		time.Sleep(renewAfter + idleAfter + time.Second)
		w.get(s, Origin{"https", "old5"})
		fill("new")
		if !has("old0") || !has("old5") || has("old6") || !has("new5") {
			t.Errorf("kept: the first host %t, one in use %t, an idle one %t, a new one %t", has("old0"), has("old5"), has("old6"), has("new5"))
		}
	})
}
