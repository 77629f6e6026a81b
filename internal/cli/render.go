package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"
)

func renderCommand() *cobra.Command {
	var from policyFlags
	cmd := &cobra.Command{
		Use:   "render",
		Short: "Prints the robots.txt that would be served",
		Long: `Prints the robots.txt that would be served. For a site that starts from its own
file, that file is fetched through the site's routes, without starting a server.`,
		Example: "  caddy robots render --config Caddyfile --host example.com",
		RunE: run(func(cmd *cobra.Command, args []string) error {
			if err := noArguments(args); err != nil {
				return err
			}
			s, err := from.load(cmd, from.host)
			if err != nil {
				return err
			}
			stop, err := s.publisher()
			if err != nil {
				return err
			}
			served := stop.Policy.Served(s.origin)
			if wantsJSON(cmd) || isTerminal(cmd.OutOrStdout()) {
				return output(cmd, map[string]string{"site": s.origin, "text": served}, func(p printer, _ map[string]string) {
					for line := range strings.Lines(served) {
						p.Row(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", " "))
					}
				})
			}
			_, err = io.WriteString(cmd.OutOrStdout(), served)
			return err
		}),
	}
	from.addAll(cmd)
	return cmd
}
