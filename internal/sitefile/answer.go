package sitefile

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/caddyrobots/caddy-robots/robots"
)

// Kind tells apart the things that a site can say at /robots.txt.
type Kind uint8

// The kinds of answer.
const (
	// Failure says nothing of the file: 429, 5xx, or no whole answer.
	Failure Kind = iota
	// File is a robots.txt.
	File
	// NoFile is another 200, such as an app's fallback page, or a 4xx but 429.
	NoFile
	// Redirect sends the client elsewhere.
	Redirect
	// Unreadable may be a robots.txt, but is too large or in an unknown encoding.
	Unreadable
)

// Answer is what a response says of a site's robots.txt.
type Answer struct {
	Kind   Kind
	Status int
	// Text is that of a File.
	Text string
	// Location is where a Redirect leads.
	Location string
	// Aliases are the targets on the same host that redirects have led through, on the way to the file.
	Aliases []robots.Target
	// Fallback is set where redirects have led away from /robots.txt, and to no file. It is the first one's Location.
	Fallback string
	// Err is the cause of a Failure, or why the answer is Unreadable.
	Err error
}

// IsFailure reports whether a status says nothing of the file.
func IsFailure(status int) bool { return status >= 500 || status == http.StatusTooManyRequests }

// Read takes a response as a crawler does, by RFC 9309, section 2.3.1.
func Read(status int, header http.Header, body io.Reader) Answer {
	a := Answer{Kind: NoFile, Status: status}
	switch location := header.Get("Location"); {
	case IsFailure(status):
		a.Kind, a.Err = Failure, fmt.Errorf("status %d", status)
	case status/100 == 3 && location != "":
		a.Kind, a.Location = Redirect, location
	case status/100 == 2:
		text, err := readText(header, body)
		switch {
		case errors.Is(err, robots.ErrTooLarge), errors.Is(err, errEncoded):
			a.Kind, a.Err = Unreadable, err
		case err != nil:
			a.Kind, a.Err = Failure, err
		case robots.IsRobotsTxt(text):
			a.Kind, a.Text = File, text
		}
	}
	return a
}

var errEncoded = errors.New("the answer has an encoding that was not asked for")

// readText also unpacks, since object stores send what was uploaded, whatever the client accepts.
func readText(header http.Header, body io.Reader) (string, error) {
	switch encoding := strings.ToLower(header.Get("Content-Encoding")); encoding {
	case "gzip", "x-gzip":
		unpacked, err := gzip.NewReader(body)
		if errors.Is(err, io.EOF) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		body = unpacked
	case "br", "zstd", "deflate":
		return "", fmt.Errorf("%w: %s", errEncoded, encoding)
	}
	return robots.Read(body)
}
