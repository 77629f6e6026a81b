package caddyrobots

import (
	"bytes"
	"encoding/json"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/refresh"
	"github.com/caddyrobots/caddy-robots/inspect"
	"github.com/caddyrobots/caddy-robots/robots"
)

// maxLoggedProblems is how many of a site's problems go to the log. Lint shows them all.
const maxLoggedProblems = 20

var fileKind = &refresh.Kind[string]{
	Name: "file", MaxSize: robots.MaxSize,
	Parse: func(_ string, data []byte) (string, error) { return robots.ReadStrict(bytes.NewReader(data)) },
}

// policy is a compiled policy, and the document that it served last.
type policy struct {
	*enforce.Policy
	document atomic.Pointer[document]
}

// policies compiles one configuration with starting files. All handlers that
// have that configuration share it, as sites that import one snippet do.
type policies struct {
	app      *App
	settings *enforce.Settings
	file     *refresh.Source[string] // nil unless "from file"
	// own is the policy of the file, or else that of the configuration alone.
	own atomic.Pointer[start]

	mu     sync.Mutex
	latest *policy // of a site's file, which its other hosts are likely to have too
	logged map[string]bool
}

func (a *App) policiesFor(h *Handler) (*policies, error) {
	key, err := json.Marshal([]any{h.File, h.Config})
	if err != nil {
		return nil, err
	}
	if p := a.policies[string(key)]; p != nil {
		return p, nil
	}
	p := &policies{app: a}
	if p.settings, err = enforce.Compile(h.Config); err != nil {
		return nil, err
	}
	if h.File != "" {
		p.file = refresh.Open(a.lease, fileKind, h.File)
		if err := p.file.ReadFile(); err != nil {
			return nil, err
		}
		p.file.OnChange(a.lease, func() { p.recompile(h.File) })
		a.sources = append(a.sources, p.file)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	p.recompile(h.File)
	a.policies[string(key)] = p
	a.onCatalogue = append(a.onCatalogue, func() { p.recompile(h.File) })
	return p, nil
}

// recompile follows a change of the file or of the catalogue.
func (p *policies) recompile(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := ""
	if p.file != nil {
		text, _ = p.file.Get()
	}
	p.own.Store(&start{policy: p.compile(text, name)})
}

// withStart returns the policy for a site's own file, and whether another host has it too.
func (p *policies) withStart(text, name string) (compiled *policy, shared bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, known := range [...]*policy{p.own.Load().policy, p.latest} {
		if known != nil && known.Start() == text && known.Catalogue() == p.app.catalogue.Load() {
			return known, true
		}
	}
	p.latest = p.compile(text, name)
	return p.latest, false
}

// compile also logs the problems that it has not logged before.
func (p *policies) compile(text, name string) *policy {
	compiled := p.settings.Policy(text, p.app.catalogue.Load())
	if len(p.logged) >= maxLoggedProblems {
		return &policy{Policy: compiled}
	}
	for _, f := range inspect.Lint(compiled, name) {
		if p.logged[f.Message] || len(p.logged) >= maxLoggedProblems {
			continue
		}
		if p.logged == nil {
			p.logged = map[string]bool{}
		}
		p.logged[f.Message] = true
		level := zap.WarnLevel
		if f.Advice {
			level = zap.InfoLevel
		}
		p.app.logger.Log(level, f.Message, zap.String("file", f.File), zap.Int("line", f.Line), zap.String("fix", f.Fix))
	}
	return &policy{Policy: compiled}
}
