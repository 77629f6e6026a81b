//go:build unix

package integration

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/caddyrobots/caddy-robots/internal/testenv"
	"github.com/caddyrobots/caddy-robots/robots"
)

const password = "correct-horse-battery"

// startApp starts Caddy with the recipe's lines for an application. install returns the rest of the site.
func startApp(t *testing.T, preset string, app http.HandlerFunc, install func(s *server) string) *server {
	s := prepare(t, site{app: app})
	s.config = "robots {\npreset " + preset + "\nchallenge\nbind tool\n}\n" + install(s)
	s.write("Caddyfile", s.text())
	s.run("Caddyfile")
	return s
}

func (s *server) origin() string { return "http://" + s.addr }

// script runs one of testdata/apps in the server's folder.
func (s *server) script(name string, args ...string) {
	s.t.Helper()
	path, err := filepath.Abs("testdata/apps/" + name + ".sh")
	must(s.t, err)
	s.succeeds("bash", append([]string{path}, args...)...)
}

func installed(t *testing.T, path string) {
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(t, "%s is not installed", path)
	}
}

// php serves ./www.
func (s *server) php(env ...string) string {
	addr := freeAddr()
	background(s.t, s.dir, append(env, "PHP_FCGI_CHILDREN=3", "PHP_FCGI_MAX_REQUESTS=0"), "php-cgi", "-b", addr)
	awaitPort(s.t, addr)
	return "root * " + filepath.Join(s.dir, "www") + "\nphp_fastcgi " + addr + "\nfile_server"
}

func inBothStyles(t *testing.T, test func(t *testing.T, style string)) {
	t.Parallel()
	for _, style := range []string{"short", "long"} {
		t.Run(style+" URLs", func(t *testing.T) { test(t, style) })
	}
}

// isCrawlable expects a crawler that obeys robots.txt to find each text, never to be refused, and to come to an end.
// With ROBOTS_CRAWL set, it also logs the URLs, and how many there are without the preset.
func (s *server) isCrawlable(texts ...string) {
	s.t.Helper()
	c := s.crawl(robots.Parse(s.send(request{ua: google, path: "/robots.txt"}).body), 400)
	for target := range c.parts {
		c.pages[target] = s.send(request{ua: google, path: target})
	}
	for target, got := range c.pages {
		if strings.Contains(got.body, "Refused by /robots.txt") || got.status >= 500 {
			s.t.Errorf("%s gives %d: %.200s", target, got.status, got.body)
		}
	}
	for _, text := range texts {
		if !c.has(text) {
			s.t.Errorf("the crawler does not find %q", text)
		}
	}
	if !c.ended || len(c.parts) == 0 {
		s.t.Errorf("it has found %d parts, and has ended: %t", len(c.parts), c.ended)
	}
	if os.Getenv("ROBOTS_CRAWL") == "" {
		return
	}
	protected := s.config
	_, s.config, _ = strings.Cut(protected, "}\n")
	s.reload()
	without := s.crawl(robots.Parse(""), 500)
	s.t.Logf("%d URLs with the preset, and %d without (ended: %t)\n%s", len(c.pages)-len(c.parts), len(without.pages), without.ended, strings.Join(slices.Sorted(maps.Keys(c.pages)), "\n"))
	s.config = protected
	s.reload()
}

// isOpenToTools expects what feed readers, and the application's own calls, ask for.
func (s *server) isOpenToTools(feed string, others ...string) {
	s.t.Helper()
	s.expect(request{ua: "Feedly/1.0", path: feed, has: []string{"<title"}})
	for _, target := range others {
		s.expect(request{ua: "curl/8", path: target})
	}
}

// reads has a person open each URL in turn, and find the text after it.
func (s *server) reads(b tab, urlsAndTexts ...string) {
	s.t.Helper()
	for pair := range slices.Chunk(urlsAndTexts, 2) {
		b.do(chromedp.Navigate(s.origin() + pair[0]))
		b.shows("body", pair[1])
		b.isWhole()
	}
}

// isWhole expects that nothing which the page has loaded was refused.
func (b tab) isWhole() {
	b.t.Helper()
	eventually(b.t, "the page has loaded", func() bool { return b.eval("document.readyState") == "complete" })
	if refused := b.eval(`performance.getEntriesByType("resource").filter((r) => r.responseStatus == 403).map((r) => r.name)`); refused != "" {
		b.t.Errorf("the page lacks %s", refused)
	}
}

// submits fills in fields, which are given as selectors and values in turn, presses a button, and waits for the next page.
func (b tab) submits(button string, fields ...string) {
	b.t.Helper()
	for pair := range slices.Chunk(fields, 2) {
		b.eval(fmt.Sprintf("document.querySelector(%q).value = %q", pair[0], pair[1]))
	}
	b.eval(fmt.Sprintf("window.old = !document.querySelector(%q).click()", button))
	eventually(b.t, "the form is answered", func() bool { return b.eval("window.old") == "undefined" })
	b.isWhole()
}

