package integration

import (
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/html"

	"github.com/caddyrobots/caddy-robots/robots"
)

// crawl is what a crawler has found of a site.
type crawl struct {
	pages map[string]response // by target
	parts map[string]bool     // the styles, scripts and images of those pages
	ended bool
}

// crawl follows every link that a robots.txt allows, as Googlebot, up to a number of pages.
func (s *server) crawl(obey *robots.File, most int) crawl {
	c := crawl{pages: map[string]response{}, parts: map[string]bool{}}
	queue, known := []string{"/"}, map[string]bool{"/": true}
	for ; len(queue) > 0 && len(c.pages) < most; queue = queue[1:] {
		got := s.send(request{ua: google, path: queue[0], send: headers{"Connection": "close"}})
		c.pages[queue[0]] = got
		base, err := url.Parse("http://" + s.addr + queue[0])
		must(s.t, err)
		found := func(link string, isPart bool) {
			u, err := base.Parse(strings.TrimSpace(link))
			if err != nil || link == "" || u.Host != s.addr {
				return
			}
			if target := strings.ReplaceAll(u.RequestURI(), " ", "%20"); isPart {
				c.parts[target] = true
			} else if !known[target] && obey.Allowed("Googlebot", target) {
				known[target], queue = true, append(queue, target)
			}
		}
		found(got.header.Get("Location"), false)
		if strings.Contains(got.header.Get("Content-Type"), "html") {
			eachLink(got.body, &base, found)
		}
	}
	c.ended = len(queue) == 0
	return c
}

// eachLink also follows a <base>.
func eachLink(page string, base **url.URL, found func(link string, isPart bool)) {
	for tokens := html.NewTokenizer(strings.NewReader(page)); tokens.Next() != html.ErrorToken; {
		token, attributes := tokens.Token(), map[string]string{}
		for _, a := range token.Attr {
			attributes[a.Key] = a.Val
		}
		switch token.Data {
		case "a":
			found(attributes["href"], false)
		case "link":
			if rel := attributes["rel"]; strings.Contains(rel, "stylesheet") || strings.Contains(rel, "icon") {
				found(attributes["href"], true)
			}
		case "script", "img":
			found(attributes["src"], true)
		case "base":
			if u, err := (*base).Parse(attributes["href"]); err == nil {
				*base = u
			}
		}
	}
}

func (c crawl) has(text string) bool {
	for _, page := range c.pages {
		if page.status == http.StatusOK && strings.Contains(page.body, text) {
			return true
		}
	}
	return false
}
