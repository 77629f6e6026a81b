package caddyrobots

import (
	"io"
	"net/http"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/robots"
)

const tagHeader = "X-Robots-Tag"

// tagWriter adds X-Robots-Tag at the last moment, when the site's own is known.
// Every way to start a response passes through ensure. Hijack needs only Unwrap.
type tagWriter struct {
	caddyhttp.ResponseWriterWrapper
	tags robots.Directives
	done bool
	room [1]string // for the header's line
}

func newTagWriter(w http.ResponseWriter, tags robots.Directives) *tagWriter {
	return &tagWriter{ResponseWriterWrapper: caddyhttp.ResponseWriterWrapper{ResponseWriter: w}, tags: tags}
}

func (w *tagWriter) ensure() {
	if w.done {
		return
	}
	w.done = true
	h := w.Header()
	own := h[tagHeader]
	h[tagHeader] = w.tags.Without(robots.ParseDirectives(own)).AppendLines(append(w.room[:0], own...))
}

func (w *tagWriter) WriteHeader(status int) {
	// A 1xx response is not the final one, unless it switches protocols.
	if status >= http.StatusOK || status == http.StatusSwitchingProtocols {
		w.ensure()
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *tagWriter) Write(p []byte) (int, error) {
	w.ensure()
	return w.ResponseWriter.Write(p)
}

// ReadFrom keeps sendfile in use.
func (w *tagWriter) ReadFrom(r io.Reader) (int64, error) {
	w.ensure()
	return w.ResponseWriterWrapper.ReadFrom(r)
}

// FlushError is what http.ResponseController calls.
func (w *tagWriter) FlushError() error {
	w.ensure()
	return http.NewResponseController(w.ResponseWriter).Flush()
}
