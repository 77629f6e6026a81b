package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/enforce/pace"
	"github.com/caddyrobots/caddy-robots/internal/inspect"
	"github.com/caddyrobots/caddy-robots/internal/lint"
	"github.com/caddyrobots/caddy-robots/internal/text"
)

// printer writes results for a terminal. Whatever text they hold is made printable.
type printer struct{ table *tabwriter.Writer }

// newPrinter returns a printer, which must be flushed.
func newPrinter(w io.Writer) printer { return printer{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

// Flush writes what is pending.
func (p printer) Flush() error { return p.table.Flush() }

// Row writes one line, whose cells line up with those of its neighbours.
func (p printer) Row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if n, ok := cell.(uint64); ok {
			cell = humanize.Comma(int64(n))
		}
		texts[i] = text.Printable(fmt.Sprint(cell))
	}
	// A failed write is the error of Flush.
	_, _ = io.WriteString(p.table, strings.TrimRight(strings.Join(texts, "\t"), "\t")+"\n")
}

// Explanations writes a line for each.
func (p printer) Explanations(all []inspect.Explanation) {
	for _, e := range all {
		who, group, rule := "human", "no group", cmp.Or(e.Rule, "no rule")
		if e.Bot != "" {
			who = fmt.Sprintf("%s (%s)", e.Bot, e.Purpose)
		}
		if e.Group != "" {
			group = "group " + e.Group
		}
		if e.Line > 0 {
			rule = fmt.Sprintf("line %d: %s", e.Line, rule)
		}
		p.Row(e.Verdict, e.URL, who, group, rule, strings.Join(remarks(e), "; "))
	}
}

func remarks(e inspect.Explanation) (all []string) {
	if !e.Allowed && e.Action != "serve" && e.Action != "block 403" {
		all = append(all, "action: "+e.Action)
	}
	if page := e.Page; page != nil {
		all = append(all, map[bool]string{true: "can be indexed", false: "cannot be indexed"}[page.Index],
			map[bool]string{true: "links followed", false: "links not followed"}[page.Follow])
		if page.Status != 200 {
			all = append(all, fmt.Sprint("status ", page.Status))
		}
		for _, part := range page.Disallowed {
			all = append(all, "needs the disallowed "+part)
		}
		for _, line := range page.Meta {
			all = append(all, "meta: "+line)
		}
	}
	for _, line := range e.Tags {
		all = append(all, "X-Robots-Tag: "+line)
	}
	if e.Note != "" {
		all = append(all, e.Note)
	}
	return all
}

// Findings writes "file:line: problem" and the fix for each.
func (p printer) Findings(all []lint.Finding) {
	for _, f := range all {
		kind := ""
		if f.Advice {
			kind = "advice: "
		}
		p.Row(fmt.Sprintf("%s:%d: %s%s", f.File, f.Line, kind, f.Message))
		p.Row("    fix: " + f.Fix)
	}
}

// Bots writes the catalogue's entries.
func (p printer) Bots(all []*bots.Bot) {
	p.Row("NAME", "PURPOSE", "OPERATOR", "OBEYS THE GROUP OF")
	for _, b := range all {
		names := strings.Join(b.Names, ", then ")
		if b.Control {
			names += " (never sent)"
		} else if b.Purpose.Crawls() && !b.IgnoresWildcard {
			names += ", then *"
		}
		p.Row(b.Name, b.Purpose, cmp.Or(b.Operator, "-"), names)
	}
}

// Bans writes a table of bans.
func (p printer) Bans(all []pace.Ban) {
	p.Row("NETWORK", "UNTIL", "SITE", "TRAP", "USER-AGENT")
	for _, b := range all {
		trap := b.Trap
		if b.LabelOnly {
			trap += " (label only)"
		}
		p.Row(b.Network, b.Until.Format(time.RFC3339), b.Site, trap, b.UserAgent)
	}
}

// Lifted writes a line for each ban that was lifted.
func (p printer) Lifted(all []pace.Ban) {
	for _, b := range all {
		p.Row(fmt.Sprintf("Lifted the ban of %s, made by the trap %s.", b.Network, b.Trap))
	}
	if len(all) == 0 {
		p.Row("There is no such ban.")
	}
}
