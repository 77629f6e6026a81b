package integration

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	webkit  = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; "
	chrome  = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36"
	google  = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
	bing    = webkit + "bingbot/2.0; +http://www.bing.com/bingbot.htm) Chrome/116.0.1938.76 Safari/537.36"
	gpt     = webkit + "GPTBot/1.2; +https://openai.com/gptbot)"
	claude  = webkit + "ClaudeBot/1.0)"
	yandex  = "Mozilla/5.0 (compatible; YandexBot/3.0; +http://yandex.com/bots)"
	unknown = "Mozilla/5.0 (compatible; ZebraBot/0.3; +https://zebra.example/bot)"

	behindProxy = "servers {\ntrusted_proxies static 127.0.0.1/32\ntrusted_proxies_strict\n}\n"
	proxyToApp  = "\nreverse_proxy {$APP}"
)

// dropped is the status of a request whose connection is closed without an answer.
const dropped = -1

type headers = map[string]string

func from(addr string) headers { return headers{"X-Forwarded-For": addr} }

// request is a request, and what its answer must be.
type request struct {
	ua, method, path string
	send             headers
	set              map[string]string // the app's files to replace first
	times            int               // only the last answer is checked

	status     int      // default 200
	has, lacks []string // in the body
	header     headers  // text in a header, or "" for none
	tag        []string // if not nil, all directives of X-Robots-Tag
}

type response struct {
	status int
	header http.Header
	body   string
}

// dial sends a request over a raw connection, since net/http's client would tidy an odd target.
func (s *server) dial(r request) (net.Conn, error) {
	conn, err := net.Dial("tcp", s.addr)
	if err != nil {
		return nil, err
	}
	head := fmt.Sprintf("%s %s HTTP/1.1\r\nHost: %s\r\n", cmp.Or(r.method, "GET"), r.path, cmp.Or(r.send["Host"], s.addr))
	if r.ua != "" {
		head += "User-Agent: " + r.ua + "\r\n"
	}
	for name, value := range r.send {
		if name != "Host" {
			head += name + ": " + value + "\r\n"
		}
	}
	_, err = io.WriteString(conn, head+"\r\n")
	return conn, cmp.Or(err, conn.SetDeadline(time.Now().Add(time.Minute)))
}

// send may be called from any goroutine.
func (s *server) send(r request) response {
	s.t.Helper()
	return s.retrying(func() (*http.Response, error) {
		conn, err := s.dial(r)
		if err != nil {
			return nil, err
		}
		resp, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: r.method})
		if err != nil && r.status == dropped {
			return &http.Response{StatusCode: dropped, Body: conn}, nil
		} else if err != nil {
			return nil, errors.Join(err, conn.Close())
		}
		resp.Body = struct {
			io.Reader
			io.Closer
		}{resp.Body, conn}
		return resp, nil
	})
}

// retrying repeats a request that got no answer after a reload. With or without
// the module, Caddy resets the connections that wait at its old listener.
func (s *server) retrying(do func() (*http.Response, error)) response {
	s.t.Helper()
	resp, err := do()
	for tries := 0; err != nil && s.reloaded.Load() && tries < 3; tries++ {
		s.retries.Add(1)
		resp, err = do()
	}
	return collect(s.t, resp, err)
}

func collect(t *testing.T, resp *http.Response, err error) response {
	t.Helper()
	if err != nil {
		t.Error(err)
		return response{}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Error(err)
	}
	return response{resp.StatusCode, resp.Header, string(body)}
}

func (s *server) expect(requests ...request) {
	s.t.Helper()
	for _, r := range requests {
		for name, text := range r.set {
			s.appFiles.Store(name, text)
		}
		var got response
		for range max(r.times, 1) {
			got = s.send(r)
		}
		if faults := r.faults(got); len(faults) > 0 {
			s.t.Errorf("%.100s by %.100q with %.200v: %s\n%.500s", r.path, r.ua, r.send, strings.Join(faults, "; "), got.body)
		}
	}
}

// await repeats a request until its answer is right.
func (s *server) await(r request) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("%+v", r), func() bool { return len(r.faults(s.send(r))) == 0 })
}

func (r request) faults(got response) (faults []string) {
	if got.status != cmp.Or(r.status, http.StatusOK) {
		faults = append(faults, fmt.Sprint("status ", got.status))
	}
	for i, text := range slices.Concat(r.has, r.lacks) {
		if has := strings.Contains(got.body, text); has != (i < len(r.has)) {
			faults = append(faults, fmt.Sprintf("the body has %q: %t", text, has))
		}
	}
	for name, want := range r.header {
		if value := got.header.Get(name); !strings.Contains(value, want) || want == "" && value != "" {
			faults = append(faults, fmt.Sprintf("%s: %q", name, value))
		}
	}
	if tag := got.header.Values("X-Robots-Tag"); r.tag != nil && !slices.Equal(directives(tag), directives(r.tag)) {
		faults = append(faults, fmt.Sprintf("X-Robots-Tag: %q", tag))
	}
	return faults
}

func directives(lines []string) []string {
	joined := strings.ReplaceAll(strings.ToLower(strings.Join(lines, ",")), " ", "")
	return slices.Sorted(strings.SplitSeq(joined, ","))
}

// callAdmin takes headers as names and values in turn.
func (s *server) callAdmin(method, path, body string, header ...string) response {
	s.t.Helper()
	s.reloaded.CompareAndSwap(false, path == "/load")
	return s.retrying(func() (*http.Response, error) {
		req, err := http.NewRequest(method, "http://"+s.admin+path, strings.NewReader(body))
		must(s.t, err)
		req.Close = true // a reload replaces the endpoint
		for pair := range slices.Chunk(header, 2) {
			req.Header.Set(pair[0], pair[1])
		}
		return http.DefaultClient.Do(req)
	})
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v: %.500s", err, text)
	}
	return value
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%.3000s", want, text)
		}
	}
}

// scenario is a site, and the requests to make of it in order.
type scenario struct {
	name string
	site
	requests []request
}

func play(t *testing.T, scenarios []scenario) {
	t.Parallel()
	for _, sc := range scenarios {
		t.Run(sc.name, func(t *testing.T) {
			t.Parallel()
			start(t, sc.site).expect(sc.requests...)
		})
	}
}