func TestMediaWiki(t *testing.T) {
	installed(t, "/usr/share/mediawiki")
	inBothStyles(t, func(t *testing.T, style string) {
		s := startApp(t, "mediawiki", nil, func(s *server) string {
			s.script("mediawiki", s.origin(), style)
			return s.php("MW_CONFIG_FILE=" + filepath.Join(s.dir, "LocalSettings.php"))
		})
		s.isCrawlable("The Okapi, revision 3", "The Quagga, revision 3", "The Orphan, revision 3")
		s.isOpenToTools("/api.php?action=feedrecentchanges", "/rest.php/v1/page/Okapi")
		s.expect(request{ua: "MyBot/1 mwclient/0.10", path: "/api.php?action=query&format=json"}, request{ua: chrome, path: "/index.php?title=Okapi&action=history", status: 403})
		b := openTab(t, asChrome(t))
		s.reads(b, "/index.php?title=Okapi", "revision 3", "/index.php?search=Quagga&fulltext=1", "The Quagga", "/index.php?title=Okapi&diff=cur", "revision 2",
			"/index.php?title=Special:UserLogin", "Password")
		b.submits("#wpLoginAttempt", "#wpName1", "Admin", "#wpPassword1", password)
		s.reads(b, "/index.php?title=Okapi&action=edit", "Log out")
		b.submits("#wpSave", "#wpTextbox1", "Edited by a person")
		s.reads(b, "/index.php?title=Okapi", "Edited by a person")
	})
}

func TestDokuWiki(t *testing.T) {
	installed(t, "/usr/share/dokuwiki")
	inBothStyles(t, func(t *testing.T, style string) {
		s := startApp(t, "dokuwiki", nil, func(s *server) string {
			s.script("dokuwiki", s.origin(), style)
			return s.php()
		})
		s.isCrawlable("The okapi, revision 2", "The quagga, revision 2", "The orphan, revision 2")
		s.isOpenToTools("/feed.php", "/lib/exe/taskrunner.php?id=start")
		b := openTab(t, asChrome(t))
		s.reads(b, "/doku.php?id=okapi", "revision 2", "/doku.php?do=search&q=orphan", "The orphan", "/doku.php?id=okapi&do=diff", "revision 1", "/doku.php?id=start&do=login", "Password")
		b.submits("#dw__login button", "[name=u]", "admin", "[name=p]", password)
		s.reads(b, "/doku.php?id=okapi&do=edit", "Log Out")
		b.submits("#edbtn__save", "#wiki__text", "Edited by a person")
		s.reads(b, "/doku.php?id=okapi", "Edited by a person")
	})
}

func TestWordPress(t *testing.T) {
	installed(t, "/usr/share/wordpress")
	inBothStyles(t, func(t *testing.T, style string) {
		s := startApp(t, "wordpress", nil, func(s *server) string {
			database := freeAddr()
			options := []string{"--no-defaults", "--datadir=" + filepath.Join(s.dir, "db"), "--user=" + cmp.Or(os.Getenv("USER"), "root"), "--innodb-log-file-size=4M"}
			s.succeeds("mariadb-install-db", options...)
			background(t, s.dir, nil, "mariadbd", append(options, "--bind-address=127.0.0.1", "--port="+port(database), "--socket=s", "--skip-grant-tables")...)
			awaitPort(t, database)
			s.script("wordpress", s.origin(), style, port(database))
			return s.php()
		})
		s.isCrawlable("The Okapi, revision 2", "The Quagga, revision 2", "The Orphan, revision 2")
		s.isOpenToTools(map[string]string{"short": "/feed/", "long": "/?feed=rss2"}[style], "/wp-cron.php?doing_wp_cron", "/?rest_route=/wp/v2/posts")
		b := openTab(t, asChrome(t))
		s.reads(b, "/", "Okapi", "/?s=Orphan", "The Orphan", "/wp-login.php", "Password")
		b.submits("#wp-submit", "#user_login", "admin", "#user_pass", password)
		s.reads(b, "/wp-admin/revision.php?revision=5", "revision 2", "/wp-admin/comment.php?action=editcomment&c=1", "Edit Comment")
		b.submits("#save", "#content", "Edited by a person")
		s.reads(b, "/?p=1", "Edited by a person")
	})
}

// clonesAndPushes works on a repository with git.
func (s *server) clonesAndPushes(url string) {
	s.t.Helper()
	s.succeeds("git", "clone", url, "clone")
	s.succeeds("git", "-C", "clone", "-c", "user.name=Tester", "-c", "user.email=tester@example.com", "commit", "--allow-empty", "-m", "Pushed")
	s.succeeds("git", "-C", "clone", "push")
}

