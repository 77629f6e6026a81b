package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// latin1 is a file as an old Windows editor saves it.
const latin1 = "# caf\xe9\r\nUser-agent: *\r\nDisallow: /caf\xe9\r\nDisallow: /old\r\n"

var testerSites = site{
	caddyfile: `http://*.wild.test:{$PORT} {
	robots {
		from file robots.txt
		deny ai-training
		disallow /added
	}
	respond ok
}
http://other.test:{$PORT} {
	robots {
		disallow /other
	}
	respond ok
}`,
	files: map[string]string{"robots.txt": latin1},
}

// verdictIs waits for the Tester's verdict.
func (b tab) verdictIs(want, agent, url string) {
	b.t.Helper()
	b.eval(`document.getElementById("answer").replaceChildren()`)
	b.set("#agent", agent)
	b.set("#url", url)
	b.equals(`document.querySelector("#answer > code")?.textContent + " " + document.getElementById("verdict")?.textContent`, strings.ReplaceAll(url, "%C3%A9", "é")+" "+want)
}

func (b tab) download(s *server) string {
	b.t.Helper()
	b.click("#download")
	eventually(b.t, "the draft is saved", func() bool { return s.read("saved/robots.txt") != "" })
	defer os.Remove(filepath.Join(s.dir, "saved/robots.txt"))
	return s.read("saved/robots.txt")
}

func TestATestersDownloadGivesItsVerdictsLive(t *testing.T) {
	t.Parallel()
	b, s := openTab(t), start(t, testerSites)
	b.openConsole(s, "#tester")
	b.verdictIs("disallowed", "Googlebot", "http://www.wild.test/old")
	b.shows("#additions", "Disallow: /added", "GPTBot")
	b.shows("#file-note", "Latin-1")
	if got := b.download(s); got != latin1 {
		t.Errorf("downloaded %q", got)
	}

	const draft = "# café\nUser-agent: *\nDisallow: /café\nDisallow: /new\nAllow: /new/open\n"
	b.set("#draft", draft)
	b.shows("#state", "draft")
	b.do(chromedp.Reload())
	b.verdictIs("allowed", "Googlebot", "http://www.wild.test/old")
	b.click("#reset")
	b.verdictIs("disallowed", "Googlebot", "/old")
	b.shows("#reset", "Undo")
	b.click("#reset")
	b.equals(`document.getElementById("draft").value`, draft)

	saved := b.download(s)
	if saved != strings.NewReplacer("é", "\xe9", "\n", "\r\n").Replace(draft) {
		t.Errorf("downloaded %q", saved)
	}
	installed := start(t, site{caddyfile: testerSites.caddyfile, files: map[string]string{"robots.txt": saved}})
	for _, agent := range []string{google, gpt} {
		for _, path := range []string{"/", "/old", "/new", "/new/open", "/added", "/caf%E9", "/caf%C3%A9"} {
			status := installed.send(request{ua: agent, path: path, send: at("www.wild.test")}).status
			b.verdictIs(map[int]string{200: "allowed", 403: "disallowed"}[status], agent, path)
		}
	}
}

func TestTheTesterFollowsTheLiveSite(t *testing.T) {
	t.Parallel()
	b, s := openTab(t), start(t, testerSites)
	b.openConsole(s, "#tester")
	for _, url := range []string{"other.test/other", "a.wild.test/old", "https://other.test/other", "http://b.wild.test:1/added"} {
		b.verdictIs("disallowed", "Googlebot", url)
	}
	b.verdictIs("disallowed", "ai-training", "/")
	b.set("#url", "nowhere.test/old")
	b.shows("#verdict", "No verdict")
	b.shows("#error", "nowhere.test")

	b.verdictIs("allowed", "Googlebot", "a.wild.test/later")
	s.write("robots.txt", "User-agent: *\nDisallow: /later\n")
	b.shows("#verdict", "disallowed")
	b.equals(`document.getElementById("draft").value`, s.read("robots.txt"))
}

func TestTheTesterTellsAHostFromADoubledSlash(t *testing.T) {
	t.Parallel()
	s := start(t, site{caddyfile: "http://a.test:{$PORT} {\nrobots {\nfrom none\ndisallow /private\n}\n}"})
	for _, url := range []string{"//a.test/private", "//private/a.test"} {
		contains(t, s.callAdmin("POST", "/robots/api/test", `{"agent": "GPTBot", "url": "`+url+`"}`).body, `"verdict":"disallowed"`)
	}
}
