package cli

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/admin"
)

// adminFlags say where a running Caddy's admin endpoint is.
type adminFlags struct {
	policyFlags
	address string
}

func (f *adminFlags) add(cmd *cobra.Command) {
	f.addConfig(cmd)
	cmd.Flags().StringVar(&f.address, "address", "", "The admin endpoint, if not the default or that of --config")
}

func (f *adminFlags) request(method, path string, body io.Reader) (*http.Response, error) {
	if f.address == "" {
		_, err := provision(map[string]any{})
		if err == nil {
			f.address, err = caddycmd.DetermineAdminAPIAddress("", nil, f.config, f.adapter)
		}
		if err != nil {
			return nil, err
		}
	}
	return caddycmd.AdminAPIRequest(f.address, method, admin.Path+path, nil, body)
}

func (f *adminFlags) bans(method, query string) (bans []pace.Ban, err error) {
	resp, err := f.request(method, "api/bans"+query, nil)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	err = json.NewDecoder(resp.Body).Decode(&bans)
	return bans, err
}

func bansCommand() *cobra.Command {
	var running adminFlags
	var lift string
	cmd := &cobra.Command{
		Use:   "bans [--lift <address or CIDR range>]",
		Short: "Lists or lifts the bans of a running Caddy",
		Long: `Lists the bans that traps have made, through the admin API. With --lift, it ends
those that overlap an address or range, on every node, and lists them.

Exit status: 1 if there was no ban to lift, 2 on error.`,
		Example: `  caddy robots bans
  caddy robots bans --lift 198.51.100.7`,
		RunE: run(func(cmd *cobra.Command, args []string) error {
			if err := noArguments(args); err != nil {
				return err
			}
			method, query := http.MethodGet, ""
			show := printer.Bans
			if lift != "" {
				if _, err := identity.ParsePrefix(lift); err != nil {
					return err
				}
				method, query, show = http.MethodDelete, "?network="+url.QueryEscape(lift), printer.Lifted
			}
			bans, err := running.bans(method, query)
			if err == nil {
				err = output(cmd, bans, show)
			}
			if err == nil && lift != "" && len(bans) == 0 {
				return errFound
			}
			return err
		}),
	}
	running.add(cmd)
	cmd.Flags().StringVar(&lift, "lift", "", "Lift the bans of this address or CIDR range")
	return cmd
}

func consoleCommand() *cobra.Command {
	var running adminFlags
	var listen string
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Opens the console of a running Caddy to a browser",
		Long: `Prints a link to the console, and relays it until interrupted.

The console is at /robots/ on the admin endpoint. That endpoint refuses a browser
that comes from its address bar, and may be a Unix socket. This command relays
the console, and nothing else of the admin API, under a secret path.`,
		Example: "  caddy robots console",
		RunE: run(func(cmd *cobra.Command, args []string) error {
			if err := noArguments(args); err != nil {
				return err
			}
			if _, err := running.bans(http.MethodGet, ""); err != nil {
				return err
			}
			listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", listen)
			if err != nil {
				return err
			}
			secret := "/" + rand.Text() + "/"
			link := map[string]string{"url": fmt.Sprint("http://", listener.Addr(), secret)}
			if err := output(cmd, link, func(p printer, link map[string]string) { p.Row("The console is at " + link["url"]) }); err != nil {
				return err
			}
			return (&http.Server{Handler: running.relay(secret), ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
		}),
	}
	running.add(cmd)
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "The address to relay the console on")
	return cmd
}

// relay passes the console's requests on. No other site can know the secret.
func (f *adminFlags) relay(secret string) http.Handler {
	pass := func(w http.ResponseWriter, r *http.Request) {
		path := ""
		if call := r.PathValue("call"); call != "" {
			path = "api/" + url.PathEscape(call) + "?" + r.URL.RawQuery
		}
		resp, err := f.request(r.Method, path, r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer resp.Body.Close()
		maps.Copy(w.Header(), resp.Header)
		// If the browser has gone, there is no one to tell.
		_, _ = io.Copy(w, resp.Body)
	}
	mux := http.NewServeMux()
	mux.HandleFunc(secret+"{$}", pass)
	mux.HandleFunc(secret+"api/{call}", pass)
	return mux
}
