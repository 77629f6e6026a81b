package app

import (
	"io"
	"net/http"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/internal/traffic"
)

// Meter returns the writer to answer through. Unless the client is plainly a person, that counts the bytes.
func (v *Visit) Meter(w http.ResponseWriter) http.ResponseWriter {
	if traffic.IsPlainPerson(&v.Decision) {
		return w
	}
	v.meter = &meter{ResponseWriterWrapper: caddyhttp.ResponseWriterWrapper{ResponseWriter: w}}
	return v.meter
}

// Count adds the request to the traffic when it ends, once however many handlers it has passed.
func (v *Visit) Count(facts *enforce.Request) {
	if v.outer != nil || facts.Included || IsFetch(v.Request.Request) {
		return
	}
	last, host := v.Last(), v.site.hostFor(facts.Host)
	if traffic.IsPlainPerson(&last.Decision) {
		host.people.Add(1)
		return
	}
	hit := traffic.Hit{
		Decision: last.Decision, Site: host.name, Label: v.site.Own().Label(last.Client), Target: facts.Target, Time: facts.Time, InApp: time.Since(facts.Time),
		IsPrivate: facts.HasCredentials(),
	}
	if last.meter != nil {
		hit.Bytes = last.meter.bytes
	}
	v.site.app.Traffic.Record(&hit)
}

// meter counts the bytes of a response's body. Flush and Hijack reach the writer beneath through Unwrap.
type meter struct {
	caddyhttp.ResponseWriterWrapper
	bytes uint64
}

func (m *meter) Write(p []byte) (int, error) {
	n, err := m.ResponseWriter.Write(p)
	m.bytes += uint64(n)
	return n, err
}

// ReadFrom keeps sendfile in use.
func (m *meter) ReadFrom(r io.Reader) (int64, error) {
	n, err := m.ResponseWriterWrapper.ReadFrom(r)
	m.bytes += uint64(n)
	return n, err
}
