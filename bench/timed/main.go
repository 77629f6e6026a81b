// Command timed is Caddy with this module and a stopwatch, which times the
// handlers between "stopwatch start" and "stopwatch stop". It needs GOMAXPROCS=1.
package main

import (
	"expvar"
	"net/http"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/caddyrobots/caddy-robots"
)

// interrupted is a lap so long that something else must have had the core.
const interrupted = 100 * time.Microsecond

var (
	laps, nanos = expvar.NewInt("laps"), expvar.NewInt("nanos")
	started     time.Time
)

// stopwatch does nothing for any other action, which shows what Caddy itself spends on a handler.
type stopwatch struct{ Action string }

func (stopwatch) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.stopwatch", New: func() caddy.Module { return new(stopwatch) }}
}

func (s stopwatch) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	switch s.Action {
	case "start":
		started = time.Now()
	case "stop":
		if lap := time.Since(started); lap < interrupted {
			laps.Add(1)
			nanos.Add(int64(lap))
		}
	}
	return next.ServeHTTP(w, r)
}

func main() {
	caddy.RegisterModule(stopwatch{})
	httpcaddyfile.RegisterHandlerDirective("stopwatch", func(h httpcaddyfile.Helper) (caddyhttp.MiddlewareHandler, error) {
		var s stopwatch
		h.Next()
		h.Args(&s.Action)
		return s, nil
	})
	caddycmd.Main()
}
