package refresh

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Env is the world that sources work in.
type Env struct {
	Client *http.Client
	// Storage keeps downloads across restarts. It may be nil.
	Storage Storage
	Now     func() time.Time
	// Report is told when a source starts to fail and, with a nil error, when it recovers.
	Report func(kind, location string, err error)
}

// Storage is the part of certmagic.Storage that is needed here.
type Storage interface {
	Load(ctx context.Context, key string) ([]byte, error)
	Store(ctx context.Context, key string, value []byte) error
}

// Registry shares sources among the configurations that name them, so that a
// reload keeps their content and their schedule. The zero value is ready.
type Registry struct {
	mu      sync.Mutex
	sources map[sourceKey]*shared
}

type sourceKey struct{ kind, location string }

type shared struct {
	source interface {
		status() (Status, bool)
		release(l *Lease, heir *Env)
	}
	leases []*Lease
}

// Lease is one configuration's hold on its sources.
type Lease struct {
	registry *Registry
	env      *Env
}

// Lease starts a hold, which must be closed.
func (r *Registry) Lease(env Env) *Lease { return &Lease{r, &env} }

// Open returns the source for a location. It does no I/O.
func Open[T any](l *Lease, kind *Kind[T], location string) *Source[T] {
	r, key := l.registry, sourceKey{kind.Name, location}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sources == nil {
		r.sources = map[sourceKey]*shared{}
	}
	entry := r.sources[key]
	if entry == nil {
		s := &Source[T]{kind: kind, location: location, tried: make(chan struct{}), listeners: map[*Lease][]func(){}}
		s.ctx, s.cancel = context.WithCancel(context.Background())
		s.env.Store(l.env)
		entry = &shared{source: s}
		r.sources[key] = entry
	}
	if !slices.Contains(entry.leases, l) {
		entry.leases = append(entry.leases, l)
	}
	return entry.source.(*Source[T])
}

// Close ends the hold. A source that no one holds stops.
func (l *Lease) Close() {
	r := l.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, entry := range r.sources {
		entry.leases = slices.DeleteFunc(entry.leases, func(other *Lease) bool { return other == l })
		if len(entry.leases) > 0 {
			entry.source.release(l, entry.leases[0].env)
		} else {
			entry.source.release(l, nil)
			delete(r.sources, key)
		}
	}
}

func (s *Source[T]) release(l *Lease, heir *Env) {
	if heir == nil {
		s.cancel()
	} else {
		s.env.Store(heir)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.listeners, l)
}

// Status is the health of a source.
type Status struct {
	Kind     string `json:"kind"`
	Location string `json:"location"`
	// Checked is when the content was last known to be current, or zero.
	Checked  time.Time `json:"checked,omitzero"`
	Failures uint64    `json:"failures"`
	// Error is why the last attempt failed, if it did.
	Error string `json:"error,omitempty"`
}

func (s *Source[T]) status() (Status, bool) {
	_, checked := s.Get()
	cause, _ := s.cause.Load().(string)
	return Status{s.kind.Name, redact(s.location), checked, s.failures.Load(), cause}, s.started.Load()
}

// Statuses returns the health of the sources that were started.
func (r *Registry) Statuses() []Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []Status
	for _, entry := range r.sources {
		if status, started := entry.source.status(); started {
			all = append(all, status)
		}
	}
	slices.SortFunc(all, func(a, b Status) int { return strings.Compare(a.Location, b.Location) })
	return all
}
