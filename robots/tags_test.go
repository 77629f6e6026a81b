package robots

import (
	"slices"
	"strings"
	"testing"
)

func TestTagsAddUpAndLift(t *testing.T) {
	rule := func(pattern, crawler string, directives ...string) TagRule {
		return TagRule{pattern, directives, crawler}
	}
	tags := NewTags([]TagRule{
		rule("/d/", "", "noindex"), rule("/d/links", "", "nofollow"), rule("/d/public", "", "index"), rule("/d/public/not", "", "NoIndex"),
		rule("/none/", "", "none"), rule("/none/f", "", "follow"), rule("/d/g", "googlebot", "index", "max-snippet:5"),
		rule("/tie", "", "index"), rule("/tie", "", "noindex"),
	})
	for target, want := range map[string][]string{
		"/": nil, "/d/a": {"noindex"}, "//%64/a": {"noindex"}, "/d/links": {"noindex, nofollow"}, "/d/public": {"index"},
		"/d/public/../secret": {"noindex"}, "/d/public/not": {"NoIndex"}, "/none/f": {"noindex, follow"}, "/tie": {"noindex"},
		"/d/g": {"noindex", "googlebot: index, max-snippet:5"},
	} {
		if got := tags.Match(ParseTarget(target)).AppendLines(nil); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
}

func TestParseDirectives(t *testing.T) {
	ds := ParseDirectives([]string{"max-snippet: 5, googlebot: NONE, unavailable_after: 25 Jun 2030 15:00:00 PST", "nofollow"})
	if got, want := ds.AppendLines(nil), []string{"max-snippet: 5, nofollow", "googlebot: NONE, unavailable_after: 25 Jun 2030 15:00:00 PST"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if index, _ := ds.Permits("Googlebot"); index {
		t.Error("Googlebot may index")
	}
	if index, follow := ds.Permits("bingbot"); !index || follow {
		t.Errorf("bingbot: index %t, follow %t", index, follow)
	}
}

func TestCheckDirective(t *testing.T) {
	for directive, wantErr := range map[string]string{
		"NoIndex": "", "max-snippet:-1": "", "max-image-preview: large": "", "unavailable_after:2030-09-21": "", "noai": "",
		"noindx": `"noindex"`, "max-snippet": "number", "max-image-preview:big": "large", "unavailable_after:soon": "date", "noindex:1": "no value",
	} {
		if err := CheckDirective(directive); (err == nil) != (wantErr == "") || err != nil && !strings.Contains(err.Error(), wantErr) {
			t.Errorf("%s: error %v, want %q", directive, err, wantErr)
		}
	}
}

func TestADirectiveWithAValueIsNoCrawler(t *testing.T) {
	for line, crawler := range map[string]string{
		"ai-training:disallow, noindex": "", "Bingbot: ai-grounding: disallowextended, noindex": "Bingbot", "not-invented-yet:7, noindex": "",
	} {
		if all := ParseDirectives([]string{line}); len(all) != 2 || all[1] != (Directive{crawler, "noindex"}) {
			t.Errorf("%q: got %q", line, all)
		}
	}
	if CheckDirective("ai-training:disallow") != nil || CheckDirective("ai-grounding: DisallowExtended") != nil || CheckDirective("ai-training:no") == nil {
		t.Error("Bing's directives are misjudged")
	}
}
