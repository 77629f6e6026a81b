package enforce

import (
	"net/http"
	"reflect"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/bots"
	"github.com/caddyrobots/caddy-robots/robots"
)

func TestRememberedTermsAreThoseWorkedOut(t *testing.T) {
	config := Config{Deny: []string{"ai"}, Rates: []Rate{{"*", 5, Duration(time.Second)}, {"seo", 1, Duration(time.Second)}}}
	p := compile(t, config, "User-agent: *\nCrawl-delay: 90\nDisallow: /a\n\nUser-agent: Googlebot\nDisallow: /b\n")
	for b := range bots.Builtin().All() {
		for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodPut, http.MethodHead} {
			r := &Request{Method: method, Client: b.Client()}
			if got, want := p.termsFor(r), p.workOutTerms(r); got != want {
				t.Fatalf("%s by %s: got %+v, want %+v", method, b.Name, got, want)
			}
		}
	}
}

// The handler relies on this to let a person by without a decision.
func TestForPeopleAgreesWithDecide(t *testing.T) {
	const start = "User-agent: *\nUser-agent: Mozilla\nDisallow: /\nNoindex: /maze/\nCrawl-delay: 60\n"
	for name, c := range map[string]Config{
		"tags":          {Tags: []robots.TagRule{{Pattern: "/n", Directives: []string{"noindex"}}}},
		"all the rest":  {Deny: []string{"*"}, Bind: []string{"tool"}, Verify: VerifyBlock, Rates: []Rate{{"*", 1, Duration(time.Hour)}}},
		"traps":         {Traps: maze},
		"noindex_lines": {NoindexLines: true},
	} {
		p, state, onlyTagsSeen := compile(t, c, start), newState(), true
		tags, onlyTags := p.ForPeople()
		for _, target := range []string{"/", "/", "/n", "/maze/"} {
			r := get(chrome, target)
			onlyTagsSeen = onlyTagsSeen && reflect.DeepEqual(state.decide(p, r), Decision{Tags: tags.Match(r.Target)})
		}
		if onlyTags != onlyTagsSeen {
			t.Errorf("%s: onlyTags is %t", name, onlyTags)
		}
	}
}
