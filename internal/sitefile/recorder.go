package sitefile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/caddyrobots/caddy-robots/robots"
)

// recorder keeps a response, up to the limit of a robots.txt.
type recorder struct {
	header http.Header
	status int
	body   bytes.Buffer
	// admit reports whether there is room for more bytes.
	admit func(n int) bool
	err   error // why the response is incomplete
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
	case w.status/100 != 2:
		return len(p), nil
	case w.err != nil:
	case w.body.Len()+len(p) > robots.MaxSize:
		w.err = robots.ErrTooLarge
	case !w.admit(len(p)):
		w.err = errBusy
	}
	if w.err != nil {
		return 0, w.err
	}
	return w.body.Write(p)
}

// There is no connection, so these have nothing to do.
func (*recorder) Flush()                           {}
func (*recorder) SetReadDeadline(time.Time) error  { return nil }
func (*recorder) SetWriteDeadline(time.Time) error { return nil }
func (*recorder) EnableFullDuplex() error          { return nil }

// Fail tells the fetch that w belongs to that the site ended in an error with this status, whatever it has written.
func Fail(w http.ResponseWriter, status int, err error) {
	recorded := w.(*recorder)
	recorded.status = status
	if status/100 != 4 {
		recorded.err = cmp.Or(recorded.err, err)
	}
}

var errTurnedAway = errors.New("the site aborted the request")

// record has the site answer a request.
func (w *recorder) record(site http.Handler, r *http.Request) {
	// reverse_proxy and abort panic to break a response off.
	defer func() {
		if cause := recover(); cause == any(http.ErrAbortHandler) && w.status == 0 {
			w.err = errTurnedAway
		} else if cause != nil {
			w.err = cmp.Or(w.err, fmt.Errorf("the response broke off: %v", cause))
		}
	}()
	site.ServeHTTP(w, r)
	w.status, w.err = cmp.Or(w.status, http.StatusOK), cmp.Or(w.err, r.Context().Err())
}

func (w *recorder) answer() Answer {
	switch {
	case errors.Is(w.err, robots.ErrTooLarge):
		return Answer{Kind: Unreadable, Err: w.err}
	case w.err != nil:
		return Answer{Kind: Failure, Err: w.err}
	}
	return Read(w.status, w.header, bytes.NewReader(w.body.Bytes()))
}
