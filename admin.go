package caddyrobots

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/enforce/refresh"
	"github.com/caddyrobots/caddy-robots/inspect"
	"github.com/caddyrobots/caddy-robots/inspect/console"
	"github.com/caddyrobots/caddy-robots/robots"
)

func init() {
	caddy.RegisterModule(adminAPI{})
}

const consolePath = "/robots/"

// adminAPI serves the console and its JSON API at /robots/ on the admin endpoint.
type adminAPI struct{}

// CaddyModule returns the Caddy module information.
func (adminAPI) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "admin.api.robots", New: func() caddy.Module { return adminAPI{} }}
}

// adminCall is a request to the API, with the configuration that is running.
type adminCall struct {
	*http.Request
	app   *App
	sites func() []site
}

// Routes implements caddy.AdminRouter.
func (adminAPI) Routes() []caddy.AdminRoute {
	routes := []caddy.AdminRoute{{
		Pattern: "GET " + consolePath + "{$}",
		Handler: caddy.AdminHandlerFunc(func(w http.ResponseWriter, _ *http.Request) error { return console.Serve(w) }),
	}}
	for pattern, call := range map[string]func(adminCall) (any, error){
		"GET /robots/api/traffic": getTraffic,
		"GET /robots/api/sites":   getSites,
		"GET /robots/api/bots":    func(c adminCall) (any, error) { return slices.Collect(c.app.catalogue.Load().All()), nil },
		"GET /robots/api/file":    getFile,
		"POST /robots/api/test":   postTest,
		"GET /robots/api/bans":    func(c adminCall) (any, error) { return c.app.bans.Active(time.Now()), nil },
		"DELETE /robots/api/bans": deleteBans,
	} {
		routes = append(routes, caddy.AdminRoute{Pattern: pattern, Handler: jsonHandler(call)})
	}
	return routes
}

func jsonHandler(call func(adminCall) (any, error)) caddy.AdminHandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		ctx := caddy.ActiveContext()
		app, err := ctx.AppIfConfigured(appName)
		if err != nil {
			return caddy.APIError{HTTPStatus: http.StatusNotFound, Err: errNoSites}
		}
		// Room for the largest draft, with its line ends escaped.
		r.Body = http.MaxBytesReader(w, r.Body, 2*robots.MaxSize)
		result, err := call(adminCall{r, app.(*App), func() []site { return sitesOf(ctx) }})
		if err != nil {
			return caddy.APIError{HTTPStatus: http.StatusBadRequest, Err: err}
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		return json.NewEncoder(w).Encode(result)
	}
}

func getTraffic(c adminCall) (any, error) {
	return struct {
		inspect.Report
		Since   time.Time        `json:"since"`
		Sources []refresh.Status `json:"sources"`
	}{c.app.traffic.Report(time.Now(), c.app.bans), c.app.since, c.app.statuses()}, nil
}

func getSites(c adminCall) (any, error) {
	origins := []string{}
	for _, s := range c.sites() {
		origins = append(origins, s.origin())
	}
	return origins, nil
}

func getFile(c adminCall) (any, error) {
	s, err := findSite(c.sites(), c.URL.Query().Get("site"))
	if err != nil {
		return nil, err
	}
	found, note := s.start(c.Context())
	return map[string]string{"site": s.origin(), "text": found.policy.Served(s.origin()), "note": note}, nil
}

func postTest(c adminCall) (any, error) {
	var test struct {
		Site, URL, Agent string
		Draft            *string
	}
	if err := json.NewDecoder(c.Body).Decode(&test); err != nil {
		return nil, fmt.Errorf("reading the request: %w", err)
	}
	s, err := findSite(c.sites(), test.Site)
	if err != nil {
		return nil, err
	}
	found, _ := s.start(c.Context())
	text := found.policy.Served(s.origin())
	if test.Draft != nil {
		text = *test.Draft
	}
	if text, err = robots.Read(strings.NewReader(text)); err != nil {
		return nil, err
	}
	draft := found.policy.Draft(text)
	return map[string]any{"problems": inspect.Lint(draft, inspect.Served), "result": inspect.Explain(draft, test.Agent, test.URL)}, nil
}

func deleteBans(c adminCall) (any, error) {
	network, err := identity.ParsePrefix(c.URL.Query().Get("network"))
	if err != nil {
		return nil, err
	}
	lifted := c.app.bans.Lift(network, time.Now())
	for _, ban := range lifted {
		ban.Lifted = true
		c.app.announce(ban)
	}
	return lifted, nil
}

var _ caddy.AdminRouter = adminAPI{}
