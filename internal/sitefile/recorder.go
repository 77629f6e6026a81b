package sitefile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/caddyrobots/caddy-robots/robots"
)

// recorder keeps a response, up to the limit of a robots.txt.
type recorder struct {
	header http.Header
	status int
	body   bytes.Buffer
	err    error // why the response is no whole answer

	// admit, for a fetch, reports whether there is room for more bytes.
	admit func(n int) bool
	// visitor, if there is one, is sent a response that passes the limit, as it comes.
	visitor http.ResponseWriter
	sent    bool
	// panicked is what the site broke the response off with, if it did.
	panicked any
}

func (w *recorder) Header() http.Header { return w.header }

func (w *recorder) WriteHeader(status int) {
	if w.status == 0 && status >= http.StatusOK {
		w.status = status
	}
}

func (w *recorder) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	switch {
	case w.err != nil:
	case w.body.Len()+len(p) > robots.MaxSize:
		w.err = robots.ErrTooLarge
	case w.admit != nil && !w.admit(len(p)):
		w.err = errBusy
	default:
		return w.body.Write(p)
	}
	if w.visitor == nil {
		return 0, w.err
	}
	w.send()
	return w.visitor.Write(p)
}

// send gives the visitor the response as the site has written it so far.
func (w *recorder) send() {
	if !w.sent {
		w.sent = true
		w.copyHeader()
		w.visitor.WriteHeader(w.status)
		// If the visitor has gone, there is no one to tell.
		_, _ = w.body.WriteTo(w.visitor)
	}
}

func (w *recorder) copyHeader() {
	clear(w.visitor.Header())
	maps.Copy(w.visitor.Header(), w.header)
}

// The response is read whole, so these have nothing to do.
func (*recorder) Flush()                           {}
func (*recorder) SetReadDeadline(time.Time) error  { return nil }
func (*recorder) SetWriteDeadline(time.Time) error { return nil }
func (*recorder) EnableFullDuplex() error          { return nil }

// Fail is for a site's handler that ends in an error of its own, such as a
// proxy's that finds no upstream. w is the writer that this package gave it.
func Fail(w http.ResponseWriter, err error) {
	recorded := w.(*recorder)
	recorded.err = cmp.Or(recorded.err, err)
}

var errTurnedAway = errors.New("the site aborted the request")

// record has the site answer a request, and reads that answer.
func (w *recorder) record(site http.Handler, r *http.Request) Answer {
	w.run(site, r)
	switch {
	case errors.Is(w.err, robots.ErrTooLarge) && w.status/100 == 2:
		return Answer{Kind: Unreadable, Status: w.status, Err: w.err}
	case w.err != nil:
		return Answer{Kind: Failure, Err: w.err}
	}
	return Read(w.status, w.header, bytes.NewReader(w.body.Bytes()))
}

func (w *recorder) run(site http.Handler, r *http.Request) {
	// reverse_proxy and abort panic to break a response off.
	defer func() {
		w.panicked = recover()
		if w.panicked != nil && w.status == 0 {
			w.err = errTurnedAway
		} else if w.panicked != nil {
			w.err = cmp.Or(w.err, fmt.Errorf("the response broke off: %v", w.panicked))
		}
	}()
	site.ServeHTTP(w, r)
	w.err = cmp.Or(w.err, r.Context().Err())
	if w.err == nil {
		w.WriteHeader(http.StatusOK)
	}
}
