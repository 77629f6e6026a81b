package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/internal/lint"
)

func lintCommand() *cobra.Command {
	var from policyFlags
	cmd := &cobra.Command{
		Use:   "lint [<robots.txt>...]",
		Short: "Finds the mistakes in a robots.txt",
		Long: `Prints each problem as "file:line: problem", with its fix. With --config and no
--host, it lints every site.

Exit status: 0 if there is nothing but advice, 1 on a problem, 2 on error.`,
		Example: `  caddy robots lint robots.txt
  caddy robots lint --config Caddyfile
  caddy robots lint --url https://example.com`,
		RunE: run(func(cmd *cobra.Command, files []string) error {
			if from.file != "" || len(files) == 0 {
				files = append(files, from.file)
			}
			found := []lint.Finding{}
			for _, from.file = range files {
				more, err := lintAll(cmd, &from)
				if err != nil {
					return err
				}
				found = append(found, more...)
			}
			err := output(cmd, found, printer.Findings)
			if err == nil && slices.ContainsFunc(found, func(f lint.Finding) bool { return !f.Advice }) {
				return errFound
			}
			return err
		}),
	}
	from.addAll(cmd)
	return cmd
}

func lintAll(cmd *cobra.Command, from *policyFlags) ([]lint.Finding, error) {
	hosts, found := []string{from.host}, lint.FileName(from.file)
	if from.config != "" {
		if err := from.loadConfig(); err != nil {
			return nil, err
		}
		found = append(found, from.app.Misplaced()...)
	}
	if from.host == "" {
		for i, address := range from.addresses {
			hosts = append(hosts[:i], address.Origin())
		}
	}
	for _, host := range hosts {
		s, err := from.load(cmd, host)
		if err != nil {
			return nil, err
		}
		stop, err := s.publisher()
		if err != nil {
			// Its rules are reported as not published, and may have mistakes too.
			stop = app.Stop{Site: s.address.Sites[0], Policy: s.address.Sites[0].Own()}
		}
		for _, f := range s.lint(stop) {
			if f.File == lint.Served && len(hosts) > 1 {
				f.File += " of " + s.origin
			}
			if len(hosts) == 1 || !slices.Contains(found, f) {
				found = append(found, f)
			}
		}
	}
	return found, nil
}
