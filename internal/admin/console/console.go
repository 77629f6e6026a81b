// Package console is the web page that shows traffic and tests a robots.txt.
//
// It is one document with its style and scripts inline: Caddy's admin endpoint
// refuses a browser's requests for those, and a report has to stand alone.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"sync"

	"github.com/caddyrobots/caddy-robots/internal/inspect"
)

//go:embed page.html *.css *.js
var files embed.FS

var page = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(files, "page.html")) })

type content struct {
	Policy string // Content-Security-Policy
	Style  template.CSS
	Script template.JS
	Report *inspect.ReplayReport
}

// newContent has the Traffic view, and then these scripts.
func newContent(scripts ...string) content {
	style, script := concat("console.css"), concat("dom.js", "chart.js", "columns.js", "traffic.js")+concat(scripts...)
	return content{
		Style: template.CSS(style), Script: template.JS(script),
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'",
			hashSource(style), hashSource(script)),
	}
}

func concat(names ...string) (all string) {
	for _, name := range names {
		data, err := files.ReadFile(name)
		if err != nil {
			panic(err) // it is embedded
		}
		all += string(data)
	}
	return all
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Serve writes the live console, which reads its data from api/ beside it.
func Serve(w http.ResponseWriter) error {
	c := newContent("api.js", "editor.js", "tester.js", "live.js")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", c.Policy+"; frame-ancestors 'none'")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	return page().Execute(w, c)
}

// WriteReport writes the Traffic view of a replay as a page that needs nothing else.
func WriteReport(w io.Writer, report inspect.ReplayReport) error {
	c := newContent("report.js")
	c.Report = &report
	return page().Execute(w, c)
}

// IsReport reports whether a file is one that WriteReport has written.
func IsReport(file io.Reader) bool {
	head, _ := io.ReadAll(io.LimitReader(file, 2048))
	return bytes.HasPrefix(head, []byte("<!doctype html>")) && bytes.Contains(head, []byte("<title>Replay · caddy-robots</title>"))
}
