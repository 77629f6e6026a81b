package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"
	caddycmd "github.com/caddyserver/caddy/v2/cmd"

	"github.com/caddyrobots/caddy-robots/internal/app"
)

const quietLogs = `{"logs": {"default": {"level": "FATAL"}}}`

// loadConfig provisions the config without starting it, so that a site's own
// robots.txt is fetched through its routes, as the server would.
func (f *policyFlags) loadConfig() error {
	if f.app != nil {
		return nil
	}
	if _, err := provision(map[string]any{}); err != nil {
		return err
	}
	data, _, _, err := caddycmd.LoadConfig(f.config, f.adapter)
	if err != nil {
		return err
	}
	var config map[string]any
	decoder := json.NewDecoder(strings.NewReader(string(caddy.RemoveMetaFields(data))))
	decoder.UseNumber()
	if err := decoder.Decode(&config); err != nil {
		return fmt.Errorf("%s: %w", f.config, err)
	}
	if config == nil {
		return app.ErrNoSites
	}
	disarm(object(config, "apps"))
	ctx, err := provision(config)
	if err != nil {
		return err
	}
	if f.app, err = app.Load(ctx); err != nil {
		return err
	}
	f.addresses = f.app.Addresses()
	patience, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	f.app.StartForCommand(patience)
	return nil
}

// disarm takes out what would make a certificate, lock a database, run a hook or need Redis's password.
func disarm(apps map[string]any) {
	delete(object(apps, app.Name), "redis")
	delete(apps, "tls")
	delete(apps, "events")
	servers, trustsOwnCA := object(object(apps, "http"), "servers"), false
	for name := range servers {
		object(object(servers, name), "automatic_https")["disable_certificates"] = true
	}
	eachObject(servers, func(module map[string]any) {
		if module["handler"] == "acme_server" {
			clear(module)
			module["handler"] = "vars"
		}
		trustsOwnCA = trustsOwnCA || module["provider"] == "pki_root" || module["provider"] == "pki_intermediate"
	})
	if !trustsOwnCA {
		delete(apps, "pki")
	}
}

func eachObject(value any, visit func(map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		visit(value)
		eachObject(slices.Collect(maps.Values(value)), visit)
	case []any:
		for _, element := range value {
			eachObject(element, visit)
		}
	}
}

// provision also silences Caddy's log, which would mix with the command's output.
func provision(config map[string]any) (caddy.Context, error) {
	config["logging"] = json.RawMessage(quietLogs)
	data, err := json.Marshal(config)
	var parsed caddy.Config
	if err == nil {
		err = caddy.StrictUnmarshalJSON(data, &parsed)
	}
	if err != nil {
		return caddy.Context{}, err
	}
	return caddy.ProvisionContext(&parsed)
}

// object returns a member of a JSON object, and adds it if it is missing.
func object(parent map[string]any, key string) map[string]any {
	child, ok := parent[key].(map[string]any)
	if !ok {
		child = map[string]any{}
		parent[key] = child
	}
	return child
}
