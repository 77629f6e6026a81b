package respond

import (
	"io"
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/robots"
)

const tagHeader = "X-Robots-Tag"

// TagWriter adds X-Robots-Tag at the last moment, when the site's own is known.
// Every way to start a response passes through ensure. Hijack needs only Unwrap.
type TagWriter struct {
	caddyhttp.ResponseWriterWrapper
	tags robots.Directives
	done bool
}

// WithTags returns a writer whose response has the tags. The caller must call Finish.
func WithTags(w http.ResponseWriter, tags robots.Directives) *TagWriter {
	return &TagWriter{ResponseWriterWrapper: caddyhttp.ResponseWriterWrapper{ResponseWriter: w}, tags: tags}
}

// Finish adds the tags for a handler that has returned an error, or written nothing.
func (w *TagWriter) Finish() { w.ensure() }

func (w *TagWriter) ensure() {
	if w.done {
		return
	}
	w.done = true
	h := w.Header()
	own := h[tagHeader]
	h[tagHeader] = w.tags.Without(robots.ParseDirectives(own)).AppendLines(slices.Clip(own))
}

// WriteHeader implements http.ResponseWriter.
func (w *TagWriter) WriteHeader(status int) {
	// A 1xx response is not the final one, unless it switches protocols.
	if status >= http.StatusOK || status == http.StatusSwitchingProtocols {
		w.ensure()
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *TagWriter) Write(p []byte) (int, error) {
	w.ensure()
	return w.ResponseWriter.Write(p)
}

// ReadFrom keeps sendfile in use.
func (w *TagWriter) ReadFrom(r io.Reader) (int64, error) {
	w.ensure()
	return w.ResponseWriterWrapper.ReadFrom(r)
}

// FlushError is what http.ResponseController calls.
func (w *TagWriter) FlushError() error {
	w.ensure()
	return http.NewResponseController(w.ResponseWriter).Flush()
}
