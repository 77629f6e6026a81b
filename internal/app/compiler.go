package app

import (
	"bytes"
	"cmp"
	"encoding/json"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/lint"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/robots"
)

// maxLoggedProblems is how many of a site's problems go to the log. Lint shows them all.
const maxLoggedProblems = 20

var fileKind = &refresh.Kind[string]{
	Name: "file", MaxSize: robots.MaxSize,
	Parse: func(_ string, data []byte) (string, error) { return robots.ReadStrict(bytes.NewReader(data)) },
}

// compiler makes the policies of one configuration. All sites that have that
// configuration share it, as those that import one snippet do.
type compiler struct {
	app  *App
	file *refresh.Source[string] // nil unless "from file"
	path string
	own  atomic.Pointer[enforce.Policy]

	mu sync.Mutex // is held to compile
	// known holds the policies that are still in use, by their starting files, so that hosts with the same file share one.
	known  map[string]weak.Pointer[enforce.Policy]
	logged map[string]bool
}

func (a *App) compilerFor(d *Directive) (*compiler, error) {
	key, err := json.Marshal([]any{d.From, d.File, d.Config})
	if err != nil {
		return nil, err
	}
	if c := a.compilers[string(key)]; c != nil {
		return c, nil
	}
	policy, err := enforce.Compile(d.Config)
	if err != nil {
		return nil, err
	}
	c := &compiler{app: a, path: d.File, known: map[string]weak.Pointer[enforce.Policy]{}, logged: map[string]bool{}}
	c.own.Store(policy)
	if d.File != "" {
		c.file = refresh.Open(a.lease, fileKind, d.File)
		if err := c.file.ReadFile(); err != nil {
			return nil, err
		}
		c.file.OnChange(a.lease, c.recompile)
		a.sources = append(a.sources, c.file)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	c.recompile()
	a.compilers[string(key)] = c
	return c, nil
}

// Own returns the policy of the file on disk, or else that of the configuration alone.
func (c *compiler) Own() *enforce.Policy { return c.own.Load() }

// recompile follows a change of the file or of the catalogue.
func (c *compiler) recompile() {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := ""
	if c.file != nil {
		text, _ = c.file.Get()
	}
	if text == "" && c.Own().Start() != "" {
		c.app.logger.Warn("the starting file has become empty, which allows everything", zap.String("file", c.path))
	}
	c.own.Store(c.compile(text, cmp.Or(c.path, "the Caddyfile's rules alone")))
}

// With returns the policy for a site's own file. name is what the log calls that file.
func (c *compiler) With(text, name string) *enforce.Policy {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.compile(text, name)
}

func (c *compiler) compile(text, name string) *enforce.Policy {
	catalogue := c.app.Catalogue()
	if policy := c.known[text].Value(); policy != nil && policy.Catalogue() == catalogue {
		return policy
	}
	policy := c.Own().With(text, catalogue)
	c.known[text] = weak.Make(policy)
	runtime.AddCleanup(policy, forget, forgotten{weak.Make(c), text})
	c.logProblems(policy, name)
	return policy
}

// forgotten is an entry of compiler.known whose policy is gone. It must not keep the compiler alive, which holds a policy.
type forgotten struct {
	compiler weak.Pointer[compiler]
	text     string
}

func forget(f forgotten) {
	if c := f.compiler.Value(); c != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.known[f.text].Value() == nil {
			delete(c.known, f.text)
		}
	}
}

func (c *compiler) logProblems(policy *enforce.Policy, name string) {
	if len(c.logged) >= maxLoggedProblems {
		return
	}
	for _, f := range lint.Policy(policy, name) {
		if !c.logged[f.Message] && len(c.logged) < maxLoggedProblems {
			c.logged[f.Message] = true
			c.app.logFinding(f)
		}
	}
}

func (a *App) logFinding(f lint.Finding) {
	level := zap.WarnLevel
	if f.Advice {
		level = zap.InfoLevel
	}
	a.logger.Log(level, f.Message, zap.String("file", f.File), zap.Int("line", f.Line), zap.String("fix", f.Fix))
}
