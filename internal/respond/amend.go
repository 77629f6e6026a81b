package respond

import (
	"io"
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/robots"
)

const tagHeader = "X-Robots-Tag"

// Amender changes the response's header at the last moment, when the site's own is known.
// Every way to start a response passes through ensure. Hijack needs only Unwrap.
type Amender struct {
	caddyhttp.ResponseWriterWrapper
	visit *app.Visit
	done  bool
}

// Amend returns a writer that adds the visit's X-Robots-Tag, and its ticket to a redirect. It is nil
// if there is neither. The caller must call Finish.
func Amend(w http.ResponseWriter, v *app.Visit) *Amender {
	if len(v.Tags) == 0 && !v.ByTicket {
		return nil
	}
	return &Amender{ResponseWriterWrapper: caddyhttp.ResponseWriterWrapper{ResponseWriter: w}, visit: v}
}

// Finish amends the header for a handler that has returned an error, or written nothing.
func (w *Amender) Finish() { w.ensure() }

func (w *Amender) ensure() {
	if w.done {
		return
	}
	w.done = true
	h := w.Header()
	if own, tags := h[tagHeader], w.visit.Tags; len(tags) > 0 {
		h[tagHeader] = tags.Without(robots.ParseDirectives(own)).AppendLines(slices.Clip(own))
	}
	if location := h.Get("Location"); location != "" && w.visit.ByTicket && !w.visit.Action.Refuses() {
		h.Set("Location", w.visit.WithTicket(location))
	}
}

// WriteHeader implements http.ResponseWriter.
func (w *Amender) WriteHeader(status int) {
	// A 1xx response is not the final one, unless it switches protocols.
	if status >= http.StatusOK || status == http.StatusSwitchingProtocols {
		w.ensure()
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *Amender) Write(p []byte) (int, error) {
	w.ensure()
	return w.ResponseWriter.Write(p)
}

// ReadFrom keeps sendfile in use.
func (w *Amender) ReadFrom(r io.Reader) (int64, error) {
	w.ensure()
	return w.ResponseWriterWrapper.ReadFrom(r)
}

// FlushError is what http.ResponseController calls.
func (w *Amender) FlushError() error {
	w.ensure()
	return http.NewResponseController(w.ResponseWriter).Flush()
}