func TestGitea(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "gitea")
	installed(t, "/usr/share/cgit")
	s := startApp(t, "gitea", nil, func(s *server) string {
		addr := freeAddr()
		s.script("repositories")
		s.script("gitea", s.origin(), port(addr))
		background(t, s.dir, nil, "gitea", "--config", "gitea/app.ini", "web")
		awaitPort(t, addr)
		return "reverse_proxy " + addr
	})
	signedIn := "http://team:" + password + "@" + s.addr
	api := func(method, path, body string) {
		s.succeeds("curl", "-sS", "--fail-with-body", "-X", method, "--json", body, signedIn+"/api/v1/repos/team/okapi/"+path)
	}
	for _, name := range []string{"okapi", "quagga"} {
		s.succeeds("git", "-C", "work/"+name, "push", signedIn+"/team/"+name+".git", "main", "old", "v1")
	}
	api("POST", "labels", `{"name": "bug", "color": "#ff0000"}`)
	api("POST", "milestones", `{"title": "One"}`)
	texts := []string{"The okapi", "The quagga"}
	for n := range 6 {
		texts = append(texts, fmt.Sprint("The text of issue ", n))
		api("POST", "issues", fmt.Sprintf(`{"title": "Issue", "body": %q, "labels": [1], "milestone": 1, "closed": %t}`, texts[len(texts)-1], n%2 == 0))
	}
	// Gitea takes in a push later, and until then redirects the repository to itself.
	s.succeeds("gitea", "--config", "gitea/app.ini", "manager", "flush-queues")
	s.isCrawlable(texts...)
	s.isOpenToTools("/team/okapi.rss", "/api/v1/repos/team/okapi/issues", "/team/okapi/raw/branch/main/README.md", "/team/okapi?go-get=1")
	s.clonesAndPushes(signedIn + "/team/quagga.git")
	b := openTab(t, asChrome(t))
	s.reads(b, "/team/okapi", "Revision 3", "/team/okapi/search?q=Revision", "guide.md", "/team/okapi/compare/old...main", "Revision 1", "/user/login", "Password")
	b.submits("form[action$=login] button.primary", "#user_name", "team", "#password", password)
	s.reads(b, "/team/okapi/issues/new", "Create Issue")
	b.submits("#new-issue button.primary", "#issue_title", "Opened by a person")
	s.reads(b, "/team/okapi/issues/7", "Opened by a person")
}

// startGitViewer serves the repositories with a CGI program, and with git's own for git.
func startGitViewer(t *testing.T, preset, program, configVariable, config string) *server {
	installed(t, program)
	var prepared atomic.Pointer[server]
	s := startApp(t, preset, func(w http.ResponseWriter, r *http.Request) {
		s := prepared.Load()
		handler := &cgi.Handler{Path: program, Dir: s.dir, Env: []string{configVariable + "=" + filepath.Join(s.dir, "config"), "HOME=" + s.dir}, Stderr: io.Discard}
		if strings.HasPrefix(r.UserAgent(), "git/") {
			handler = &cgi.Handler{Path: testenv.Program(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Join(s.dir, "repos")}}
		}
		handler.ServeHTTP(w, r)
	}, func(s *server) string {
		prepared.Store(s)
		s.script("repositories")
		s.write("config", strings.ReplaceAll(config, "REPOS", filepath.Join(s.dir, "repos")))
		return "root * /usr/share/" + preset + "\n@static path /cgit.* /static/*\nhandle @static {\nfile_server\n}\nhandle {" + proxyToApp + "\n}"
	})
	s.clonesAndPushes(s.origin() + "/quagga.git")
	return s
}

func TestCgit(t *testing.T) {
	inBothStyles(t, func(t *testing.T, style string) {
		config := "css=/cgit.css\nlogo=/cgit.png\nenable-blame=1\nsnapshots=tar.gz\nmax-stats=year\nmax-repo-count=1\n"
		page := func(path, query string) string { return "/?url=okapi.git/" + path + "&" + query }
		if style == "short" {
			config += "virtual-root=/\n"
			page = func(path, query string) string { return "/okapi.git/" + path + "?" + query }
		}
		s := startGitViewer(t, "cgit", "/usr/lib/cgit/cgit.cgi", "CGIT_CONFIG", config+"scan-path=REPOS\n")
		s.isCrawlable("# The okapi", "# The quagga")
		s.isOpenToTools(page("atom/", "h=main"))
		s.reads(openTab(t, asChrome(t)), page("tree/README.md", ""), "Revision 3", page("log/", "qt=grep&q=Revision+1"), "Revision 1", page("diff/", ""), "Revision 2")
	})
}

func TestGitweb(t *testing.T) {
	inBothStyles(t, func(t *testing.T, style string) {
		config := `$projectroot = "REPOS"; @stylesheets = ("/static/gitweb.css"); $feature{blame}{default} = [1];`
		if style == "short" {
			config += `$feature{pathinfo}{default} = [1];`
		}
		s := startGitViewer(t, "gitweb", "/usr/share/gitweb/gitweb.cgi", "GITWEB_CONFIG", config)
		s.isCrawlable("okapi.git/summary", "quagga.git/summary")
		s.isOpenToTools("/?p=okapi.git;a=atom")
		s.reads(openTab(t, asChrome(t)), "/?p=okapi.git;a=blob;f=README.md;hb=HEAD", "Revision 3", "/?p=okapi.git&a=search&h=HEAD&st=commit&s=Revision", "Revision",
			"/?p=okapi.git;a=commitdiff;h=HEAD", "Revision 2")
	})
}
