package bots

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryBotIsFoundByItsName(t *testing.T) {
	c := Builtin()
	for b := range c.All() {
		ua := "Mozilla/5.0 (compatible; " + b.Name + "/1.0; +https://example.com/about)"
		if got := c.Classify(ua); got.Bot != b || c.Lookup(b.Name) != b {
			t.Errorf("%s is taken for %+v", b.Name, got)
		}
	}
}

// Google reads "User-agent: Kangaroo Bot" as "Kangaroo". Writing out one
// purpose must not name a bot of another in that way.
func TestAPurposeNamesOnlyItsOwnBots(t *testing.T) {
	cut := regexp.MustCompile(`^[a-zA-Z_-]*`)
	for b := range Builtin().All() {
		other := Builtin().Lookup(cut.FindString(b.Names[0]))
		if other != nil && other.Purpose != b.Purpose {
			t.Errorf("%s (%s) also names %s (%s)", b.Name, b.Purpose, other.Name, other.Purpose)
		}
	}
}

func TestDenyingTrainingLeavesSearchAlone(t *testing.T) {
	names := Builtin().NamesFor(1 << AITraining)
	for name, want := range map[string]bool{
		"GPTBot": true, "Google-Extended": true, "Applebot-Extended": true, "CCBot": true,
		"Googlebot": false, "Applebot": false, "facebookexternalhit": false, "OAI-SearchBot": false, "PetalBot": false,
	} {
		if slices.Contains(names, name) != want {
			t.Errorf("%s is among the names: %t", name, !want)
		}
	}
}

func TestCorrectOverrulesAndExtendDoesNot(t *testing.T) {
	entries := []Entry{{"applebot", AITraining}, {"Okapi", SEO}}
	corrected, extended := Builtin().Correct(entries), Builtin().Extend(entries)
	if b := corrected.Lookup("Applebot"); b.Purpose != AITraining || !slices.Equal(b.Names, []string{"Applebot", "Googlebot"}) {
		t.Errorf("corrected Applebot = %+v", b)
	}
	if extended.Lookup("Applebot").Purpose != Search || Builtin().Lookup("Applebot").Purpose != Search {
		t.Error("Applebot changed")
	}
	if corrected.Classify(desktop+" Okapi/1").Purpose != SEO || extended.Classify(desktop+" Okapi/1").Purpose != Human {
		t.Error("only the operator's own entry may count beside a browser's words")
	}
	if extended.Classify("Okapi/1").Purpose != SEO {
		t.Error("a listed name is not found")
	}
}

func TestParseWho(t *testing.T) {
	for word, wantErr := range map[string]string{
		"AI-Training": "", "ai": "", "*": "", "MJ12bot": "", "Sogou web spider": "", "Feeds": "", "okapi": "",
		"ai-trainig": `"ai-training"`, "AI-Serch": `"ai-search"`, "feeds": `"feed"`, "ai_user": `"ai-user"`,
		"Mozilla": "browsers send", "GPTBot,": "one name", "GPTBot/1.2": "one name", "/admin": "one name", "a\nb": "one name",
	} {
		_, err := ParseWho(word)
		if (err == nil) != (wantErr == "") || err != nil && !strings.Contains(err.Error(), wantErr) {
			t.Errorf("%q: error %v, want %q", word, err, wantErr)
		}
	}
}

func TestParseList(t *testing.T) {
	want := []string{"Okapi", "Zebra Bot"}
	for _, text := range []string{
		"Okapi\nZebra Bot\n",
		"\ufeff# ours\r\n  Okapi/2.0  # new\r\n\r\nChrome\r\nSpider\r\nZebra\u00a0Bot 1.0",
		"Okapi\rZebra Bot",
		`{"Zebra Bot": {"operator": "x"}, "Okapi": {}, "Mozilla": {}, "<b>": {}}`,
	} {
		if got, err := ParseList([]byte(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for text, wantErr := range map[string]string{
		"": "no names", "{}": "no names", `{"error": "rate limited"}`: "JSON", `{"Okapi": {`: "JSON",
		"<html>\nOops": "line 1", "Okapi\nUser-agent: Zebra": "line 2", "Okapi, Zebra": "line 1",
		strings.Repeat("Okapi\n", MaxListNames+1): "limit",
	} {
		if _, err := ParseList([]byte(text)); err == nil || !strings.Contains(err.Error(), wantErr) {
			t.Errorf("%.40q: error %v, want %q", text, err, wantErr)
		}
	}
}
