package caddyrobots

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/inspect"
	"github.com/caddyrobots/caddy-robots/inspect/console"
)

// maxReplayHosts is how many hosts of a log have their policy remembered. Hosts
// are the clients' choice. Past it, a site's first host stands for its others.
const maxReplayHosts = 4096

func replayCommand() *cobra.Command {
	var from policyFlags
	var htmlFile string
	cmd := &cobra.Command{
		Use:   "replay [<log>...]",
		Short: "Shows what a policy would have done to the requests in access logs",
		Long: `Runs access logs through a policy, with the logs' own times for pace and bans.
It reads Caddy's JSON logs and the combined format of nginx and Apache, plain or
gzipped, from files or standard input. Without a policy it only shows who came.

With --config, each request goes to the site of its host. --host chooses the
site for logs that name no host, and leaves other sites' requests out.`,
		Example: `  caddy robots replay --config Caddyfile /var/log/caddy/access.log
  caddy robots replay --file robots.txt --html report.html access.log.1.gz access.log`,
		RunE: run(func(cmd *cobra.Command, logs []string) error {
			if len(logs) == 0 && isTerminal(cmd.InOrStdin()) {
				return errors.New("name an access log, or pipe one in")
			} else if len(logs) == 0 {
				logs = []string{"-"}
			}
			report, err := replay(cmd, &from, logs)
			if err != nil {
				return err
			}
			if htmlFile != "" {
				if err := writeHTML(htmlFile, report); err != nil {
					return err
				}
			}
			return output(cmd, report, inspect.Printer.Replay)
		}),
	}
	from.addAll(cmd)
	cmd.Flags().StringVar(&htmlFile, "html", "", "Also write the report to this file, as one self-contained page")
	return cmd
}

func writeHTML(name string, report inspect.ReplayReport) error {
	f, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(console.WriteReport(f, report), f.Close())
}

func replay(cmd *cobra.Command, from *policyFlags, logs []string) (inspect.ReplayReport, error) {
	policyFor, err := replayPolicies(cmd, from)
	if err != nil {
		return inspect.ReplayReport{}, err
	}
	bar := progressBar(cmd, logs)
	defer bar.Close()
	r := inspect.NewReplay(policyFor)
	for _, name := range logs {
		log, err := open(cmd, name)
		if err == nil {
			err = errors.Join(r.Read(name, io.TeeReader(log, bar)), log.Close())
		}
		if err != nil {
			return inspect.ReplayReport{}, err
		}
	}
	return r.Report(), nil
}

func progressBar(cmd *cobra.Command, logs []string) *progressbar.ProgressBar {
	total := int64(0)
	for _, name := range logs {
		if info, err := os.Stat(name); err == nil {
			total += info.Size()
		}
	}
	if total == 0 || slices.Contains(logs, "-") {
		total = -1
	}
	return progressbar.NewOptions64(total,
		progressbar.OptionSetVisibility(isTerminal(cmd.ErrOrStderr())), progressbar.OptionSetWriter(cmd.ErrOrStderr()),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}

// replayPolicies returns the function that finds the policy for a log's host.
func replayPolicies(cmd *cobra.Command, from *policyFlags) (func(host string) (*enforce.Policy, error), error) {
	if from.config == "" {
		p := namedPolicy{Policy: plainPolicy("")}
		var err error
		if from.file+from.url != "" {
			p, err = from.load(cmd, "")
		}
		return func(string) (*enforce.Policy, error) { return p.Policy, nil }, err
	}
	if err := from.loadConfig(); err != nil {
		return nil, err
	}
	chosen, noChoice := findSite(from.sites, from.host)
	if noChoice != nil && (from.host != "" || len(from.sites) == 0) {
		return nil, noChoice
	}
	byHost, byHandler := map[string]*enforce.Policy{}, map[*Handler]*enforce.Policy{}
	return func(host string) (*enforce.Policy, error) {
		if p, ok := byHost[host]; ok {
			return p, nil
		}
		s, err := findSite(from.sites, host)
		if host == "" {
			if s, err = chosen, noChoice; err != nil {
				return nil, errors.New("the log names no host, and " + err.Error())
			}
		}
		var p *enforce.Policy
		hasRoom := len(byHost) < maxReplayHosts
		if err == nil && (from.host == "" || s.isPartOf(chosen)) {
			if p = byHandler[s.handler]; p == nil || hasRoom && from.file == "" {
				loaded, err := from.loadSite(cmd, s)
				if err != nil {
					return nil, err
				}
				p, byHandler[s.handler] = loaded.Policy, loaded.Policy
			}
		}
		if hasRoom && len(host) <= longestHost {
			byHost[strings.Clone(host)] = p
		}
		return p, nil
	}, nil
}
