package challenge

import (
	_ "embed"
	"fmt"
	"html"
	"html/template"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/language"

	"github.com/caddyrobots/caddy-robots/internal/memo"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/internal/text"
)

var (
	//go:embed page.html
	builtinTemplate string
	//go:embed texts.txt
	textsFile string
)

const (
	// actionMark stands for the form's URL, the only part of a page that differs between requests.
	actionMark = "\x00action\x00"
	// The scripts keep the fragment, which a Refresh header and a form would drop. Neither is needed to get in.
	unseenScript = `location.replace(document.getElementById("robots").action.replace(/` + pressedValue + `$/,"` + followedValue + `")+location.hash)`
	buttonScript = `document.getElementById("robots").action+=location.hash`

	// The pages hold nothing of the client's but an escaped URL, so inline code is safe.
	builtinPolicy = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"
	ownPolicy     = "base-uri 'none'"

	largestTemplate = 256 << 10
)

// content is what a template is given.
type content struct {
	Lang, Dir, Title, Text string
	// Form is the button, with the script that goes with it.
	Form template.HTML
	// Unseen is set if the browser is about to go on by itself.
	Unseen bool
}

// pages holds a template's output for each language and check, cut where the form's URL goes.
type pages struct {
	unseen, button [][]string
	policy         string // Content-Security-Policy
}

var texts = sync.OnceValue(func() [][]string { return slices.Collect(text.Rows(textsFile)) })

var builtinPages = sync.OnceValues(func() (*pages, error) { return newPages(builtinTemplate, builtinPolicy) })

func loadPages(path string) (*pages, error) {
	if path == "" {
		return builtinPages()
	}
	data, err := refresh.ReadSmallFile(path, largestTemplate)
	if err != nil {
		return nil, err
	}
	source := text.Decode(data)
	if !utf8.ValidString(source) || strings.Contains(source, "\x00") {
		return nil, fmt.Errorf("the page %s is not UTF-8: save it as that", path)
	}
	p, err := newPages(source, ownPolicy)
	if err != nil {
		return nil, fmt.Errorf("the page %s: %w", path, err)
	}
	return p, nil
}

func newPages(source, policy string) (*pages, error) {
	t, err := template.New("page").Parse(source)
	if err != nil {
		return nil, err
	}
	p := &pages{policy: policy}
	for _, row := range texts() {
		unseen, err := execute(t, row, true, unseenScript)
		if err != nil {
			return nil, err
		}
		button, err := execute(t, row, false, buttonScript)
		if err != nil {
			return nil, err
		}
		p.unseen, p.button = append(p.unseen, unseen), append(p.button, button)
	}
	return p, nil
}

func execute(t *template.Template, row []string, isUnseen bool, script string) ([]string, error) {
	focus := " autofocus"
	if isUnseen {
		focus = ""
	}
	form := `<form id="robots" method="post" action="` + actionMark + `"><button` + focus + `>` + row[4] + "</button></form><script>" + script + "</script>"
	var out strings.Builder
	err := t.Execute(&out, content{Lang: row[0], Dir: row[1], Title: row[2], Text: row[3], Form: template.HTML(form), Unseen: isUnseen})
	// A page without the button would lock people out. Browsers show what follows </html> too.
	if !strings.Contains(out.String(), form) {
		out.WriteString(form)
	}
	return strings.Split(out.String(), actionMark), err
}

func (p *pages) render(acceptLanguage string, isUnseen bool, action string) string {
	all := p.button
	if isUnseen {
		all = p.unseen
	}
	return strings.Join(all[chosen.Get(acceptLanguage, chooseLanguage)], html.EscapeString(action))
}

var (
	chosen    memo.Table[int]
	languages = sync.OnceValue(func() language.Matcher {
		var tags []language.Tag
		for _, row := range texts() {
			tags = append(tags, language.MustParse(row[0]))
		}
		return language.NewMatcher(tags)
	})
)

// chooseLanguage returns an index into texts.
func chooseLanguage(accepted string) int {
	const longest = 200
	if len(accepted) > longest {
		accepted = accepted[:max(strings.LastIndexByte(accepted[:longest], ','), 0)]
	}
	_, index := language.MatchStrings(languages(), accepted)
	return index
}
