package cli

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
	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/internal/inspect"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/robots"
)

// policyFlags say where a command's policy comes from.
type policyFlags struct {
	file, config, adapter, host, url string

	app       *app.App // once the config is loaded
	addresses app.Addresses
	read      map[string]string // the last file, since standard input can be read only once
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

// load returns the policies of a host, which only a config may need.
func (f *policyFlags) load(cmd *cobra.Command, host string) (*source, error) {
	switch {
	case f.url != "" && f.file+f.config != "":
		return nil, errors.New("--url goes with neither --file nor --config")
	case f.url != "":
		return f.loadURL(cmd)
	case f.file+f.config == "":
		return nil, errors.New("say where the policy comes from, with --file, --config or --url")
	}
	s := &source{cmd: cmd, name: f.file}
	if f.config != "" {
		if err := f.loadConfig(); err != nil {
			return nil, err
		}
		address, err := f.addresses.Find(host)
		if err != nil {
			return nil, err
		}
		s.address, s.origin = &address, address.Origin()
	}
	if f.file == "" {
		return s, nil
	}
	if _, isRead := f.read[f.file]; !isRead {
		text, err := f.readFile(cmd)
		if err != nil {
			return nil, err
		}
		f.read = map[string]string{f.file: text}
	}
	if s.address != nil {
		s.draft = s.address.Draft(f.read[f.file])
	} else {
		s.file = inspect.Plain(f.read[f.file])
	}
	return s, nil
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

func (f *policyFlags) loadURL(cmd *cobra.Command) (*source, error) {
	if !strings.Contains(f.url, "://") {
		f.url = "https://" + f.url
	}
	u, err := url.Parse(f.url)
	if err != nil || u.Host == "" {
		return nil, errors.New("--url takes a URL, such as https://example.com")
	}
	s := &source{cmd: cmd, origin: u.Scheme + "://" + u.Host, remote: &inspect.Remote{URL: u, Client: &http.Client{Timeout: 20 * time.Second}}}
	text, note, err := s.remote.Robots(cmd.Context())
	if note != "" {
		warn(cmd, "%s", note)
	}
	s.file, s.name = inspect.Plain(text), s.origin+enforce.RobotsPath
	return s, err
}

// catalogue returns the config's catalogue, or the built-in one.
func (f *policyFlags) catalogue() (*bots.Catalogue, error) {
	if f.config == "" {
		return bots.Builtin(), nil
	}
	if err := f.loadConfig(); err != nil {
		return nil, err
	}
	return f.app.Catalogue(), nil
}
