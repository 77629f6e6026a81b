// Package admin serves the console and its JSON API on Caddy's admin endpoint.
package admin

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/internal/admin/console"
	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/robots"
)

func init() {
	caddy.RegisterModule(adminAPI{})
}

// Path is where the console is on the admin endpoint.
const Path = "/robots/"

// adminAPI serves the console and its JSON API at /robots/ on the admin endpoint.
type adminAPI struct{}

// CaddyModule returns the Caddy module information.
func (adminAPI) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "admin.api.robots", New: func() caddy.Module { return adminAPI{} }}
}

// adminCall is a request to the API, with the configuration that is running.
type adminCall struct {
	*http.Request
	app *app.App
}

// Routes implements caddy.AdminRouter.
func (adminAPI) Routes() []caddy.AdminRoute {
	routes := []caddy.AdminRoute{{
		Pattern: "GET " + Path + "{$}",
		Handler: caddy.AdminHandlerFunc(func(w http.ResponseWriter, _ *http.Request) error { return console.Serve(w) }),
	}}
	for pattern, call := range map[string]func(adminCall) (any, error){
		"GET /robots/api/traffic": getTraffic,
		"GET /robots/api/sites":   getSites,
		"GET /robots/api/bots":    func(c adminCall) (any, error) { return slices.Collect(c.app.Catalogue().All()), nil },
		"GET /robots/api/file":    getFile,
		"POST /robots/api/test":   postTest,
		"GET /robots/api/bans":    func(c adminCall) (any, error) { return c.app.ActiveBans(), nil },
		"DELETE /robots/api/bans": deleteBans,
	} {
		routes = append(routes, caddy.AdminRoute{Pattern: pattern, Handler: jsonHandler(call)})
	}
	return routes
}

func jsonHandler(call func(adminCall) (any, error)) caddy.AdminHandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		running, err := caddy.ActiveContext().AppIfConfigured(app.Name)
		if err != nil {
			return caddy.APIError{HTTPStatus: http.StatusNotFound, Err: app.ErrNoSites}
		}
		// Room for the largest draft, with its line ends escaped.
		r.Body = http.MaxBytesReader(w, r.Body, 2*robots.MaxSize)
		result, err := call(adminCall{r, running.(*app.App)})
		if err != nil {
			return caddy.APIError{HTTPStatus: http.StatusBadRequest, Err: err}
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		return json.NewEncoder(w).Encode(result)
	}
}

func getSites(c adminCall) (any, error) {
	origins := []string{}
	for _, address := range c.app.Addresses() {
		origins = append(origins, address.Origin())
	}
	return origins, nil
}

func deleteBans(c adminCall) (any, error) {
	network, err := identity.ParsePrefix(c.URL.Query().Get("network"))
	if err != nil {
		return nil, err
	}
	return c.app.Lift(network), nil
}

var _ caddy.AdminRouter = adminAPI{}
