// Package app is the module's state inside Caddy: the global options, a [Site]
// for each handler, a [Visit] for each request, and what outlives a reload.
package app

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyevents"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/internal/cluster"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/internal/sitefile"
	"github.com/caddyrobots/caddy-robots/internal/verify"
)

func init() {
	caddy.RegisterModule(new(App))
}

// Name is that of the Caddy app, and of its global option.
const Name = "robots"

// App holds the global robots options, and what the sites of one configuration share.
type App struct {
	Options

	*shared
	ctx    caddy.Context
	logger *zap.Logger
	events *caddyevents.App
	held   []string // keys in the pool
	lease  *refresh.Lease
	// verifierLease holds feeds and keys, which stop with the last configuration that verifies.
	verifierLease *refresh.Lease
	// readOnly keeps a command from writing to the server's storage.
	readOnly bool

	catalogue    atomic.Pointer[bots.Catalogue]
	verifier     *verify.Verifier
	cluster      *cluster.Node
	state        enforce.State
	warnProxy    sync.Once
	banLog       *rate.Limiter
	bansUnlogged atomic.Uint64

	files *sitefile.Table

	// These are filled while the configuration is provisioned.
	servers   map[*caddyhttp.Server]*server
	sites     []*Site
	compilers map[string]*compiler // by their configuration, as JSON
	sources   []source             // to start with the app
	// verifies is set if any handler or matcher checks identities.
	verifies bool
	// asksBrowsers is set if any site has a challenge or a trap.
	asksBrowsers bool
	named        sync.Once

	mu sync.Mutex // is held to add to compilers, and while the catalogue changes
}

type source interface {
	Start()
	Tried() <-chan struct{}
}

// CaddyModule returns the Caddy module information.
func (*App) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: Name, New: func() caddy.Module { return new(App) }}
}

// Load returns the configuration's app, and provisions it if that has not been done.
func Load(ctx caddy.Context) (*App, error) {
	app, err := ctx.App(Name)
	if err != nil {
		return nil, err
	}
	return app.(*App), nil
}

// Provision reads the files that the options name. It makes no request.
func (a *App) Provision(ctx caddy.Context) error {
	if err := a.Check(); err != nil {
		return err
	}
	events, err := ctx.App("events")
	if err != nil {
		return err
	}
	a.ctx, a.logger, a.events = ctx, ctx.Logger(), events.(*caddyevents.App)
	a.servers, a.compilers = map[*caddyhttp.Server]*server{}, map[string]*compiler{}
	a.banLog = rate.NewLimiter(banLinesPerSecond, banLinesAtOnce)
	a.shared = hold(a, "shared", newShared)
	a.files = sitefile.NewTable(a.runningFiles.Load())
	env := refresh.Env{Client: a.client, Storage: appStorage{a}, Now: time.Now, Report: a.reportSource}
	a.lease, a.verifierLease = a.registry.Lease(env), a.registry.Lease(env)

	if err := a.provisionCatalogue(); err != nil {
		return err
	}
	if a.verifier, err = verify.New(a.verifierLease, a.holdDNS(), a.Ranges, a.Signers); err != nil {
		return err
	}
	a.state = enforce.State{Limiter: a.budgets, Bans: a.Bans, Local: a.budgets}
	if a.Redis != "" {
		if a.cluster, err = a.holdCluster(); err != nil {
			return fmt.Errorf("store redis: %w", err)
		}
		a.state.Limiter = a.cluster
	}
	return ctx.GetMetricsRegistry().Register(collector{a})
}

// Start begins to follow files, fetch lists and talk to Redis. It waits only, and briefly, for the stored bans.
func (a *App) Start() error {
	a.runningFiles.Store(a.files)
	a.history.start(a.ctx.Storage())
	for _, f := range a.Misplaced() {
		a.logFinding(f)
	}
	for _, s := range a.sources {
		s.Start()
	}
	if !a.verifies {
		a.verifierLease.Close()
	}
	if a.asksBrowsers {
		go a.keepKeys()
	}
	if a.cluster != nil {
		a.cluster.Join()
	} else {
		a.keys.CutOff.Store(false)
	}
	return nil
}

// StartForCommand reads what a command needs to give the server's answers. It
// writes nothing to the server's storage.
func (a *App) StartForCommand(patience context.Context) {
	a.readOnly = true
	for _, s := range a.sources {
		s.Start()
		select {
		case <-s.Tried():
		case <-patience.Done():
		}
	}
}

// Catalogue returns the built-in bots, with those of the options.
func (a *App) Catalogue() *bots.Catalogue { return a.catalogue.Load() }

// Stop implements caddy.App. Cleanup does the work, since it also follows a failed load.
func (*App) Stop() error { return nil }

// lastRequests is how long those that have begun under a configuration may still need its copies.
const lastRequests = 5 * time.Second

// Cleanup lets go of all that the configuration holds.
func (a *App) Cleanup() error {
	if a.lease != nil {
		a.lease.Close()
		a.verifierLease.Close()
		// A configuration whose start has failed may be the last one to have copies.
		if a.runningFiles.Load() != a.files {
			time.AfterFunc(lastRequests, a.files.Close)
		}
	}
	return a.release()
}

func (a *App) reportSource(kind, location string, err error) {
	if logger := a.logger.With(zap.String("kind", kind), zap.String("source", location)); err != nil {
		logger.Warn("refresh failed: keeping the last good copy, if there is one", zap.Error(err))
	} else {
		logger.Info("refresh succeeded again")
	}
}

// appStorage is Caddy's storage, for downloads.
type appStorage struct{ app *App }

func (s appStorage) Load(ctx context.Context, key string) ([]byte, error) {
	return s.app.ctx.Storage().Load(ctx, key)
}

func (s appStorage) Store(ctx context.Context, key string, value []byte) error {
	if s.app.readOnly {
		return nil
	}
	return s.app.ctx.Storage().Store(ctx, key, value)
}

var (
	_ caddy.App          = (*App)(nil)
	_ caddy.Provisioner  = (*App)(nil)
	_ caddy.CleanerUpper = (*App)(nil)
)
