package integration

import (
	"compress/gzip"
	"fmt"
	"net"
	"net/http"
	"net/http/fcgi"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const closesA = "User-agent: *\nDisallow: /a\n"

func TestWhatTheSiteAnswers(t *testing.T) {
	t.Parallel()
	s := start(t, site{
		config: "robots {\ndisallow /own\n}\nreverse_proxy {$APP}\nhandle_errors {\nrespond sorry 200\n}\n@down host down\nreverse_proxy @down 127.0.0.1:9",
		app: func(w http.ResponseWriter, r *http.Request) {
			switch host := r.Host; {
			case r.URL.Path == "/moved":
				fmt.Fprint(w, closesA)
			case r.URL.Path != "/robots.txt":
			case host == "moved":
				http.Redirect(w, r, "http://MOVED:80/moved", http.StatusFound)
			case host == "loop":
				http.Redirect(w, r, "/robots.txt", http.StatusFound)
			case host == "away":
				http.Redirect(w, r, "https://www.example/robots.txt", http.StatusMovedPermanently)
			case host == "gzip":
				w.Header().Set("Content-Encoding", "GZIP")
				zipped := gzip.NewWriter(w)
				fmt.Fprint(zipped, closesA)
				_ = zipped.Close()
			case host == "cut":
				w.Header().Set("Content-Length", "1000")
				fmt.Fprint(w, closesA)
			case host == "streamed403":
				w.WriteHeader(http.StatusForbidden)
				_ = http.NewResponseController(w).Flush()
				fmt.Fprint(w, closesA)
			case host == "endless":
				for err := error(nil); err == nil; {
					_, err = fmt.Fprint(w, strings.Repeat(closesA, 1000))
				}
			default:
				var status int
				_, _ = fmt.Sscan(host, &status)
				http.Error(w, closesA, max(status, 200))
			}
		},
	})
	for host, want := range map[string]struct{ robots, a int }{
		"200": {200, 403}, "moved": {302, 403}, "gzip": {200, 403}, "404": {200, 200}, "401": {200, 200}, "403": {200, 200}, "streamed403": {200, 200}, "loop": {302, 200},
		"away": {301, 200}, "429": {429, 200}, "500": {500, 200}, "cut": {0, 200}, "endless": {0, 200},
	} {
		send := headers{"Host": host}
		if want.robots != 0 {
			s.await(request{ua: google, path: "/robots.txt", send: send, status: want.robots})
		}
		s.expect(request{ua: google, path: "/a", send: send, status: want.a}, request{ua: google, path: "/own", send: send, status: 403})
	}
	s.expect(request{ua: gpt, path: "/moved", send: headers{"Host": "moved"}, has: []string{"Disallow: /a\n", "Disallow: /own\n"}})
	eventually(t, "the endless file is reported", func() bool { return strings.Contains(s.log(), "limit of 8 MiB") })
	contains(t, s.log(), "enforced but not published")
}

func TestAFileThatOnlyVisitorsCanGetStillReachesThem(t *testing.T) {
	t.Parallel()
	s := start(t, site{
		global: behindProxy,
		config: `robots {
				disallow /own
			}
			@outside not client_ip 203.0.113.0/24
			route @outside {
				@abort host abort
				abort @abort
				@forbid host forbid
				header @forbid Content-Encoding nonsense
				respond @forbid "go away" 403
				@error host error
				error @error 403
				@busy host busy
				respond @busy 429
			}
			@brotli host brotli
			header @brotli Content-Encoding br
			respond /robots.txt "` + closesA + `"`,
	})
	visitor := func(host, addr string) headers { return headers{"Host": host, "X-Forwarded-For": addr} }
	for _, host := range []string{"abort", "forbid", "error", "brotli", "busy"} {
		s.expect(request{ua: google, path: "/robots.txt", send: visitor(host, "203.0.113.7"), has: []string{closesA}})
		s.expect(request{ua: google, path: "/own", send: visitor(host, "203.0.113.7"), status: 403})
	}
	for _, host := range []string{"forbid", "error"} {
		s.expect(request{path: "/robots.txt", send: visitor(host, "198.51.100.7"), has: []string{"Disallow: /own"}, lacks: []string{"go away"}, header: headers{"Content-Encoding": ""}})
	}
	contains(t, s.log(), "answers 403 for its robots.txt", `"asked_from":"192.0.2.1"`)
}

func TestEveryStepOnTheWayToTheFileIsOpen(t *testing.T) {
	t.Parallel()
	var signature atomic.Int32
	s := start(t, site{config: "robots {\ndeny GPTBot\ndisallow /secret\n}" + proxyToApp, app: func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/robots.txt":
			http.Redirect(w, r, "/robots.txt/", http.StatusFound)
		case "/robots.txt/":
			http.Redirect(w, r, fmt.Sprint("/files/robots.txt?view=raw&sig=", signature.Add(1)), http.StatusFound)
		case "/files/robots.txt":
			fmt.Fprint(w, "User-agent: *\nDisallow: /files/\n")
		}
	}})
	for _, ua := range []string{google, gpt} {
		s.expect(
			request{ua: ua, path: "/robots.txt", status: 302}, request{ua: ua, path: "/robots.txt/", status: 302},
			request{ua: ua, path: "/files/robots.txt?view=raw&sig=99", has: []string{"Disallow: /files/", "Disallow: /secret", "GPTBot"}},
			request{ua: ua, path: "/files/other?view=raw&sig=1", status: 403}, request{ua: ua, path: "/files/robots.txt?view=edit&sig=1", status: 403},
			request{ua: ua, path: "/files/robots.txt", status: 403},
		)
	}
}

