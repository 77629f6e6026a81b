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
	name     string                  // of the file
	// fixed is the policy of the file, or else that of the configuration alone. See own.
	fixed atomic.Pointer[start]
	// people has only the tags, where that is all that a person's request needs of a site's own file.
	people *start

	mu     sync.Mutex
	latest *policy // of a site's file, which its other hosts are likely to have too
	logged map[string]bool
}

func (a *App) policiesFor(h *Handler) (*policies, error) {
	key, err := json.Marshal([]any{h.From, h.File, h.Config})
	if err != nil {
		return nil, err
	}
	if p := a.policies[string(key)]; p != nil {
		return p, nil
	}
	p := &policies{app: a, name: h.File}
	if p.settings, err = enforce.Compile(h.Config); err != nil {
		return nil, err
	}
	if h.File != "" {
		p.file = refresh.Open(a.lease, fileKind, h.File)
		if err := p.file.ReadFile(); err != nil {
			return nil, err
		}
		p.file.OnChange(a.lease, p.recompile)
		a.sources = append(a.sources, p.file)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	p.recompile()
	if h.From == fromSite {
		// The lint is logged, and the site's own file is likely to replace this policy.
		own := p.fixed.Swap(nil)
		if _, onlyTags := p.settings.ForPeople(); onlyTags {
			p.people = &start{policy: &policy{Policy: own.policy.Draft("")}}
		}
	}
	a.policies[string(key)] = p
	return p, nil
}

// own returns the policy that does not depend on what the site answers.
func (p *policies) own() *start {
	if s := p.fixed.Load(); s != nil {
		return s
	}
	p.recompile()
	return p.fixed.Load()
}

// recompile follows a change of the file or of the catalogue.
func (p *policies) recompile() {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := ""
	if p.file != nil {
		text, _ = p.file.Get()
	}
	if s := p.fixed.Load(); s == nil || !p.isCurrent(s.policy, text) {
		if s != nil && s.policy.Start() != "" && text == "" {
			p.app.logger.Warn("the starting file has become empty, which allows everything", zap.String("file", p.name))
		}
		p.fixed.Store(&start{policy: p.compile(text, p.name), shared: true})
	}
}

func (p *policies) isCurrent(known *policy, text string) bool {
	return known != nil && known.Start() == text && known.Catalogue() == p.app.catalogue.Load()
}

// withStart returns the policy for a site's own file, and whether another host
// has it too. sibling is that of another host of the site, or nil.
func (p *policies) withStart(text, name string, sibling *policy) (compiled *policy, shared bool) {
	if text == "" {
		return p.own().policy, true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, known := range [...]*policy{sibling, p.latest} {
		if p.isCurrent(known, text) {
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
		if name == "" {
			f.File = "the Caddyfile's rules alone"
		}
		p.app.logFinding(f)
	}
	return &policy{Policy: compiled}
}

func (a *App) logFinding(f inspect.Finding) {
	level := zap.WarnLevel
	if f.Advice {
		level = zap.InfoLevel
	}
	a.logger.Log(level, f.Message, zap.String("file", f.File), zap.Int("line", f.Line), zap.String("fix", f.Fix))
}
