package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/caddyrobots/caddy-robots/internal/inspect"
	"github.com/caddyrobots/caddy-robots/internal/traffic"
)

// printedRows is the length of a replay's lists in a terminal.
const printedRows = 25

// Replay writes a replay's report.
func (p printer) Replay(r inspect.ReplayReport) {
	p.Row(fmt.Sprintf("%s requests, %s: %s allowed, %s disallowed, %s throttled, %s banned, %s challenged",
		comma(r.Requests), humanize.Bytes(r.Bytes), comma(r.Allowed), comma(r.Disallowed), comma(r.Throttled), comma(r.Banned), comma(r.Challenged)))
	if r.Requests > 0 {
		p.Row("From " + r.From.Format(time.RFC3339) + " to " + r.To.Format(time.RFC3339))
	}
	if s := r.FirstSkipped; s != nil {
		p.Row(fmt.Sprintf("%s unreadable lines skipped; the first is line %d of %s: %s", comma(r.Skipped), s.Line, s.File, s.Cause))
	}
	for _, remark := range []struct {
		n    uint64
		text string
	}{
		{r.OtherSites, "requests for other sites left out"}, {r.Labelled, "requests only labelled by action tag, and served"},
		{r.Masked, "requests with a masked address, which earn no ban"}, {uint64(r.BanCount), "bans made"},
		{r.TooOld, "requests over 400 days before the last one left out"},
	} {
		if remark.n > 0 {
			p.Row(comma(remark.n) + " " + remark.text)
		}
	}
	if len(r.Sites) > 1 {
		p.rows("SITE", r.Sites, printedRows)
	}
	p.rows("PURPOSE", r.Purposes, printedRows)
	p.rows("BOT", r.Bots, 2*printedRows)
	p.rows("ACTION", r.Actions, printedRows)
	p.rows("REFUSED BY RULE", r.Rules, printedRows)
	p.rows("REFUSED PATH", r.Paths, printedRows)
	p.rows("UNCATALOGUED BOT", r.Uncatalogued, printedRows)
	p.rows("DOUBT", r.Doubts, printedRows)
	p.rows("CHALLENGE", r.Challenge, printedRows)
	p.shapes(r.Shapes)
}

func comma(n uint64) string { return humanize.Comma(int64(n)) }

func seconds(s float64) string {
	if s == 0 {
		return "-"
	}
	return time.Duration(s * float64(time.Second)).Round(time.Millisecond).String()
}

func (p printer) rows(title string, all []traffic.Row, most int) {
	if len(all) == 0 {
		return
	}
	p.Row()
	p.Row(title, "REQUESTS", "BYTES", "IN THE APP", "DISALLOWED", "THROTTLED", "BANNED", "CHALLENGED")
	for _, row := range all[:min(len(all), most)] {
		name := row.Name
		if decoded, err := url.PathUnescape(name); err == nil && utf8.ValidString(decoded) && strings.HasPrefix(name, "/") {
			name = decoded
		}
		if row.Purpose != "" {
			name += " (" + row.Purpose + ")"
		}
		p.Row(shorten(name), row.Requests, humanize.Bytes(row.Bytes), seconds(row.AppSeconds), row.Disallowed, row.Throttled, row.Banned, row.Challenged)
	}
}

// shorten keeps both ends, since long paths often differ only at the last.
func shorten(name string) string {
	const half = 50
	if letters := []rune(name); len(letters) > 2*half && utf8.ValidString(name) {
		return string(letters[:half]) + "…" + string(letters[len(letters)-half:])
	}
	return name
}

func (p printer) shapes(all []traffic.Row) {
	if len(all) == 0 {
		return
	}
	p.Row()
	p.Row("COSTLY SHAPE", "REQUESTS", "OF SEARCH ENGINES", "IN THE APP", "TO CLOSE IT")
	for _, row := range all[:min(len(all), printedRows)] {
		p.Row(row.Name, row.Requests, row.OfSearch, seconds(row.AppSeconds), cmp.Or(row.Lines["disallow"], "-"))
	}
}
