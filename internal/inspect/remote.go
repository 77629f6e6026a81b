package inspect

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/internal/sitefile"
	"github.com/caddyrobots/caddy-robots/robots"
)

// maxPage is how much of a page is searched for meta tags.
const maxPage = 4 << 20

// Remote is a running site, seen from outside.
type Remote struct {
	URL    *url.URL
	Client *http.Client
}

func (s Remote) get(ctx context.Context, client *http.Client, target string) (*http.Response, error) {
	origin := url.URL{Scheme: s.URL.Scheme, User: s.URL.User, Host: s.URL.Host}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, origin.String()+robots.ParseTarget(target).String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", refresh.UserAgent)
	return client.Do(req)
}

// Robots returns the site's robots.txt. As for a crawler, a 4xx answer or a
// page that is no robots.txt is an empty file, and note says so.
func (s Remote) Robots(ctx context.Context) (text, note string, err error) {
	resp, err := s.get(ctx, s.Client, enforce.RobotsPath)
	if err != nil {
		return "", "", err
	}
	defer resp.Body.Close()
	name := resp.Request.URL.Redacted()
	switch a := sitefile.Read(resp.StatusCode, resp.Header, resp.Body); {
	case a.Kind == sitefile.File:
		return a.Text, "", nil
	case a.Status/100 == 2 && a.Err != nil:
		return "", "", fmt.Errorf("%s: %w", name, a.Err)
	case a.Status/100 == 2:
		return "", name + " is not a robots.txt, so everything is allowed", nil
	case a.Kind == sitefile.Failure:
		return "", "", fmt.Errorf("%s answers %d, for which Google stops crawling the site", name, a.Status)
	default:
		return "", fmt.Sprintf("%s answers %d, so everything is allowed", name, a.Status), nil
	}
}

// Page is what a page tells a crawler.
type Page struct {
	Status int `json:"status"`
	// Meta holds the robots meta tags that speak to the crawler.
	Meta   []string `json:"meta"`
	Index  bool     `json:"index"`
	Follow bool     `json:"follow"`
	// Disallowed holds the page's styles and scripts that the crawler may not fetch, and so renders it without.
	Disallowed []string `json:"disallowed_parts,omitempty"`
}

// Visit fetches a URL's page once, and adds what it says to each explanation of that URL.
func (s Remote) Visit(ctx context.Context, explanations []Explanation) error {
	client := *s.Client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := s.get(ctx, &client, robots.RequestTarget(explanations[0].URL))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	header := append([]string{}, resp.Header.Values("X-Robots-Tag")...)
	var meta robots.Directives
	var parts []*url.URL
	if kind := resp.Header.Get("Content-Type"); strings.Contains(cmp.Or(strings.ToLower(kind), "html"), "html") {
		if page, err := charset.NewReader(io.LimitReader(resp.Body, maxPage), kind); err == nil {
			meta, parts = readPage(page, resp.Request.URL)
		}
	}
	for i := range explanations {
		e := &explanations[i]
		own := slices.DeleteFunc(slices.Clone(meta), func(d robots.Directive) bool { return !d.SpeaksTo(e.names...) })
		index, follow := slices.Concat(robots.ParseDirectives(header), own).Permits(e.names...)
		seen := e.Allowed && resp.StatusCode/100 == 2
		e.Tags, e.Page = header, &Page{Status: resp.StatusCode, Meta: own.AppendLines([]string{}), Index: seen && index, Follow: seen && follow}
		for _, part := range parts {
			if target := part.RequestURI(); seen && strings.EqualFold(part.Host, s.URL.Host) && !e.group.Judge(robots.ParseTarget(target)).Allowed {
				e.Page.Disallowed = append(e.Page.Disallowed, target)
			}
		}
		if !e.Allowed && !index {
			e.Note = "the Disallow hides this page's noindex, so its URL may be listed all the same"
		}
	}
	return nil
}

// readPage returns every <meta name content>, as if it spoke to a crawler of that name, and the URLs of styles and scripts.
func readPage(page io.Reader, base *url.URL) (meta robots.Directives, parts []*url.URL) {
	for tokens := html.NewTokenizer(page); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		attribute := func(key string) string {
			if at := slices.IndexFunc(token.Attr, func(a html.Attribute) bool { return a.Key == key }); at >= 0 {
				return strings.TrimSpace(token.Attr[at].Val)
			}
			return ""
		}
		link := cmp.Or(attribute("src"), attribute("href"))
		u, err := base.Parse(link)
		rel := strings.ToLower(attribute("rel"))
		switch {
		case token.DataAtom == atom.Meta && attribute("name") != "":
			name := attribute("name")
			if strings.EqualFold(name, "robots") {
				name = ""
			}
			for _, d := range robots.ParseDirectives([]string{attribute("content")}) {
				meta = append(meta, robots.Directive{For: name, Text: d.Text})
			}
		case link == "" || err != nil:
		case token.DataAtom == atom.Base:
			base = u
		case token.DataAtom == atom.Script, token.DataAtom == atom.Link && (strings.Contains(rel, "stylesheet") || rel == "modulepreload"):
			parts = append(parts, u)
		}
	}
	return meta, parts
}
