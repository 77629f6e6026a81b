package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"time"

	utls "github.com/refraction-networking/utls"
	"golang.org/x/net/http2"
)

// patience is how long a visitor waits for an answer.
const patience = 5 * time.Second

// visitor is a client of the wiki, with an address and a connection of its own.
type visitor struct {
	http.Client
	headers []string
	// follows says that it keeps cookies, and goes where a Refresh header sends it.
	follows bool
}

func dialAs(ctx context.Context, server string, n int) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", server)
	if err == nil {
		_, err = fmt.Fprintf(conn, "PROXY TCP4 198.18.%d.%d 127.0.0.1 50000 443\r\n", n/250, 1+n%250)
	}
	return conn, err
}

func dialAsChrome(ctx context.Context, server string, n int) (net.Conn, error) {
	conn, err := dialAs(ctx, server, n)
	if err != nil {
		return nil, err
	}
	secure := utls.UClient(conn, &utls.Config{ServerName: wikiHost, InsecureSkipVerify: true}, utls.HelloChrome_Auto)
	return secure, secure.HandshakeContext(ctx)
}

// plainClient is Go's own, with a User-Agent.
func plainClient(server string, n int, agent string) *visitor {
	return &visitor{headers: []string{"User-Agent", agent}, Client: http.Client{Timeout: patience, Transport: &http.Transport{
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
		DialContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return dialAs(ctx, server, n) },
	}}}
}

// chromeClient copies Chrome's headers and TLS handshake.
func chromeClient(server string, n int, follows bool) *visitor {
	v := &visitor{headers: slices.Concat([]string{"User-Agent", chrome}, chromeOwnHeaders), follows: follows}
	v.Timeout = patience
	v.Transport = &http2.Transport{ //nolint:staticcheck // net/http speaks HTTP/2 only over its own TLS
		DialTLSContext: func(ctx context.Context, _, _ string, _ *tls.Config) (net.Conn, error) {
			return dialAsChrome(ctx, server, n)
		},
	}
	if follows {
		v.Jar = must(cookiejar.New(nil))
	}
	return v
}

// open returns the last answer's status, or 0 if none came, and its body.
func (v *visitor) open(ctx context.Context, method, target string) (status int, body string) {
	r := must(http.NewRequestWithContext(ctx, method, "https://"+wikiHost+target, nil))
	for pair := range slices.Chunk(v.headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	resp, err := v.Do(r)
	if err != nil {
		return 0, ""
	}
	data, err := io.ReadAll(resp.Body)
	if cmp.Or(err, resp.Body.Close()) != nil {
		return 0, ""
	}
	if _, next, ok := strings.Cut(resp.Header.Get("Refresh"), "url="); ok && v.follows {
		return v.open(ctx, http.MethodGet, must(resp.Request.URL.Parse(next)).RequestURI())
	}
	return resp.StatusCode, string(data)
}
