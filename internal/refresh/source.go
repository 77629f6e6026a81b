// Package refresh keeps the last good content of files and URLs, and renews it
// in the background. Readers never wait for it.
package refresh

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
)

// Kind says how one kind of content is read.
type Kind[T any] struct {
	// Name labels logs and metrics, and is unique among kinds.
	Name string
	// MaxSize is the most bytes that are read.
	MaxSize int64
	// Parse returns an error for content that must not replace the last good one.
	Parse func(location string, data []byte) (T, error)

	// Every is how often a URL is fetched. After a failure the pause starts at
	// five seconds and doubles up to MaxBackoff.
	Every, MaxBackoff time.Duration
	NoRedirects       bool
}

// Source is a file or URL with its last good content.
type Source[T any] struct {
	kind     *Kind[T]
	location string
	ctx      context.Context
	cancel   context.CancelFunc
	env      atomic.Pointer[Env]

	current  atomic.Pointer[snapshot[T]]
	failures atomic.Uint64
	cause    atomic.Value // of the last failure, as a string, or "" after a success
	start    sync.Once
	started  atomic.Bool
	tried    chan struct{}
	// resting is set while a URL whose last fetch was good waits for its next.
	resting atomic.Pointer[rest]

	mu        sync.Mutex // guards the rest, and is held while content is replaced
	failing   bool
	listeners map[*Lease][]func()
}

type snapshot[T any] struct {
	value   T
	digest  [sha256.Size]byte
	checked time.Time
}

// IsURL tells a URL from a file's path.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "https://") || strings.HasPrefix(location, "http://")
}

// Get returns the last good content, and when it was last known to be current.
// The time is zero if there has been none.
func (s *Source[T]) Get() (value T, checked time.Time) {
	if current := s.current.Load(); current != nil {
		return current.value, current.checked
	}
	return value, checked
}

// Start begins to follow the file or fetch the URL, unless that has begun.
func (s *Source[T]) Start() {
	s.start.Do(func() {
		s.started.Store(true)
		if IsURL(s.location) {
			go s.followURL()
		} else {
			go s.followFile()
		}
	})
}

// Tried is closed once a started source has content, or has failed to get any.
func (s *Source[T]) Tried() <-chan struct{} { return s.tried }

func (s *Source[T]) markTried() {
	select {
	case <-s.tried:
	default:
		close(s.tried)
	}
}

// OnChange has fn called after each change of content, until the lease ends.
func (s *Source[T]) OnChange(l *Lease, fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners[l] = append(s.listeners[l], fn)
}

func readAtMost(r io.Reader, most int64) ([]byte, error) {
	var buf bytes.Buffer
	n, err := buf.ReadFrom(io.LimitReader(r, most+1))
	if n > most {
		return nil, fmt.Errorf("larger than the limit of %s", strings.Replace(humanize.IBytes(uint64(most)), ".0", "", 1))
	}
	return buf.Bytes(), err
}

// accept makes data the content, if it parses.
func (s *Source[T]) accept(data []byte, checked time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := &snapshot[T]{digest: sha256.Sum256(data), checked: checked}
	old := s.current.Load()
	changed := old == nil || old.digest != next.digest
	if changed {
		var err error
		if next.value, err = s.kind.Parse(s.location, data); err != nil {
			return err
		}
	} else {
		next.value = old.value
	}
	s.current.Store(next)
	if changed {
		for _, fns := range s.listeners {
			for _, fn := range fns {
				fn()
			}
		}
	}
	return nil
}

// report counts the outcome of a refresh, and passes on the first failure of a
// run of them, and the success that ends it.
func (s *Source[T]) report(err error) {
	if s.ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	cause := ""
	if err != nil {
		s.failures.Add(1)
		cause = err.Error()
	}
	s.cause.Store(cause)
	if (err != nil) != s.failing {
		s.failing = err != nil
		s.env.Load().Report(s.kind.Name, redact(s.location), err)
	}
}

// sleep reports false if the source was closed meanwhile.
func (s *Source[T]) sleep(d time.Duration, wake <-chan struct{}) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-wake:
		return true
	case <-timer.C:
		return true
	case <-s.ctx.Done():
		return false
	}
}
