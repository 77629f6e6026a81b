// Package cli is the "caddy robots" commands.
package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/caddyrobots/caddy-robots/internal/spell"
	"github.com/caddyrobots/caddy-robots/internal/text"
)

func init() {
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  "robots",
		Usage: "<command>",
		Short: "Tests robots.txt policies, and shows what bots do",
		Long: `
Tests a robots.txt policy with the same code that enforces it.

The policy comes from a robots.txt (--file), a site of a Caddy config
(--config, with --host if it has several), or a running site (--url).

Exit status: 0 if all is well, 1 for a disallowed URL or a lint problem,
and 2 for an error.`,
		CobraFunc: func(root *cobra.Command) {
			root.PersistentFlags().Bool("json", false, "Print JSON")
			root.SetFlagErrorFunc(exit)
			root.AddCommand(checkCommand(), lintCommand(), renderCommand(), classifyCommand(), botsCommand(),
				replayCommand(), bansCommand(), consoleCommand())
			root.Args = cobra.ArbitraryArgs
			root.RunE = run(func(cmd *cobra.Command, args []string) error {
				if len(args) == 0 {
					return cmd.Help()
				}
				var names []string
				for _, sub := range cmd.Commands() {
					names = append(names, sub.Name())
				}
				return spell.Unknown("command", args[0], names)
			})
		},
	})
}

// errFound ends a command that worked, and found something wrong, with status 1.
var errFound = errors.New("found a problem")

func run(fn func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error { return exit(cmd, fn(cmd, args)) }
}

// exit prints an error as plain text, and returns one that gives Caddy the exit status.
func exit(cmd *cobra.Command, err error) error {
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	if err == nil || errors.Is(err, errFound) {
		return err
	}
	cmd.PrintErrln("Error:", text.Printable(err.Error()))
	return caddycmd.WrapCommandFuncForCobra(func(caddycmd.Flags) (int, error) { return 2, nil })(cmd, nil)
}

func warn(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln("Warning:", text.Printable(fmt.Sprintf(format, args...)))
}

func wantsJSON(cmd *cobra.Command) bool {
	wants, _ := cmd.Flags().GetBool("json")
	return wants
}

// output prints a result as JSON, or through show.
func output[T any](cmd *cobra.Command, result T, show func(printer, T)) error {
	if wantsJSON(cmd) {
		data, err := json.MarshalIndent(result, "", "  ")
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), text.PrintableJSON(data))
		}
		return err
	}
	p := newPrinter(cmd.OutOrStdout())
	show(p, result)
	return p.Flush()
}

func noArguments(args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q", args[0])
	}
	return nil
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
