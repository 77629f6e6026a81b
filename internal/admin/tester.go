package admin

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/app"
	"github.com/caddyrobots/caddy-robots/internal/inspect"
	"github.com/caddyrobots/caddy-robots/internal/lint"
	"github.com/caddyrobots/caddy-robots/robots"
)

// file is a site's robots.txt, in its parts.
type file struct {
	Site string `json:"site"`
	// Text is what is served, and Own the site's own file, in base64 since it need not be UTF-8.
	Text string `json:"text"`
	Own  []byte `json:"own_base64"`
	// Version changes when Own does.
	Version string `json:"version"`
	Note    string `json:"note"`
}

func versionOf(own string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(own))) }

func getFile(c adminCall) (any, error) {
	address, err := c.app.Addresses().Find(c.URL.Query().Get("site"))
	if err != nil {
		return nil, err
	}
	stops, err := address.Publishers(c.Context(), nil)
	if err != nil {
		return nil, err
	}
	innermost := stops[len(stops)-1]
	own := innermost.Policy.Start()
	return file{address.Origin(), stops[0].Policy.Served(address.Origin()), append([]byte{}, own...), versionOf(own), innermost.Note}, nil
}

type question struct {
	Site, URL, Agent string
	// The draft stands in for the site's own file.
	Draft       *string
	DraftBase64 *[]byte `json:"draft_base64"`
}

type answer struct {
	Site   string              `json:"site"`
	Result inspect.Explanation `json:"result"`
	// OwnLine and OwnGroupLine are those of the result in the site's own file, or 0 if they are among the additions.
	OwnLine      int            `json:"own_line"`
	OwnGroupLine int            `json:"own_group_line"`
	Problems     []lint.Finding `json:"problems"`
	// Additions are the lines that the Caddyfile writes or overrides.
	Additions []addition `json:"additions"`
	Version   string     `json:"version"` // of the live file
}

type addition struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// mostAdditions is how many of them are sent.
const mostAdditions = 2000

func postTest(c adminCall) (any, error) {
	var q question
	if err := json.NewDecoder(c.Body).Decode(&q); err != nil {
		return nil, fmt.Errorf("reading the request: %w", err)
	}
	addresses := c.app.Addresses()
	host, target := splitURL(q.URL)
	// In "//example.com/a" the first segment is a host, if a site has that name.
	if name, path := splitURL(strings.TrimPrefix(target, "//")); host == "" && addresses.Names(name) {
		host, target = name, path
	}
	address, err := addresses.Find(cmp.Or(host, q.Site))
	if err != nil {
		return nil, err
	}
	draft, err := q.draftFor(address)
	if err != nil {
		return nil, err
	}
	a := answer{Site: address.OwnOrigin(), Problems: []lint.Finding{}, Additions: []addition{}}
	var route app.Route
	a.Result, route = explainAll(c, address, draft, q.Agent, target)
	a.Result.URL = q.URL
	// A site whose /robots.txt no handler answers has a verdict, but no file to show.
	if stops, err := address.Publishers(c.Context(), nil); err == nil {
		a.Version = versionOf(stops[len(stops)-1].Policy.Start())
		if draft != nil {
			stops, _ = address.Publishers(c.Context(), draft)
		}
		a.describe(stops, len(route.Stops) > 0 && route.Stops[0].Site == stops[0].Site)
	}
	return a, nil
}

// splitURL takes a path, or a URL with or without its scheme.
func splitURL(text string) (origin, target string) {
	text = strings.TrimSpace(text)
	if text == "" || text[0] == '/' || text[0] == '?' {
		return "", robots.RequestTarget(text)
	}
	scheme, rest, ok := strings.Cut(text, "://")
	if ok && !strings.ContainsAny(scheme, "/?") {
		scheme += "://"
	} else {
		scheme, rest = "", text
	}
	end := strings.IndexAny(rest+"/", "/?#")
	return strings.ToLower(scheme) + rest[:end], robots.RequestTarget(rest[end:])
}

func (q question) draftFor(address app.Address) (app.Draft, error) {
	if q.DraftBase64 != nil {
		q.Draft = new(string(*q.DraftBase64))
	}
	if q.Draft == nil {
		return nil, nil
	}
	text, err := robots.Read(strings.NewReader(*q.Draft))
	if err != nil {
		return nil, err
	}
	return address.Draft(text), nil
}

// explainAll answers for a purpose by the first of its bots that is refused, or else by the first of all.
func explainAll(c adminCall, address app.Address, draft app.Draft, agent, target string) (shown inspect.Explanation, route app.Route) {
	names, refused := inspect.Expand(c.app.Catalogue(), []string{agent}), 0
	for i, name := range names {
		its := address.Lookup(c.Context(), target, name, draft)
		e := inspect.Explain(its, c.app.Catalogue(), name, address.Host(), target)
		if i == 0 || !e.Allowed && refused == 0 {
			shown, route = e, its
		}
		if !e.Allowed {
			refused++
		}
	}
	if len(names) > 1 {
		shown.Note = strings.TrimSuffix(fmt.Sprintf("%d of the %d %s bots are not allowed; %s", refused, len(names), agent, shown.Note), "; ")
	}
	return shown, route
}

// describe adds what is known of the served file. isDeciding says that the result's lines are that file's.
func (a *answer) describe(stops []app.Stop, isDeciding bool) {
	var steps []func(int) int
	for _, stop := range stops {
		steps = append(steps, stop.Policy.StartLines())
	}
	ownLine := func(line int) int {
		for _, step := range steps {
			line = step(line)
		}
		return line
	}
	if isDeciding {
		a.OwnLine, a.OwnGroupLine = ownLine(a.Result.Line), ownLine(a.Result.GroupLine)
	}
	served, number := stops[0].Policy, 0
	for text := range strings.Lines(served.File().String()) {
		number++
		if (ownLine(number) == 0 || strings.HasPrefix(text, "# overridden: ")) && len(a.Additions) < mostAdditions {
			a.Additions = append(a.Additions, addition{number, strings.TrimSuffix(text, "\n")})
		}
	}
	for text := range strings.Lines(served.Served(a.Site)[len(served.File().String()):]) {
		a.Additions = append(a.Additions, addition{Text: strings.TrimSuffix(text, "\n")})
	}
	a.Problems = lint.Policy(stops[len(stops)-1].Policy, "robots.txt")
}
