package caddyrobots

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/inspect"
)

func checkCommand() *cobra.Command {
	var from policyFlags
	var agents []string
	cmd := &cobra.Command{
		Use:   "check [--agent <name or User-Agent>] <URL or path>...",
		Short: "Says whether a bot may fetch a URL, and which rule decides",
		Long: `Says whether a bot may fetch each URL, with its group and the deciding rule.
Without --agent it answers for the main crawlers. A name that is not
catalogued is taken for a crawler's.

With --url it also fetches each page, reads its X-Robots-Tag and robots meta
tags, and says whether it can be indexed and its links followed.

Exit status: 0 if all are allowed, 1 if not, 2 on error.`,
		Example: `  caddy robots check --file robots.txt --agent GPTBot /blog/ /admin/
  caddy robots check --config Caddyfile https://example.com/search
  caddy robots check --url https://example.com --agent Googlebot /pricing`,
		RunE: run(func(cmd *cobra.Command, urls []string) error {
			if len(agents) == 0 {
				agents = inspect.MainCrawlers
			}
			if len(urls) == 0 {
				urls = []string{cmp.Or(pageOf(from.url), "/")}
			}
			all, err := check(cmd, &from, agents, urls)
			if err == nil {
				err = output(cmd, all, inspect.Printer.Explanations)
			}
			if err == nil && slices.ContainsFunc(all, func(e inspect.Explanation) bool { return !e.Allowed }) {
				return errFound
			}
			return err
		}),
	}
	from.addAll(cmd)
	cmd.Flags().StringArrayVarP(&agents, "agent", "a", nil, "A bot's name, a purpose or a whole User-Agent; may be repeated")
	return cmd
}

// pageOf returns the path and query of a URL.
func pageOf(rawURL string) string {
	if u, err := url.Parse(rawURL); err == nil && u.Host != "" && u.Path != "/robots.txt" {
		return u.RequestURI()
	}
	return ""
}

func check(cmd *cobra.Command, from *policyFlags, agents, urls []string) (all []inspect.Explanation, err error) {
	loaded := map[string]namedPolicy{}
	for _, page := range urls {
		origin := ""
		if u, err := url.Parse(page); err == nil && u.Host != "" && u.Scheme != "" {
			origin = u.Scheme + "://" + u.Host
		} else if !strings.HasPrefix(page, "/") && !strings.Contains(page, "://") {
			return nil, fmt.Errorf("%q is neither a URL nor a path that starts with /", page)
		}
		host := from.host
		if host == "" && from.config != "" {
			host = origin
		}
		p, ok := loaded[host]
		if !ok {
			if p, err = from.load(cmd, host); err != nil {
				return nil, err
			}
			loaded[host] = p
			warnOfProblems(cmd, p)
		}
		var explained []inspect.Explanation
		for _, agent := range agents {
			names := []string{agent}
			if purposes, err := bots.ParsePurposes(agent); err == nil && !purposes.Has(bots.Human) {
				names = p.Catalogue().NamesFor(purposes)
			}
			for _, name := range names {
				explained = append(explained, inspect.Explain(p.Policy, name, page))
			}
		}
		if p.live != nil && origin != "" && !strings.EqualFold(origin, p.origin) {
			return nil, fmt.Errorf("%s is not on %s, whose robots.txt does not speak for it", page, p.origin)
		} else if p.live != nil {
			if err := p.live.Visit(cmd.Context(), explained); err != nil {
				return nil, err
			}
		}
		all = append(all, explained...)
	}
	return all, nil
}

// warnOfProblems keeps a line that is misread from changing an answer in silence.
func warnOfProblems(cmd *cobra.Command, p namedPolicy) {
	problems := slices.DeleteFunc(inspect.Lint(p.Policy, p.name), func(f inspect.Finding) bool { return f.Advice })
	for _, f := range problems[:min(len(problems), 3)] {
		warn(cmd, "%s:%d: %s", f.File, f.Line, f.Message)
	}
	if len(problems) > 3 {
		warn(cmd, "caddy robots lint lists all %d problems", len(problems))
	}
}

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
			found := []inspect.Finding{}
			for _, from.file = range files {
				more, err := lint(cmd, &from)
				if err != nil {
					return err
				}
				found = append(found, more...)
			}
			err := output(cmd, found, inspect.Printer.Findings)
			if err == nil && slices.ContainsFunc(found, func(f inspect.Finding) bool { return !f.Advice }) {
				return errFound
			}
			return err
		}),
	}
	from.addAll(cmd)
	return cmd
}

func lint(cmd *cobra.Command, from *policyFlags) ([]inspect.Finding, error) {
	hosts := []string{from.host}
	if from.config != "" && from.host == "" {
		if err := from.loadConfig(); err != nil {
			return nil, err
		}
		for i, s := range from.sites {
			hosts = append(hosts[:i], s.origin())
		}
	}
	found := inspect.LintName(from.file)
	if from.app != nil {
		found = append(found, unpublished(from.app.ctx)...)
	}
	for _, host := range hosts {
		p, err := from.load(cmd, host)
		if err != nil {
			return nil, err
		}
		for _, f := range inspect.Lint(p.Policy, p.name) {
			if f.File == inspect.Served && len(hosts) > 1 {
				f.File += " of " + p.origin
			}
			if len(hosts) == 1 || !slices.Contains(found, f) {
				found = append(found, f)
			}
		}
	}
	return found, nil
}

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
			p, err := from.load(cmd, from.host)
			if err != nil {
				return err
			}
			served := p.Served(p.origin)
			if wantsJSON(cmd) || isTerminal(cmd.OutOrStdout()) {
				return output(cmd, map[string]string{"site": p.origin, "text": served}, func(p inspect.Printer, _ map[string]string) {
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

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
