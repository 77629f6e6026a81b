package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/testenv"
)

func readDoc(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join("..", name))
	must(t, err)
	return string(data)
}

func codeBlocks(text, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestEveryConfigInTheDocsLoads(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../docs/*.md")
	must(t, err)
	s := prepare(t, site{files: map[string]string{"robots.txt": closesA, "challenge.html": "{{.Form}}"}, env: []string{"REDIS_PASSWORD=s3cret"}})
	validate := func(page, name, config string) {
		s.write(name, config)
		if _, stderr, status := s.cli("", "validate", "--config", name); status != 0 {
			t.Errorf("%s:\n%s\n%s", page, config, stderr)
		}
	}
	for _, page := range append(pages, "../README.md") {
		text := readDoc(t, strings.TrimPrefix(page, "../"))
		for _, config := range codeBlocks(text, "caddyfile") {
			validate(page, "Caddyfile", config)
		}
		for _, handler := range codeBlocks(text, "json") {
			validate(page, "caddy.json", `{"apps": {"http": {"servers": {"s": {"listen": [":80"], "routes": [{"handle": [`+handler+`]}]}}}}}`)
		}
	}
}

func TestTheDemoDoesWhatTheReadmeSays(t *testing.T) {
	t.Parallel()
	start(t, site{caddyfile: strings.Replace(readDoc(t, "Caddyfile.example"), "localhost:8080 {", ":{$PORT} {", 1)}).expect(
		request{ua: "curl/8", path: "/robots.txt", has: []string{"Disallow: /cart\n", "Disallow: /admin/\n", "User-agent: GPTBot\n"}},
		request{ua: "GPTBot/1.2", path: "/", status: 403},
		request{ua: "Mozilla/5.0 Chrome/141", path: "/search", status: 403, has: []string{"<button"}},
		request{ua: "Googlebot/2.1", path: "/", has: []string{"Googlebot"}},
		request{ua: "curl/8", method: "HEAD", path: "/drafts/a", tag: []string{"noindex"}},
	)
}

// recipe starts the Caddyfile under a heading of recipes.md, with its addresses moved to loopback.
func recipe(t *testing.T, heading, php string, files map[string]string) *server {
	_, section, _ := strings.Cut(readDoc(t, "docs/recipes.md"), "## "+heading+"\n")
	config := regexp.MustCompile(`(?m)^(\S*example\.com) {`).ReplaceAllString(codeBlocks(section, "caddyfile")[0], "http://$1:{$$PORT} {")
	return start(t, site{caddyfile: strings.NewReplacer("/srv/www", "www", "app:8080", "{$APP}", "localhost:9000", php).Replace(config), files: files})
}

func TestRecipes(t *testing.T) {
	t.Parallel()
	main := headers{"Host": "example.com"}
	t.Run("WordPress", func(t *testing.T) {
		php := freeAddr()
		daemon(t, php, testenv.Program(t, "php-cgi"), "-b", php)
		// Like WordPress, this has one entry point, which tells robots.txt by the request's URI.
		recipe(t, "WordPress", php, map[string]string{"www/index.php": `<?php
			$uri = $_SERVER["REQUEST_URI"];
			echo $uri == "/robots.txt" ? "User-agent: *\nDisallow: /wp-admin/\nAllow: /wp-admin/admin-ajax.php\n" : "page $uri";`,
		}).expect(
			request{ua: google, path: "/?p=1", send: main, has: []string{"page /?p=1"}},
			request{ua: google, path: "/?s=a", send: main, status: 403},
			request{ua: google, path: "/wp-admin/", send: main, status: 403},
			request{ua: gpt, path: "/", send: main, status: 403},
			request{path: "/robots.txt", send: main, has: []string{"Allow: /wp-admin/admin-ajax.php", "GPTBot"}},
		)
	})
	t.Run("single-page app", func(t *testing.T) {
		recipe(t, "A single-page app", "", map[string]string{"www/index.html": "<!doctype html>"}).expect(
			request{path: "/robots.txt", send: main, has: []string{"Disallow: /api/"}, lacks: []string{"doctype"}},
			request{ua: google, path: "/account/a", send: main, status: 403},
			request{ua: google, path: "/api/public/a", send: main},
		)
	})
	t.Run("a forge", func(t *testing.T) {
		git := headers{"Host": "git.example.com"}
		recipe(t, "A forge", "", nil).expect(
			request{ua: "curl/8", path: "/a/b/archive/v1.zip", send: git}, request{ua: "curl/8", path: "/api/v1/repos/a/b/commits?limit=1", send: git},
			request{ua: "curl/8", path: "/a/b/commits/branch/main", send: git, status: 403},
		)
	})
	t.Run("PDFs", func(t *testing.T) {
		s := recipe(t, "Keep PDFs out of search", "", nil)
		for path, tag := range map[string][]string{"/Report.PDF": {"noindex"}, "/a.pdf?x=1": {"noindex"}, "/a.pdf": {"noindex"}, "/a.pdf.html": {}} {
			s.expect(request{ua: google, path: path, send: main, tag: tag})
		}
	})
	t.Run("staging", func(t *testing.T) {
		staging := headers{"Host": "staging.example.com"}
		recipe(t, "A staging site kept out of search", "", map[string]string{"app/robots.txt": closesA}).expect(
			request{ua: google, path: "/a", send: staging, tag: []string{"noindex", "nofollow"}},
			request{ua: "AhrefsBot/7.0", path: "/", send: staging, status: 403},
		)
	})
	t.Run("one snippet", func(t *testing.T) {
		docs := headers{"Host": "docs.example.com"}
		recipe(t, "One snippet for all sites", "", map[string]string{"app/robots.txt": closesA, "www/robots.txt": "User-agent: *\nDisallow: /b\n"}).expect(
			request{path: "/robots.txt", send: main, has: []string{"Disallow: /a\n", "GPTBot", "http://example.com/sitemap.xml"}, lacks: []string{"/b\n"}},
			request{path: "/robots.txt", send: docs, has: []string{"Disallow: /b\n", "GPTBot", "http://docs.example.com/sitemap.xml"}, lacks: []string{"/a\n"}},
			request{ua: google, path: "/c?utm_source=a", send: docs, status: 404},
		)
	})
}
