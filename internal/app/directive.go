package app

import (
	"errors"
	"fmt"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/internal/spell"
)

// The values of Directive.From.
const (
	FromSite = "site"
	FromFile = "file"
	FromNone = "none"
)

// Directive is what the robots directive of a site says.
type Directive struct {
	// The robots.txt to start from: "site" for what the rest of the site answers
	// at /robots.txt, "file" or "none". Default: "file" if File is set, else "site".
	From string `json:"from,omitempty"`
	// The path of the starting file. Edits take effect without a reload.
	File string `json:"file,omitempty"`

	enforce.Config

	// The Caddyfile that has the directive, for error messages.
	DeclaredAt string `json:"declared_at,omitempty"`
	// Its line there.
	DeclaredLine int `json:"declared_line,omitempty"`
}

// Position returns "Caddyfile:12", say, or "" for a handler that was written in JSON.
func (d *Directive) Position() string {
	if d.DeclaredLine == 0 {
		return d.DeclaredAt
	}
	return fmt.Sprintf("%s:%d", d.DeclaredAt, d.DeclaredLine)
}

// CheckFrom returns an error unless From and File name a starting file.
func (d *Directive) CheckFrom() error {
	switch {
	case d.From != FromSite && d.From != FromFile && d.From != FromNone:
		return spell.Unknown("starting file", d.From, []string{FromSite, FromFile, FromNone})
	case (d.From == FromFile) != (d.File != ""):
		return errors.New(`"from file" needs a path, and only that takes one`)
	case refresh.IsURL(d.File):
		return errors.New(`"from file" takes a path, not a URL: for another server's file, proxy /robots.txt to it and start "from site"`)
	}
	return nil
}
