package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/inspect"
	"github.com/caddyrobots/caddy-robots/internal/lint"
	"github.com/caddyrobots/caddy-robots/robots"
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
tags, and says whether it can be indexed and its links followed. It also
reports the page's styles and scripts that the bot may not fetch.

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
				err = output(cmd, all, printer.Explanations)
			}
			if err == nil && slices.ContainsFunc(all, func(e inspect.Explanation) bool { return !e.Allowed || e.Page != nil && len(e.Page.Disallowed) > 0 }) {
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
	catalogue, err := from.catalogue()
	if err != nil {
		return nil, err
	}
	sources, linted := map[string]*source{}, map[*enforce.Policy]bool{}
	for _, page := range urls {
		origin, err := originOf(page)
		if err != nil {
			return nil, err
		}
		host := from.host
		if host == "" && from.config != "" {
			host = origin
		}
		if sources[host] == nil {
			if sources[host], err = from.load(cmd, host); err != nil {
				return nil, err
			}
		}
		s := sources[host]
		var explained []inspect.Explanation
		for _, agent := range inspect.Expand(catalogue, agents) {
			route := s.lookup(robots.RequestTarget(page), agent)
			if len(route.Stops) > 0 && !linted[route.Stops[0].Policy] {
				linted[route.Stops[0].Policy] = true
				warnOfProblems(cmd, s.lint(route.Stops[0]))
			}
			explained = append(explained, inspect.Explain(route, catalogue, agent, s.host(origin), page))
		}
		if s.remote != nil && origin != "" && !strings.EqualFold(origin, s.origin) {
			return nil, fmt.Errorf("%s is not on %s, whose robots.txt does not speak for it", page, s.origin)
		} else if s.remote != nil {
			if err := s.remote.Visit(cmd.Context(), explained); err != nil {
				return nil, err
			}
		}
		all = append(all, explained...)
	}
	return all, nil
}

// originOf is "" for a path.
func originOf(page string) (string, error) {
	if u, err := url.Parse(page); err == nil && u.Host != "" && u.Scheme != "" {
		return u.Scheme + "://" + u.Host, nil
	}
	if !strings.HasPrefix(page, "/") && !strings.Contains(page, "://") {
		return "", fmt.Errorf("%q is neither a URL nor a path that starts with /", page)
	}
	return "", nil
}

// warnOfProblems keeps a line that is misread from changing an answer in silence.
func warnOfProblems(cmd *cobra.Command, found []lint.Finding) {
	problems := slices.DeleteFunc(found, func(f lint.Finding) bool { return f.Advice })
	for _, f := range problems[:min(len(problems), 3)] {
		warn(cmd, "%s:%d: %s", f.File, f.Line, f.Message)
	}
	if len(problems) > 3 {
		warn(cmd, "caddy robots lint lists all %d problems", len(problems))
	}
}
