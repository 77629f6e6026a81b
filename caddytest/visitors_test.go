package integration

import (
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// oddSite answers /robots.txt in a way that its host name seeds, and for some only to the right visitor.
func oddSite(w http.ResponseWriter, r *http.Request) {
	name, _, _ := strings.Cut(r.Host, ":")
	seed, _ := strconv.ParseUint(strings.TrimPrefix(name, "h"), 10, 64)
	random := rand.New(rand.NewPCG(seed, 3))
	passes := []bool{
		true, true, r.Header.Get("X-Key") != "", r.Header.Get("Cookie") != "", strings.HasSuffix(r.Host, ":8080"),
		r.Header.Get("X-Forwarded-Proto") == "https", strings.Contains(r.UserAgent(), "Googlebot"),
	}[random.IntN(7)]
	outcomes := []int{200, 200, 200, 301, 302, 307, 401, 403, 404, 429, 500, 503}
	inside, outside, zipped := outcomes[random.IntN(5)], outcomes[random.IntN(len(outcomes))], random.IntN(4) == 0
	location := []string{"/login?state=", "https://" + name + "/robots.txt?", "http://" + name + ":8080/robots.txt?", "https://www.example/robots.txt?"}[random.IntN(4)]
	status := map[bool]int{true: inside, false: outside}[passes]
	text := fmt.Sprintf([]string{"User-agent: *\nDisallow: /%t\n", "\ufeffuser-agent: *\r\ndisallow: /caf\xe9%t", "# %t"}[random.IntN(3)], passes)
	w.Header().Set("Cache-Control", "private")
	switch {
	case status/100 == 3:
		http.Redirect(w, r, location+r.Header.Get("Cookie"), status)
	case status != http.StatusOK:
		http.Error(w, "no", status)
	case zipped:
		w.Header().Set("Content-Encoding", "gzip")
		out := gzip.NewWriter(w)
		fmt.Fprint(out, text)
		_ = out.Close()
	default:
		w.Header().Set("Etag", `"own"`)
		fmt.Fprint(w, text)
	}
}

func unpacked(t *testing.T, r response) string {
	if r.header.Get("Content-Encoding") != "gzip" {
		return r.body
	}
	in, err := gzip.NewReader(strings.NewReader(r.body))
	must(t, err)
	text, err := io.ReadAll(in)
	must(t, err)
	return string(text)
}

// With nothing to add, a visitor who gets a robots.txt or a redirect without the module gets the same with it.
func TestRobotsTxtIsNeverWorseThanWithoutTheModule(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(9309, 1))
	for _, rest := range []string{
		"encode gzip" + proxyToApp,
		"root * empty\nfile_server\nhandle_errors 404 {" + proxyToApp + "\n}",
		"@out not header X-Key k\nrespond @out 404" + proxyToApp,
	} {
		config := site{global: behindProxy, config: rest, app: oddSite, files: map[string]string{"empty/a": ""}}
		without := start(t, config)
		config.config = "robots\n" + rest
		with := start(t, config)
		for range 500 {
			r := request{ua: []string{google, chrome, unknown}[random.IntN(3)], path: "/robots.txt", send: headers{"Host": fmt.Sprint("h", random.IntN(80), []string{"", ":8080"}[random.IntN(2)])}}
			for _, extra := range [][2]string{{"X-Key", "k"}, {"Cookie", fmt.Sprint("user", random.IntN(9))}, {"X-Forwarded-Proto", "https"}, {"Accept-Encoding", "gzip"}} {
				if random.IntN(2) == 0 {
					r.send[extra[0]] = extra[1]
				}
			}
			want, got := without.send(r), with.send(r)
			switch same := got.status == want.status && got.header.Get("Location") == want.header.Get("Location") && unpacked(t, got) == unpacked(t, want); {
			case want.status < 400 && (!same || got.header.Get("Cache-Control") != "private"):
				t.Fatalf("%s\n%+v gets\n%+v, and without the module\n%+v", rest, r, got, want)
			case want.status/100 == 4 && want.status != http.StatusTooManyRequests && got.body != "":
				t.Fatalf("%s\n%+v, whom the site turns away, gets %+v", rest, r, got)
			}
		}
	}
}

func TestACrawlerIsRefusedNothingThatItsOwnAnswerAllows(t *testing.T) {
	t.Parallel()
	s := start(t, site{config: "robots {\ndisallow /own\n}" + proxyToApp, app: func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.UserAgent(), "Googlebot") {
			fmt.Fprint(w, closesA)
		}
	}})
	s.expect(
		request{ua: google, path: "/robots.txt", times: 3, has: []string{"/own"}, lacks: []string{"/a"}},
		request{ua: google, path: "/a"}, request{ua: google, path: "/own", status: 403}, request{ua: bing, path: "/a", status: 403},
	)
	contains(t, s.callAdmin("POST", "/robots/api/test", `{"site": "127.0.0.1", "agent": "Googlebot", "url": "/a"}`).body, `"verdict":"allowed"`)
	if n := strings.Count(s.log(), "another robots.txt"); n != 1 {
		t.Errorf("it is logged %d times", n)
	}
}

func TestASiteThatNeedsItsPortIsEnforced(t *testing.T) {
	t.Parallel()
	mapped := headers{"Host": "a.example:8080"}
	start(t, site{config: "robots\n@other expression {hostport} != 'a.example:8080'\nrespond @other 404" + proxyToApp, files: map[string]string{"app/robots.txt": closesA}}).expect(
		request{ua: unknown, path: "/a", send: mapped, status: 403}, request{path: "/robots.txt", send: mapped, has: []string{closesA}},
	)
}

func TestARedirectToTheMainPageDoesNotHideTheRules(t *testing.T) {
	t.Parallel()
	start(t, site{config: "robots {\ndisallow /a\n}\nredir /robots.txt /main 301\nrespond <html>"}).expect(request{ua: google, path: "/robots.txt", has: []string{closesA}})
}

func TestADeniedRequestStartsNoFetch(t *testing.T) {
	t.Parallel()
	var fetches atomic.Int32
	s := start(t, site{config: "robots {\ndeny ai-training\n}" + proxyToApp, app: func(http.ResponseWriter, *http.Request) { fetches.Add(1) }})
	for i := range 200 {
		s.expect(request{ua: gpt, path: "/", send: headers{"Host": fmt.Sprint("made-up", i)}, status: 403})
	}
	if fetches.Load() != 0 {
		t.Errorf("%d fetches", fetches.Load())
	}
}

func TestAnOddSpellingOfRobotsTxtOpensNothing(t *testing.T) {
	t.Parallel()
	start(t, site{config: "robots\n@odd query x=1\nrespond @odd 404\nrespond `" + closesA + "`"}).expect(
		request{ua: gpt, path: "/robots.txt?x=1"}, request{ua: gpt, path: "/a", status: 403},
	)
}

func TestAHoleInATrapOutlivesAReload(t *testing.T) {
	t.Parallel()
	s := start(t, site{global: behindProxy, config: "robots {\ntrap /maze/\n}\nrespond `User-agent: *\nAllow: /maze/ok`"})
	hole := request{ua: chrome, path: "/maze/ok", send: from("198.51.100.7")}
	s.expect(request{path: "/robots.txt"}, hole)
	s.reload()
	s.expect(hole, fallsIn("198.51.100.7"), request{ua: chrome, path: "/maze/ok", send: hole.send, status: 403, has: []string{"<form"}})
}
