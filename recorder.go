package caddyrobots

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/robots"
)

// recorder keeps a response, up to the limit of a robots.txt.
type recorder struct {
	header http.Header
	status int
	body   bytes.Buffer
	admit  func(n int) bool
	err    error // why the body is incomplete
}

func (w *recorder) Header() http.Header { return w.header }

func (w *recorder) WriteHeader(status int) {
	if w.status == 0 && status >= http.StatusOK {
		w.status = status
	}
}

func (w *recorder) Write(p []byte) (int, error) {
	if w.WriteHeader(http.StatusOK); w.status/100 != 2 {
		return len(p), nil
	}
	switch {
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

var errEncoded = errors.New("the answer has an encoding that was not asked for")

func (w *recorder) reply() (siteReply, error) {
	var body io.Reader = &w.body
	// Object stores send what was uploaded, whatever the client accepts.
	switch encoding := strings.ToLower(w.header.Get("Content-Encoding")); {
	case w.body.Len() == 0:
	case encoding == "gzip", encoding == "x-gzip":
		var err error
		if body, err = gzip.NewReader(body); err != nil {
			return siteReply{}, err
		}
	case encoding == "br", encoding == "zstd", encoding == "deflate":
		return siteReply{}, fmt.Errorf("%w: %s", errEncoded, encoding)
	}
	text, err := robots.Read(body)
	switch {
	case errors.Is(err, robots.ErrTooLarge):
		return siteReply{answer: tooLarge}, nil
	case err != nil || !robots.IsRobotsTxt(text):
		return siteReply{}, err
	}
	return siteReply{text: text}, nil
}
