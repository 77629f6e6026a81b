package refresh

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

const (
	fetchTimeout = 30 * time.Second
	firstBackoff = 5 * time.Second

	// storedVersion is the format of storedCopy. A copy of another is ignored, and fetched anew.
	storedVersion = 1
)

// UserAgent is sent with every request that the module makes. It does not say
// "bot", or the rules that sites have against bots would turn it away.
const UserAgent = "Caddy"

// storedCopy is a URL's last good answer, as it is kept in storage.
type storedCopy struct {
	Version      int       `json:"version"`
	URL          string    `json:"url"`
	Checked      time.Time `json:"checked"`
	ETag         string    `json:"etag,omitempty"`
	LastModified string    `json:"last_modified,omitempty"`
	Body         []byte    `json:"body"`
}

// rest is the pause between a good fetch and the next one.
type rest struct {
	wake    chan struct{} // ends it early
	renewed chan struct{} // is closed when the next fetch ends
}

// Renew has a URL fetched now, and returns a channel that is closed when that ends.
// It returns nil for a file, and for a URL that is failing, which keeps to its back-off.
func (s *Source[T]) Renew() <-chan struct{} {
	r := s.resting.Load()
	if r == nil {
		return nil
	}
	select {
	case r.wake <- struct{}{}:
	default:
	}
	return r.renewed
}

func newRest() *rest { return &rest{make(chan struct{}, 1), make(chan struct{})} }

func (s *Source[T]) followURL() {
	last, pause, backoff := s.restore(), time.Duration(0), firstBackoff
	if age := s.env.Load().Now().Sub(last.Checked); last.Body != nil {
		s.resting.Store(newRest())
		s.markTried()
		if age >= 0 {
			pause = s.kind.Every - age
		}
	}
	for s.pause(pause) {
		next, err := s.fetch(last)
		if err == nil {
			err = s.accept(next.Body, next.Checked)
		}
		var nextRest *rest
		if err == nil {
			last, pause, backoff, nextRest = next, s.kind.Every, firstBackoff, newRest()
		} else {
			pause, backoff = backoff, min(2*backoff, s.kind.MaxBackoff)
		}
		if ended := s.resting.Swap(nextRest); ended != nil {
			close(ended.renewed)
		}
		s.markTried()
		if err == nil {
			if err = s.store(next); err != nil {
				err = fmt.Errorf("the new copy is in use, but was not stored: %w", err)
			}
		}
		s.report(err)
	}
}

// pause sleeps until it is time, or Renew is called. It reports false if the source was closed meanwhile.
func (s *Source[T]) pause(d time.Duration) bool {
	var wake chan struct{}
	if r := s.resting.Load(); r != nil {
		wake = r.wake
	}
	return s.sleep(d, wake)
}

func (s *Source[T]) fetch(last storedCopy) (storedCopy, error) {
	ctx, cancel := context.WithTimeout(s.ctx, fetchTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.location, nil)
	if err != nil {
		return last, err
	}
	req.Header.Set("User-Agent", UserAgent)
	if last.ETag != "" {
		req.Header.Set("If-None-Match", last.ETag)
	}
	if last.LastModified != "" {
		req.Header.Set("If-Modified-Since", last.LastModified)
	}
	env := s.env.Load()
	client := *env.Client
	if s.kind.NoRedirects {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	resp, err := client.Do(req)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return last, urlErr.Err // without the URL, whose query may hold a secret
	} else if err != nil {
		return last, err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusNotModified && last.Body != nil:
		last.Checked = env.Now()
		return last, nil
	case resp.StatusCode != http.StatusOK:
		return last, fmt.Errorf("status %d", resp.StatusCode)
	}
	body, err := readAtMost(resp.Body, s.kind.MaxSize)
	return storedCopy{storedVersion, redact(s.location), env.Now(), resp.Header.Get("ETag"), resp.Header.Get("Last-Modified"), body}, err
}

func (s *Source[T]) storageKey() string {
	return fmt.Sprintf("robots/%s/%.16x.json", s.kind.Name, sha256.Sum256([]byte(s.location)))
}

// restore takes up the stored copy. It returns the zero one if none is good.
func (s *Source[T]) restore() storedCopy {
	storage := s.env.Load().Storage
	if storage == nil {
		return storedCopy{}
	}
	ctx, cancel := context.WithTimeout(s.ctx, fetchTimeout)
	defer cancel()
	var c storedCopy
	data, err := storage.Load(ctx, s.storageKey())
	if err != nil || json.Unmarshal(data, &c) != nil || c.Version != storedVersion || s.accept(c.Body, c.Checked) != nil {
		return storedCopy{}
	}
	return c
}

func (s *Source[T]) store(c storedCopy) error {
	storage := s.env.Load().Storage
	if storage == nil {
		return nil
	}
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.ctx, fetchTimeout)
	defer cancel()
	return storage.Store(ctx, s.storageKey(), data)
}

// redact drops the parts of a URL that may be secret: its user and its query.
func redact(location string) string {
	u, err := url.Parse(location)
	if err != nil || !IsURL(location) {
		return location
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}
