package sitefile

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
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
	c, _ := s.Get(context.Background(), &Visitor{Origin: origin, Site: w}, Wait)
	return c.Policy.Start()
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
		w.serves(closesA)
		time.Sleep(overdueAfter)
		if got := w.get(s, home); got != closesA {
			t.Fatalf("an overdue copy is in force: %q", got)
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
		if _, failures, _ := reloaded.Health(); failures != 8 {
			t.Errorf("%d failures", failures)
		}
	})
}

func TestASiteThatHangsDelaysBotsOnceAndPeopleNever(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(enforce.Config{})
		w.answers(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		s := w.source(NewTable(nil))
		waits := func(need Need) time.Duration {
			start := time.Now()
			s.Get(t.Context(), &Visitor{Origin: home, Site: w}, need)
			return time.Since(start)
		}
		if person, bot := waits(Renew), waits(Wait); person != 0 || bot != longestWait {
			t.Errorf("a person waits %s, and a bot %s", person, bot)
		}
		time.Sleep(time.Minute)
		if again := waits(Wait); again != 0 || w.fetches.Load() < 1 {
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
		time.Sleep(idleAfter + time.Second)
		w.get(s, Origin{"https", "old5"})
		fill("new")
		if !has("old0") || !has("old5") || has("old6") || !has("new5") {
			t.Errorf("kept: the first host %t, one in use %t, an idle one %t, a new one %t", has("old0"), has("old5"), has("old6"), has("new5"))
		}
	})
}

func TestMadeUpHostsAreFetchedAtALimitedRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(enforce.Config{})
		s := w.source(NewTable(nil))
		for i := range 3000 {
			w.get(s, Origin{"https", fmt.Sprint("page", i)})
			w.visit(s, &Visitor{Origin: Origin{"https", fmt.Sprint("file", i)}}, closesA)
			time.Sleep(time.Millisecond)
		}
		if n := w.fetches.Load(); n > 1+newHostsAtOnce+3*newHostsPerSecond {
			t.Errorf("%d fetches", n)
		}
		if got := w.get(s, Origin{"https", "file2999"}); got != closesA {
			t.Errorf("a host that has shown a file is not enforced: %q", got)
		}
	})
}

// visit asks for the robots.txt, of a site that gives this visitor a text of its own.
func (w *world) visit(s *Source, v *Visitor, text string) {
	defer synctest.Wait()
	v.Site = w
	own := http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, text) })
	_ = s.Serve(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/robots.txt", nil), v, v.String(), own)
}

func TestACrawlersOwnAnswerHoldsForItAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, table := newWorld(enforce.Config{}), NewTable(nil)
		s := w.source(table)
		from := func(bot, network string) *Visitor {
			return &Visitor{Origin: home, Bot: bots.Builtin().Lookup(bot), Network: netip.MustParsePrefix(network), Site: w}
		}
		expect := func(when, bot string, want int) {
			t.Helper()
			c, served := s.Get(t.Context(), from(bot, "192.0.2.0/24"), Wait)
			if synctest.Wait(); len(served) != want || c.Text != closesA {
				t.Errorf("%s: %s has %d answers, and the copy is %q", when, bot, len(served), c.Text)
			}
		}
		for range 100 {
			w.visit(s, from("Googlebot", "203.0.113.0/24"), "User-agent: *\nDisallow: /b")
			w.visit(s, from("bingbot", "203.0.113.0/24"), closesA+"# made just now")
		}
		if n := w.fetches.Load(); n > fetchesAtOnce {
			t.Errorf("%d fetches", n)
		}
		w.visit(s, from("Googlebot", "198.51.100.0/24"), closesA)
		s = w.source(NewTable(table))
		expect("after a fake's visit and a reload", "Googlebot-Image", 1)
		expect("with the same rules", "bingbot", 0)
		w.visit(s, from("Googlebot", "203.0.113.0/24"), closesA)
		expect("once it has the common file", "Googlebot", 0)
	})
}
