package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/internal/inspect"
	"github.com/caddyrobots/caddy-robots/internal/spell"
	"github.com/caddyrobots/caddy-robots/internal/text"
)

func classifyCommand() *cobra.Command {
	var from policyFlags
	cmd := &cobra.Command{
		Use:   "classify [<User-Agent>...]",
		Short: "Says who a User-Agent is",
		Long: `Prints the purpose and the name of each User-Agent. Without arguments it reads
one a line from standard input. With --config it uses that config's bots and lists too.`,
		Example: `  caddy robots classify "Mozilla/5.0 (compatible; GPTBot/1.2)"
  caddy robots classify --json < user-agents.txt`,
		RunE: run(func(cmd *cobra.Command, userAgents []string) error {
			catalogue, err := from.catalogue()
			if err != nil {
				return err
			}
			// Only JSON needs all of them at once.
			all, out := []inspect.Classification{}, bufio.NewWriter(cmd.OutOrStdout())
			classify := func(userAgent string) {
				if wantsJSON(cmd) {
					all = append(all, inspect.Classify(catalogue, userAgent))
					return
				}
				c := catalogue.Classify(userAgent)
				fmt.Fprintf(out, "%-11s  %-24s  %s\n", c.Purpose, text.Printable(cmp.Or(c.Name, "-")), text.Printable(userAgent))
			}
			for _, userAgent := range userAgents {
				classify(userAgent)
			}
			lines := bufio.NewScanner(text.NewReader(cmd.InOrStdin()))
			for lines.Buffer(nil, 2<<20); len(userAgents) == 0 && lines.Scan(); {
				if userAgent := strings.TrimSpace(lines.Text()); userAgent != "" {
					classify(userAgent)
				}
			}
			if err = cmp.Or(out.Flush(), lines.Err()); errors.Is(err, bufio.ErrTooLong) {
				return errors.New("a line is longer than the limit of 2 MiB")
			} else if err != nil || !wantsJSON(cmd) {
				return err
			}
			return output(cmd, all, nil)
		}),
	}
	from.addConfig(cmd)
	return cmd
}

func botsCommand() *cobra.Command {
	var from policyFlags
	cmd := &cobra.Command{
		Use:   "bots [<name or purpose>...]",
		Short: "Lists the catalogue of bots",
		Long: `Lists the catalogue, or the bots with some names or purposes. With --config it
includes that config's bots and lists.`,
		Example: "  caddy robots bots ai-training",
		RunE: run(func(cmd *cobra.Command, words []string) error {
			catalogue, err := from.catalogue()
			if err != nil {
				return err
			}
			who, err := spell.ParseAll(words, bots.ParseWho)
			if err != nil {
				return err
			}
			selected := []*bots.Bot{}
			for b := range catalogue.All() {
				if len(who) == 0 || slices.ContainsFunc(who, func(w bots.Who) bool { return w.Selects(b.Client()) }) {
					selected = append(selected, b)
				}
			}
			if len(selected) == 0 {
				return fmt.Errorf("the catalogue has no bot for %q", words)
			}
			return output(cmd, selected, printer.Bots)
		}),
	}
	from.addConfig(cmd)
	return cmd
}
