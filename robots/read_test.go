package robots

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestSavedFormsReadAlike(t *testing.T) {
	const clean = "User-agent: *\nDisallow: /café\nAllow: /café/menu\n"
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for _, saved := range []string{
		clean, bom + clean, utf16(unicode.LittleEndian), utf16(unicode.BigEndian),
		strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), strings.TrimSpace(clean),
		" USERAGENT\t: *  \nDisalow /café # x\nALLOW:/caf%c3%a9/menu",
	} {
		text, err := ReadStrict(strings.NewReader(saved))
		g := Parse(text).Group("any")
		if r := g.Match("/caf%C3%A9/x"); err != nil || r.Allowed || r.Rule.Line != 2 || !g.Match("/café/menu").Allowed {
			t.Errorf("%q: %v, %+v", saved, err, r)
		}
	}
}

func TestOtherFormatsAreNamed(t *testing.T) {
	for saved, want := range map[string]string{
		`{\rtf1\ansi x}`: "RTF", bom + "\n<!DOCTYPE html>": "HTML", "U\x00s\x00e\x00r\x00": "UTF-16",
	} {
		if _, err := ReadStrict(strings.NewReader(saved)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %s", saved, err, want)
		}
	}
	for _, text := range []string{strings.Repeat("#", MaxSize+1), strings.Repeat("*", maxWildcards+1)} {
		if _, err := Read(strings.NewReader(text)); !errors.Is(err, ErrTooLarge) {
			t.Errorf("past the limit: %v", err)
		}
	}
}

func TestIsRobotsTxt(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "# only a comment\n": true, "Sitemap: https://a.example/s.xml": true, "user-agent: *": true,
		"<br />\n<b>Notice</b>\nUser-agent: *\nDisallow: /x": true,
		"Hello": false, "Allow cookies": false, `{"error": "not found"}`: false,
		"<!doctype html>\n<script>x = {\n  userAgent: navigator.userAgent,\n  host: 'a',\n}</script>": false,
	} {
		if IsRobotsTxt(text) != want {
			t.Errorf("%q: got %t", text, !want)
		}
	}
}
