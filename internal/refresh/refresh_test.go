package refresh

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

var wordKind = &Kind[string]{
	Name: "word", MaxSize: 1 << 20, Every: 24 * time.Hour, MaxBackoff: time.Minute,
	Parse: func(_ string, data []byte) (string, error) {
		if len(data) == 0 {
			return "", errors.New("empty")
		}
		return string(data), nil
	},
}

// world is a server, a storage and a log, on synctest's clock.
type world struct {
	sync.Mutex
	status   int
	body     string
	requests []string // each one's If-None-Match
	stored   map[string][]byte
	reports  []error
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	w.Lock()
	defer w.Unlock()
	w.requests = append(w.requests, r.Header.Get("If-None-Match"))
	return &http.Response{StatusCode: w.status, Header: http.Header{"Etag": {"v1"}}, Body: io.NopCloser(strings.NewReader(w.body))}, nil
}

func (w *world) Load(_ context.Context, key string) ([]byte, error) {
	if data, ok := w.stored[key]; ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

func (w *world) Store(_ context.Context, key string, value []byte) error {
	w.stored[key] = value
	return nil
}

func (w *world) answer(status int, body string, d time.Duration) {
	w.Lock()
	w.status, w.body, w.requests = status, body, nil
	w.Unlock()
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) open(t *testing.T, r *Registry) (*Source[string], *Lease) {
	lease := r.Lease(Env{Client: &http.Client{Transport: w}, Storage: w, Now: time.Now, Report: func(_, _ string, err error) { w.reports = append(w.reports, err) }})
	t.Cleanup(lease.Close)
	s := Open(lease, wordKind, "https://feed.example/words")
	s.Start()
	synctest.Wait()
	return s, lease
}

func TestTheLastGoodCopyStands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{status: 200, body: "one", stored: map[string][]byte{}}
		s, _ := w.open(t, new(Registry))
		w.answer(304, "", 24*time.Hour)
		if word, checked := s.Get(); word != "one" || !checked.Equal(time.Now()) || !slices.Equal(w.requests, []string{"v1"}) {
			t.Fatalf("after a day: %q, checked %s, requests %q", word, checked, w.requests)
		}
		// After 0, 5, 15, 35, 75 and 135 seconds.
		if w.answer(500, "oops", 24*time.Hour+140*time.Second); len(w.requests) != 6 {
			t.Errorf("%d attempts", len(w.requests))
		}
		w.answer(200, "", time.Minute)
		w.answer(200, strings.Repeat("x", 1<<20+1), time.Minute)
		if word, _ := s.Get(); word != "one" || len(w.reports) != 1 {
			t.Errorf("after failures: %.20q, reports %v", word, w.reports)
		}
		w.answer(200, "two", time.Minute)
		if word, _ := s.Get(); word != "two" || len(w.reports) != 2 || w.reports[1] != nil {
			t.Errorf("after recovery: %q, reports %v", word, w.reports)
		}
	})
}

func TestAReloadFetchesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, registry := &world{status: 200, body: "one", stored: map[string][]byte{}}, new(Registry)
		_, old := w.open(t, registry)
		s, _ := w.open(t, registry)
		old.Close()
		if w.answer(200, "two", 25*time.Hour); len(w.requests) != 1 {
			t.Errorf("%d requests in a day", len(w.requests))
		}
		if word, _ := s.Get(); word != "two" {
			t.Errorf("got %q", word)
		}
	})
}

// The key and the record are the stored format, which later versions must go on reading.
func TestStoredFormat(t *testing.T) {
	for version, want := range map[string]string{"1": "one", "2": ""} {
		synctest.Test(t, func(t *testing.T) {
			record := `{"version":` + version + `,"url":"https://feed.example/words","checked":"1999-12-01T00:00:00Z","etag":"v1","body":"b25l"}`
			w := &world{status: 503, stored: map[string][]byte{"robots/word/bd2eb2c9b66564afd38acb2727ac0e44.json": []byte(record)}}
			s, _ := w.open(t, new(Registry))
			if word, _ := s.Get(); word != want {
				t.Errorf("version %s: got %q", version, word)
			}
		})
	}
}
