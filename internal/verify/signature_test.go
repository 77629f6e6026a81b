package verify

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/corpus"
)

type vector struct {
	Key       json.RawMessage
	Created   int64  `json:"created_ms"`
	Expires   int64  `json:"expires_ms"`
	Signature string `json:"signature"`
	Input     string `json:"signature_input"`
	Agent     string `json:"signature_agent"`
}

func message(input, signature, agent string) *Message {
	h := http.Header{"Signature-Input": {input}, "Signature": {signature}}
	if agent != "" {
		h.Set("Signature-Agent", agent)
	}
	return &Message{Method: http.MethodGet, Scheme: "https", Host: "EXAMPLE.com:443", Target: "/path/to/resource", Header: h}
}

func TestSignatureVectors(t *testing.T) {
	for i, vec := range corpus.Records[vector](t, "web-bot-auth.jsonl") {
		keys := filepath.Join(t.TempDir(), "keys.json")
		if err := os.WriteFile(keys, []byte(`{"keys": [{"kty": "odd"}, `+string(vec.Key)+`]}`), 0o600); err != nil {
			t.Fatal(err)
		}
		signer := func(at int64, m *Message) string {
			v := new(internet).verifier(t, Signer{"Agent", "https://signature-agent.test", keys})
			_, name := v.Verify(&Claim{Signed: m, Time: time.UnixMilli(at)}, func() bool { return false })
			return name
		}
		if signer(vec.Created, message(vec.Input, vec.Signature, vec.Agent)) != "Agent" {
			t.Errorf("vector %d does not verify", i)
		}
		wrongHost := message(vec.Input, vec.Signature, vec.Agent)
		wrongHost.Host = "example.org"
		for what, name := range map[string]string{
			"expired":       signer(vec.Expires+1000, message(vec.Input, vec.Signature, vec.Agent)),
			"future":        signer(vec.Created-60_000, message(vec.Input, vec.Signature, vec.Agent)),
			"wrong host":    signer(vec.Created, wrongHost),
			"altered input": signer(vec.Created, message(strings.Replace(vec.Input, `nonce="`, `nonce="x`, 1), vec.Signature, vec.Agent)),
			"altered value": signer(vec.Created, message(vec.Input, vec.Signature[:6]+"AAAA"+vec.Signature[10:], vec.Agent)),
			"other agent":   signer(vec.Created, message(vec.Input, vec.Signature, `"https://other.test"`)),
		} {
			if name != "" {
				t.Errorf("vector %d verifies though %s", i, what)
			}
		}
	}
}

func FuzzSignature(f *testing.F) {
	f.Add(`s=("@authority" "signature-agent";key="s");created=1;expires=9;keyid="k";tag="web-bot-auth"`, "s=:AAAA:", `s="https://a.example";type=directory`)
	f.Add(`s=("@target-uri" "@query" "signature-agent");created=1;expires=9;tag="web-bot-auth", t=1`, "s=1", `"https://a.example"`)
	f.Fuzz(func(t *testing.T, input, signature, agent string) {
		for _, s := range message(input, signature, agent).signatures(time.Unix(5, 0)) {
			if base := string(s.base); !strings.Contains(base, "example.com") || agent != "" && s.origin == "" {
				t.Errorf("this covers too little: %s", base)
			}
		}
	})
}

func TestAnEmptiedDirectoryReplacesItsKeys(t *testing.T) {
	for _, text := range []string{`{"keys": []}`, `{"keys": null}`} {
		if keys, err := keysKind.Parse("https://agent.example"+directoryPath, []byte(text)); err != nil || len(keys) != 0 {
			t.Errorf("%s: got %v, %v", text, keys, err)
		}
	}
	for location, text := range map[string]string{"keys.json": `{"keys": []}`, "https://agent.example": `{"error": "busy"}`} {
		if _, err := keysKind.Parse(location, []byte(text)); err == nil {
			t.Errorf("%s from %s is taken", text, location)
		}
	}
}
