package caddyrobots

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// document is the robots.txt of one origin.
type document struct{ scheme, host, text, etag string }

func serveRobots(w http.ResponseWriter, r *request, s *start) error {
	switch s.answer {
	case unavailable:
		w.Header().Set("Retry-After", "60")
		return writeUncached(w, http.StatusServiceUnavailable, "The site's robots.txt is unavailable.\n")
	case redirected:
		w.Header().Set("Location", s.location)
		w.WriteHeader(s.status)
		return nil
	default:
		return s.policy.serve(w, r)
	}
}

func (p *policy) serve(w http.ResponseWriter, r *request) error {
	doc, scheme := p.document.Load(), r.scheme()
	if doc == nil || doc.host != r.Host || doc.scheme != scheme {
		text := p.Served(scheme + "://" + identity.Authority(scheme, r.Host))
		if doc != nil && doc.text == text {
			doc = &document{scheme, r.Host, text, doc.etag}
		} else {
			doc = &document{scheme, r.Host, text, fmt.Sprintf(`"%.12x"`, sha256.Sum256([]byte(text)))}
		}
		p.document.Store(doc)
	}
	h := w.Header()
	h["Content-Type"], h["Etag"] = []string{plainText}, []string{doc.etag}
	// ServeContent sends even a small body in several writes, which doubles its cost.
	if r.Method == http.MethodGet && len(r.Header["If-None-Match"])+len(r.Header["If-Match"])+len(r.Header["Range"]) == 0 {
		h["Content-Length"] = []string{strconv.Itoa(len(doc.text))}
		_, _ = io.WriteString(w, doc.text)
		return nil
	}
	http.ServeContent(w, r.Request, "", time.Time{}, strings.NewReader(doc.text))
	return nil
}
