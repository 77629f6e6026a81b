package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/admin/console"
	"github.com/caddyrobots/caddy-robots/internal/inspect"
)

func replayCommand() *cobra.Command {
	var from policyFlags
	var htmlFile, format string
	cmd := &cobra.Command{
		Use:   "replay [<log>...]",
		Short: "Shows what a policy would have done to the requests in access logs",
		Long: `Runs access logs through a policy, with the logs' own times for pace and bans.
It reads the logs of Caddy and Traefik and the combined format of nginx and
Apache, plain or packed with gzip or zstd, from files or standard input. Any other
text log needs --format. Without a policy it only shows who came.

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
			if err := checkReportFile(htmlFile); err != nil {
				return err
			}
			r, err := replay(cmd, &from, format, logs)
			if err != nil {
				return err
			}
			report := r.Report()
			if htmlFile != "" {
				if err := writeHTML(htmlFile, r.WithViews(report)); err != nil {
					return err
				}
			}
			return output(cmd, report, printer.Replay)
		}),
	}
	from.addAll(cmd)
	cmd.Flags().StringVar(&htmlFile, "html", "", "Also write the report to this file, as one self-contained page")
	cmd.Flags().StringVar(&format, "format", "", "The logs' format, in the syntax of nginx's log_format")
	return cmd
}

// checkReportFile keeps "--html a.log.1 a.log" from overwriting a log: only an earlier report may be replaced.
func checkReportFile(name string) error {
	info, err := os.Stat(name)
	if name == "" || errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	if isNew := info.Size() == 0 && strings.EqualFold(filepath.Ext(name), ".html"); !isNew && !console.IsReport(f) {
		return fmt.Errorf("--html would overwrite %s, which is not a report: put a name such as report.html after it", name)
	}
	return nil
}

func writeHTML(name string, report inspect.ReplayReport) error {
	f, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(console.WriteReport(f, report), f.Close())
}

func replay(cmd *cobra.Command, from *policyFlags, formatText string, logs []string) (r *inspect.Replay, err error) {
	var format *accesslog.Format
	if formatText != "" {
		if format, err = accesslog.ParseFormat(formatText); err != nil {
			return nil, err
		}
	}
	sites, err := replaySites(cmd, from)
	if err != nil {
		return nil, err
	}
	bar := progressBar(cmd, logs)
	defer bar.Close()
	r = inspect.NewReplay(sites, format)
	for _, name := range logs {
		log, err := open(cmd, name)
		if err == nil {
			err = errors.Join(r.Read(name, io.TeeReader(log, bar)), log.Close())
		}
		if err != nil {
			return nil, err
		}
	}
	return r, nil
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
