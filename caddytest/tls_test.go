package integration

import (
	"crypto/tls"
	"crypto/x509"
	"strings"
	"testing"
)

// startSecure serves the site over HTTPS, with a certificate from Caddy's own authority.
func startSecure(t *testing.T, config site) *server {
	t.Helper()
	config.global += "\nskip_install_trust\ndefault_sni localhost"
	config.caddyfile += "\nhttps://localhost:{$PORT}, https://127.0.0.1:{$PORT} {\ntls internal\n" + config.config + "\n}"
	s := prepare(t, config)
	s.write("Caddyfile", strings.Replace(s.text(), "auto_https off", "auto_https disable_redirects", 1))
	s.run("Caddyfile")
	for _, name := range []string{"localhost", "127.0.0.1"} {
		eventually(t, "the certificate is served", func() bool {
			config := s.tlsConfig()
			config.ServerName = name
			conn, err := tls.Dial("tcp", s.addr, config)
			return err == nil && conn.Close() == nil
		})
	}
	return s
}

const rootCertificate = "caddy/pki/authorities/local/root.crt"

func (s *server) tlsConfig() *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.read(rootCertificate)))
	return &tls.Config{RootCAs: roots, ServerName: "localhost"}
}

func (s *server) secureURL() string { return "https://localhost:" + port(s.addr) }