func TestAnOutageGivesNoCrawlerAnothersFile(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	s := start(t, site{config: "robots" + proxyToApp, app: func(w http.ResponseWriter, r *http.Request) {
		switch {
		case down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.UserAgent() == google:
			fmt.Fprint(w, closesA)
		case r.UserAgent() == bing:
			w.WriteHeader(http.StatusForbidden) // as to a fake
		default:
			fmt.Fprint(w, "User-agent: *\nDisallow: /\n")
		}
	}})
	s.expect(request{ua: google, path: "/robots.txt", has: []string{closesA}}, request{ua: bing, path: "/robots.txt"})
	down.Store(true)
	s.expect(request{ua: google, path: "/robots.txt", status: 503}, request{ua: bing, path: "/robots.txt", has: []string{"Disallow: /\n"}})
}

// Not parallel: the requests have to end before the fetch is given up.
func TestOneAnonymousFetchServesAllFirstRequests(t *testing.T) {
	var fetches atomic.Int32
	var seen atomic.Value
	release := make(chan struct{})
	s := start(t, site{
		global: behindProxy,
		config: "vars who {cookie.who}\nrobots\nreverse_proxy /robots.txt {$APP} {\nheader_up X-Who {vars.who}\n}",
		app: func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/robots.txt" {
				fetches.Add(1)
				seen.Store(fmt.Sprint(r.Host, r.URL, r.Header))
				<-release
				fmt.Fprint(w, closesA)
			}
		},
	})
	private := headers{"Cookie": "who=private", "Authorization": "private", "Range": "bytes=0-1", "X-Forwarded-For": "198.51.100.7", "X-Forwarded-Proto": "https"}
	var all sync.WaitGroup
	for range 1000 {
		all.Go(func() { s.expect(request{ua: google, path: "/?private", send: private}) })
	}
	// While the site hangs, people go on, and bots do after their wait.
	s.expect(request{ua: chrome, path: "/a"})
	all.Wait()
	close(release)
	s.await(request{ua: google, path: "/a", send: private, status: 403})
	fetch := seen.Load().(string)
	if contains(t, fetch, "X-Forwarded-For:[192.0.2.1]", "X-Forwarded-Proto:[https]"); fetches.Load() != 1 || strings.Contains(fetch, "private") {
		t.Errorf("%d fetches, the last with %s", fetches.Load(), fetch)
	}
}

