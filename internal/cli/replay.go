package cli

import (
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/admin/console"
	"github.com/caddyrobots/caddy-robots/internal/inspect"
)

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
			return output(cmd, report, printer.Replay)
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
	policies, err := replayPolicies(cmd, from)
	if err != nil {
		return inspect.ReplayReport{}, err
	}
	bar := progressBar(cmd, logs)
	defer bar.Close()
	r := inspect.NewReplay(policies)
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
