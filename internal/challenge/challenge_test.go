package challenge

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/request"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func (keys *Keys) proven(token, subject string, now time.Time) enforce.Pass {
	if pass, foreign := keys.open(token, subject, now); !foreign {
		return pass
	}
	return enforce.NoPass
}

func TestOnlyASoundTokenIsAPass(t *testing.T) {
	keys := new(Keys)
	token := keys.sign(enforce.UnseenPass, "a.example", noon.Add(time.Hour))
	if keys.proven(token, "a.example", noon) != enforce.UnseenPass {
		t.Fatal("its own token is no pass")
	}
	if keys.proven(token, "b.example", noon)+keys.proven(token, "a.example", noon.Add(time.Hour))+new(Keys).proven(token, "a.example", noon) != enforce.NoPass {
		t.Error("another site's, an expired one or another key's is a pass")
	}
	for i := range len(token) {
		for _, c := range "ABQg_\n" {
			if forged := token[:i] + string(c) + token[i+1:]; forged != token && keys.proven(forged, "a.example", noon) != enforce.NoPass {
				t.Errorf("%q is a pass", forged)
			}
		}
	}
}

func TestNodesComeToShareTheirKeys(t *testing.T) {
	var store []byte
	exchange := func(keys *Keys) {
		if changed, err := keys.Exchange(store, true); err != nil {
			t.Fatal(err)
		} else if changed != nil {
			store = changed
		}
	}
	a, b, late := new(Keys), new(Keys), new(Keys)
	early := b.sign(enforce.ButtonPass, "site", noon.Add(time.Hour))
	exchange(a)
	exchange(b)
	store = nil // it is flushed
	exchange(b)
	exchange(late)
	if late.proven(early, "site", noon) != enforce.ButtonPass || a.proven(late.sign(enforce.ButtonPass, "site", noon.Add(time.Hour)), "site", noon) != enforce.ButtonPass {
		t.Error("a pass is lost")
	}
	if _, err := a.Exchange([]byte(`{"version": 2}`), true); err == nil {
		t.Error("a newer list would be overwritten")
	}
}

// This is version 1 of the stored keys and of the pass, which later versions must go on reading.
func TestTheStoredFormats(t *testing.T) {
	keys := new(Keys)
	changed, err := keys.Exchange([]byte(`{"version":1,"keys":["MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="]}`), true)
	if got := keys.sign(enforce.ButtonPass, "a.example", noon); err != nil || changed != nil || got != "AQIB4YqwPrG9UWBQayCiuzD19aCFkLnG" {
		t.Errorf("got %s, %s, %v", got, changed, err)
	}
}

func FuzzTake(f *testing.F) {
	gate, _ := NewGate(new(Keys), "")
	f.Add("a=1; __Host-robots-pass="+new(Keys).sign(enforce.ButtonPass, "a", noon), "//evil.example/?a&robots-pass=button", "fa, en;q=0.5")
	f.Add("robots-probe=1;robots-pass", "/\\evil.example?robots-pass=\"><b>\r\n", "*")
	f.Fuzz(func(t *testing.T, cookie, target, accepted string) {
		sent := &http.Request{Host: "a", URL: new(url.URL), Header: http.Header{"Cookie": {cookie}, "Accept-Language": {accepted}}}
		r := Request{Request: request.Of(caddyhttp.PrepareRequest(sent, caddy.NewReplacer(), nil, nil)), Target: target}
		facts := enforce.Request{Method: http.MethodGet}
		if gate.Take(r, &facts); facts.Pass != enforce.NoPass && !strings.Contains(target, parameter) {
			t.Fatal("it is a pass")
		}
		fields, _ := gate.Answer(r, &enforce.Decision{Action: enforce.Action{Kind: enforce.Return}})
		if back := fields[0][1]; !strings.HasPrefix(back, "/") || strings.HasPrefix(back, "//") || strings.ContainsAny(back, "\\\r\n\t <\"") {
			t.Fatalf("the way back is %q", back)
		}
		if _, page := gate.Answer(r, &enforce.Decision{Action: enforce.Action{Kind: enforce.Check}}); strings.Count(page, "<") != strings.Count(gate.pages.render("", true, ""), "<") {
			t.Fatalf("the page has the client's markup:\n%s", page)
		}
	})
}

func TestThePageIsSmallAndSpeaksTheVisitorsLanguage(t *testing.T) {
	p, err := builtinPages()
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"": "en", "fi, de-CH;q=0.5": "de", "en;q=0.2, fa-IR": "fa", "pt-BR": "pt", "zh-TW": "zh-Hant", "zh-CN": "zh", "\xff": "en"}
	for _, row := range texts() {
		want[row[0]] = row[0]
	}
	for accepted, lang := range want {
		if page := p.render(accepted, true, strings.Repeat("x", 500)); len(page) > 2000 || !strings.Contains(page, `lang="`+lang+`"`) {
			t.Errorf("%q gets %d bytes:\n%s", accepted, len(page), page)
		}
	}
}