func TestTheLastGoodCopyOutlivesAReload(t *testing.T) {
	t.Parallel()
	var body atomic.Value
	body.Store(closesA)
	s := start(t, site{config: "robots" + proxyToApp, app: func(w http.ResponseWriter, r *http.Request) {
		if body.Load() == "" && r.URL.Path == "/robots.txt" {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, body.Load())
	}})
	s.expect(request{ua: google, path: "/a", status: 403})
	body.Store("")
	if !s.reload() {
		t.Fatal("the reload failed")
	}
	s.expect(request{ua: google, path: "/a", status: 403}, request{path: "/robots.txt", has: []string{closesA}})
	body.Store("User-agent: *\nDisallow: /b\n")
	s.await(request{ua: google, path: "/b", status: 403})
}

func TestKindsOfSite(t *testing.T) {
	in := func(host string) headers { return headers{"Host": host} }
	play(t, []scenario{
		{
			"a wildcard host with a root for each",
			site{
				caddyfile: "http://*.example.test:{$PORT} {\nmap {host} {folder} {\na.example.test one\ndefault two\n}\nroot * {folder}\nrobots\nfile_server\n}",
				files:     map[string]string{"one/robots.txt": closesA, "one/a": "", "two/a": "", "robots.txt": "User-agent: *\nDisallow: /\n"},
			},
			[]request{
				{ua: google, path: "/a", send: in("b.example.test")},
				{ua: google, path: "/a", send: in("a.example.test"), status: 403},
				{path: "/robots.txt", send: in("b.example.test"), lacks: []string{"Disallow"}},
			},
		},
		{
			"basic_auth hides the site's file, and not the Caddyfile's rules",
			site{config: "robots {\ndeny GPTBot\n}\nbasic_auth {\nu $2a$04$abcdefghijklmnopqrstuuJ1XKyIqGhC6Z0i3rX0m2a1bF9yHqW2e\n}\nrespond \"Disallow: /secret\""},
			[]request{{path: "/robots.txt", has: []string{"GPTBot"}, lacks: []string{"secret"}}, {ua: google, path: "/", status: 401}},
		},
		{
			"the site's own rules against bots spare the fetch",
			site{
				config: "robots\n@a bot tool crawler\nabort @a\n@b header_regexp User-Agent (?i)robot\nabort @b\n@c expression {http.robots.verdict} != 'allowed'\nabort @c" + proxyToApp,
				files:  map[string]string{"app/robots.txt": closesA},
			},
			[]request{{ua: google, path: "/a", status: 403}},
		},
		{
			"a port of the client's choice is no new host",
			site{config: "robots\nrespond \"User-agent: *\nDisallow: /a\n# {hostport}.\""},
			[]request{
				{ua: google, path: "/a", send: in("a.example:" + strings.Repeat("0", 300)), status: 403},
				{path: "/robots.txt", send: in("a.example:666"), has: []string{"# a.example:666."}},
			},
		},
		{
			"inside a handle block",
			site{config: "handle_path /app/* {\nrobots\nrespond app\n}\nhandle {\nrespond \"User-agent: *\nDisallow: /app/a\"\n}"},
			[]request{{ua: google, path: "/app/a", status: 403}, {ua: google, path: "/app/b", has: []string{"app"}}},
		},
	})
}

// utf16 is ASCII as Notepad saves it as "Unicode".
func utf16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestAFileIsFollowed(t *testing.T) {
	t.Parallel()
	s := start(t, site{config: "robots {\nfrom file robots.txt\n}" + proxyToApp, files: map[string]string{"robots.txt": closesA}})
	path := func(name string) string { return filepath.Join(s.dir, name) }
	closes := func(folder string) string { return strings.Replace(closesA, "/a", folder, 1) }
	follows := func(folder string) {
		t.Helper()
		s.await(request{ua: google, path: folder, status: 403})
		s.expect(request{ua: google, path: "/a"}, request{path: "/robots.txt", has: []string{folder}})
	}
	s.write("robots.txt", closes("/b"))
	follows("/b")

	s.write("new", closes("/c"))
	must(t, os.Rename(path("new"), path("robots.txt")))
	follows("/c")

	s.write("target", closes("/d"))
	must(t, os.Symlink("target", path("link")))
	must(t, os.Rename(path("link"), path("robots.txt")))
	follows("/d")

	s.write("target", "<html>")
	eventually(t, "the bad edit is logged", func() bool { return strings.Contains(s.log(), "this is HTML") })
	must(t, os.Remove(path("target")))
	follows("/d")
	s.write("target", closes("/e")+"Dissallow: /f\n")
	follows("/e")
	if log := s.log(); strings.Count(log, "refresh failed") != 1 || strings.Count(log, "is a typo") != 1 {
		t.Errorf("each problem is to be logged once:\n%s", log)
	}
}

