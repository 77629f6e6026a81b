package caddyrobots

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/refresh"
	"github.com/caddyrobots/caddy-robots/inspect"
	"github.com/caddyrobots/caddy-robots/robots"
)

// policyFlags say where a command's policy comes from.
type policyFlags struct {
	file, config, adapter, host, url string

	app   *App // once the config is loaded
	sites []site
}

func (f *policyFlags) addConfig(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.config, "config", "c", "", "A Caddy config, such as a Caddyfile")
	cmd.Flags().StringVar(&f.adapter, "adapter", "", "The adapter for --config")
}

func (f *policyFlags) addAll(cmd *cobra.Command) {
	f.addConfig(cmd)
	cmd.Flags().StringVarP(&f.file, "file", "f", "", "A robots.txt, or - for standard input; with --config, it stands in for the starting file")
	cmd.Flags().StringVar(&f.host, "host", "", "The site of --config, if it has several")
	cmd.Flags().StringVarP(&f.url, "url", "u", "", "A running site")
}

// namedPolicy is a policy, the name of its starting file, and the origin that serves it.
type namedPolicy struct {
	*enforce.Policy
	name, origin string
	live         *inspect.Site // with --url
}

// load returns the policy for a host, which only a config may need.
func (f *policyFlags) load(cmd *cobra.Command, host string) (namedPolicy, error) {
	switch {
	case f.url != "" && f.file+f.config != "":
		return namedPolicy{}, errors.New("--url goes with neither --file nor --config")
	case f.url != "":
		return f.loadURL(cmd)
	case f.config != "":
		if err := f.loadConfig(); err != nil {
			return namedPolicy{}, err
		}
		s, err := findSite(f.sites, host)
		if err != nil {
			return namedPolicy{}, err
		}
		return f.loadSite(cmd, s)
	case f.file != "":
		text, err := f.readFile(cmd)
		return namedPolicy{Policy: plainPolicy(text), name: f.file}, err
	}
	return namedPolicy{}, errors.New("say where the policy comes from, with --file, --config or --url")
}

func plainPolicy(text string) *enforce.Policy {
	// The empty configuration is valid.
	settings, _ := enforce.Compile(enforce.Config{})
	return settings.Policy(text, bots.Builtin())
}

// open opens a file, or standard input for "-".
func open(cmd *cobra.Command, name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(name)
}

func (f *policyFlags) readFile(cmd *cobra.Command) (string, error) {
	if refresh.IsURL(f.file) {
		return "", fmt.Errorf("%s is a URL: give it as --url", f.file)
	} else if strings.Contains(filepath.Base(f.file), "Caddyfile") {
		return "", fmt.Errorf("%s is a Caddyfile, not a robots.txt: give it as --config", f.file)
	}
	in, err := open(cmd, f.file)
	if err != nil {
		return "", err
	}
	defer in.Close()
	text, err := robots.ReadStrict(in)
	if err != nil {
		return "", fmt.Errorf("%s: %w", f.file, err)
	}
	return text, nil
}

func (f *policyFlags) loadURL(cmd *cobra.Command) (namedPolicy, error) {
	if !strings.Contains(f.url, "://") {
		f.url = "https://" + f.url
	}
	u, err := url.Parse(f.url)
	if err != nil || u.Host == "" {
		return namedPolicy{}, errors.New("--url takes a URL, such as https://example.com")
	}
	live, origin := &inspect.Site{URL: u, Client: &http.Client{Timeout: 20 * time.Second}}, u.Scheme+"://"+u.Host
	text, note, err := live.Robots(cmd.Context())
	if note != "" {
		warn(cmd, "%s", note)
	}
	return namedPolicy{plainPolicy(text), origin + enforce.RobotsPath, origin, live}, err
}

func (f *policyFlags) loadSite(cmd *cobra.Command, s site) (namedPolicy, error) {
	if f.file != "" {
		text, err := f.readFile(cmd)
		return namedPolicy{Policy: s.handler.policies.settings.Policy(text, f.app.catalogue.Load()), name: f.file, origin: s.origin()}, err
	}
	found, note := s.start(cmd.Context())
	if note != "" {
		warn(cmd, "%s; --file can stand in for it", note)
	}
	return namedPolicy{Policy: found.policy.Policy, name: s.fileName(), origin: s.origin()}, nil
}

// catalogue returns the config's catalogue, or the built-in one.
func (f *policyFlags) catalogue() (*bots.Catalogue, error) {
	if f.config == "" {
		return bots.Builtin(), nil
	}
	if err := f.loadConfig(); err != nil {
		return nil, err
	}
	return f.app.catalogue.Load(), nil
}
