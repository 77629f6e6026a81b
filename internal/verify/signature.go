package verify

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dunglas/httpsfv"

	"github.com/caddyrobots/caddy-robots/internal/hostname"
)

const (
	// maxSignatureHeader and maxSignatures bound the work that one request can ask for.
	maxSignatureHeader = 8 << 10
	maxSignatures      = 3
	maxComponents      = 32
	// clockSkew is how far a signer's clock may be ahead.
	clockSkew = 5 * time.Second
)

// Message is the parts of a request that a signature may cover.
type Message struct {
	Method, Scheme, Host string
	// Target is the path and query as they were sent.
	Target string
	Header http.Header
}

// IsSigned reports whether a request claims to have a signature.
func IsSigned(h http.Header) bool { return len(h["Signature-Input"]) > 0 }

// signature is a Web Bot Auth signature (RFC 9421) that is current and covers
// what it must. It remains to be checked against a key.
type signature struct {
	origin           string // of the covered Signature-Agent, if there is one
	keyID, algorithm string
	base, value      []byte
}

func (m *Message) signatures(now time.Time) []*signature {
	inputs, values := m.dictionary("Signature-Input"), m.dictionary("Signature")
	var found []*signature
	for _, label := range inputs.Names() {
		member, _ := inputs.Get(label)
		input, ok := member.(httpsfv.InnerList)
		if !ok || parameter[string](input.Params, "tag") != "web-bot-auth" {
			continue
		}
		member, _ = values.Get(label)
		value, _ := member.(httpsfv.Item)
		if s := m.signature(input, now); s != nil {
			s.value, _ = value.Value.([]byte)
			found = append(found, s)
		}
		if len(found) == maxSignatures {
			break
		}
	}
	return found
}

// field returns a header's value as RFC 9421 signs it. One that is too long counts as missing.
func (m *Message) field(name string) (string, bool) {
	lines := m.Header.Values(name)
	value := strings.Join(lines, ", ")
	if len(lines) == 0 || len(value) > maxSignatureHeader {
		return "", false
	}
	return value, true
}

// dictionary is empty for a header that is missing or malformed.
func (m *Message) dictionary(name string) *httpsfv.Dictionary {
	if value, ok := m.field(name); ok {
		if d, err := httpsfv.UnmarshalDictionary([]string{value}); err == nil {
			return d
		}
	}
	return httpsfv.NewDictionary()
}

// parameter is zero if it is missing or of another type.
func parameter[T any](params *httpsfv.Params, name string) T {
	value, _ := params.Get(name)
	typed, _ := value.(T)
	return typed
}

func (m *Message) signature(input httpsfv.InnerList, now time.Time) *signature {
	created, expires := parameter[int64](input.Params, "created"), parameter[int64](input.Params, "expires")
	if created == 0 || created > now.Add(clockSkew).Unix() || expires < now.Unix() || len(input.Items) > maxComponents {
		return nil
	}
	s := &signature{keyID: parameter[string](input.Params, "keyid"), algorithm: parameter[string](input.Params, "alg")}
	var covered []string
	bindsHost := false
	for _, item := range input.Items {
		name, _ := item.Value.(string)
		id, err := httpsfv.Marshal(item)
		value, ok := m.component(name, item.Params)
		if err != nil || !ok || slices.Contains(covered, id) {
			return nil
		}
		covered = append(covered, id)
		s.base = fmt.Appendf(s.base, "%s: %s\n", id, value)
		bindsHost = bindsHost || name == "@authority" || name == "@target-uri"
		if name == "signature-agent" && s.origin == "" {
			s.origin = agentOrigin(value)
		}
	}
	params, err := httpsfv.Marshal(input)
	if err != nil || !bindsHost || s.origin == "" && len(m.Header["Signature-Agent"]) > 0 {
		return nil
	}
	s.base = fmt.Appendf(s.base, `"@signature-params": %s`, params)
	return s
}

// component returns the value that stands for a covered component in the signature base.
func (m *Message) component(name string, params *httpsfv.Params) (string, bool) {
	if key := parameter[string](params, "key"); key != "" && len(params.Names()) == 1 {
		return m.member(name, key)
	}
	path, query, _ := strings.Cut(m.Target, "?")
	if name == "@query-param" && len(params.Names()) == 1 {
		return queryParameter(query, parameter[string](params, "name"))
	}
	if len(params.Names()) > 0 {
		return "", false
	}
	switch name {
	case "@authority":
		return hostname.Authority(m.Scheme, m.Host), true
	case "@target-uri":
		return m.Scheme + "://" + hostname.Authority(m.Scheme, m.Host) + m.Target, true
	case "@method":
		return m.Method, true
	case "@scheme":
		return m.Scheme, true
	case "@request-target":
		return m.Target, true
	case "@path":
		return path, true
	case "@query":
		return "?" + query, true
	case "host":
		return m.Host, true
	}
	return m.field(name)
}

// queryParameter returns the one value of a parameter, decoded and encoded again, as RFC 9421, section 2.2.8, has it.
func queryParameter(query, encodedName string) (string, bool) {
	name, err := url.QueryUnescape(encodedName)
	// One parameter that cannot be read does not spoil the others.
	values, _ := url.ParseQuery(strings.ReplaceAll(query, ";", "%3B"))
	if err != nil || len(values[name]) != 1 {
		return "", false
	}
	return strings.NewReplacer("+", "%20", "%2A", "*", "~", "%7E").Replace(url.QueryEscape(values[name][0])), true
}

func (m *Message) member(header, key string) (string, bool) {
	member, ok := m.dictionary(header).Get(key)
	if !ok {
		return "", false
	}
	value, err := httpsfv.Marshal(member)
	return value, err == nil
}

// agentOrigin reads a Signature-Agent's value: the legacy header, or one member
// of the dictionary form. It is "" unless that names a key directory.
func agentOrigin(value string) string {
	item, err := httpsfv.UnmarshalItem([]string{value})
	if err != nil {
		return ""
	}
	if kind, ok := item.Params.Get("type"); ok && fmt.Sprint(kind) != "directory" {
		return ""
	}
	address, _ := item.Value.(string)
	origin, _ := ParseOrigin(strings.TrimSuffix(address, directoryPath))
	return origin
}

// ParseOrigin returns a signer's origin in its normal form.
func ParseOrigin(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || len(u.Path) > 1 || u.RawQuery != "" {
		return "", fmt.Errorf("%q is not an origin, such as https://agent.example", address)
	}
	return u.Scheme + "://" + hostname.Authority(u.Scheme, u.Host), nil
}