func TestLists(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	var down atomic.Bool
	feed := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if <-release; !down.Load() {
			fmt.Fprint(w, `{"Okapi": {}, "Googlebot": {}, "Chrome": {}, "Vivaldi2": {}}`)
		}
	})
	s := start(t, site{
		global: "robots {\nlist http://" + feed + "/robots.json\nlist names.txt seo\n}",
		config: "robots {\ndeny ai-training seo\n}" + proxyToApp, files: map[string]string{"names.txt": utf16("Quagga\r\n")},
	})
	s.expect(request{ua: "Okapi/1", path: "/"}, request{ua: "Quagga/1", path: "/", status: 403})
	close(release)
	s.await(request{ua: "Okapi/1", path: "/", status: 403})
	s.expect(request{path: "/robots.txt", has: []string{"User-agent: Okapi\n"}}, request{ua: google, path: "/"}, request{ua: chrome + " Vivaldi2/1", path: "/"})
	s.write("names.txt", "Tapir\n")
	s.await(request{ua: "Tapir/1", path: "/", status: 403})

	s.awaitStored("list")
	down.Store(true)
	s.kill()
	s.run("Caddyfile")
	s.await(request{ua: "Okapi/1", path: "/", status: 403})
}

func (s *server) awaitStored(kind string) {
	eventually(s.t, "a download is stored", func() bool {
		stored, _ := filepath.Glob(filepath.Join(s.dir, "caddy/robots", kind, "*.json"))
		return len(stored) > 0
	})
}

func TestMadeUpHostsDoNotEvictRealOnes(t *testing.T) {
	t.Parallel()
	var realFetches atomic.Int32
	s := start(t, site{config: "robots\nreverse_proxy /robots.txt {$APP}", app: func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Host, "real") {
			realFetches.Add(1)
		}
		// Large, so that a few hundred fill the tables.
		fmt.Fprint(w, closesA, "# ", r.Host, strings.Repeat(".", 20_000))
	}})
	for _, hosts := range []struct {
		name  string
		count int
	}{{"real", 5}, {"made-up", 200}, {"real", 5}} {
		for i := range hosts.count {
			s.await(request{ua: google, path: "/a", send: headers{"Host": fmt.Sprint(hosts.name, i)}, status: 403})
		}
	}
	if realFetches.Load() != 5 {
		t.Errorf("%d fetches for 5 hosts", realFetches.Load())
	}
}

func TestAFetchThatNeverReturnsIsGivenUp(t *testing.T) {
	t.Parallel()
	backend, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer backend.Close()
	var calls atomic.Int32
	go func() {
		_ = fcgi.Serve(backend, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if calls.Add(1) == 1 {
				<-t.Context().Done()
			}
			fmt.Fprint(w, closesA)
		}))
	}()
	s := start(t, site{config: "robots\nreverse_proxy /robots.txt " + backend.Addr().String() + " {\ntransport fastcgi\n}"})
	s.await(request{ua: google, path: "/a", status: 403})
}

func TestRulesThatAreNotPublished(t *testing.T) {
	t.Parallel()
	s := start(t, site{global: behindProxy, config: "robots\nhandle /docs/* {\nrobots {\ndeny seo\ntrap /docs/maze/\n}\n}"})
	s.expect(request{ua: "AhrefsBot/7", path: "/docs/a"}, request{ua: gpt, path: "/docs/maze/", send: from("198.51.100.7")})
	contains(t, s.log(), "not published")
	s.invoke(invocation{"lint -c Caddyfile", "", 1, []string{"Caddyfile:15: this robots directive never answers"}})
}
