package identity

import (
	"net/http"
	"slices"
	"testing"
)

func TestAddressOf(t *testing.T) {
	const peer, client = "192.0.2.9", "198.51.100.7"
	for i, c := range []struct {
		client  string
		trusted bool
		header  http.Header
		proxy   bool
	}{
		{peer, false, http.Header{"Via": {"1.1 google"}}, false},
		{peer, false, http.Header{"X-Forwarded-For": {client}}, true},
		{peer, false, http.Header{"Cf-Connecting-Ip": {client}}, true},
		{peer, true, http.Header{"X-Forwarded-For": {"junk"}}, true},
		{client, true, http.Header{"X-Forwarded-For": {client}, "Via": {"1.1 lb"}}, false},
		{client, true, http.Header{"X-Forwarded-For": {"203.0.113.7, " + client}}, false},
		{client, true, http.Header{"X-Forwarded-For": {"203.0.113.7, " + client}, "Cf-Connecting-Ip": {client}}, false},
		{client, true, http.Header{"X-Forwarded-For": {"203.0.113.7, " + client}, "Cf-Connecting-Ip": {"203.0.113.7"}}, true},
		{client, true, http.Header{"X-Forwarded-For": {client}, "Cf-Connecting-Ip": {"203.0.113.7"}}, true},
	} {
		if got := AddressOf(peer, c.client, c.trusted, c.header); got.Proxy != c.proxy || got.IP.String() != c.client {
			t.Errorf("case %d: got %+v", i, got)
		}
	}
}

func TestForwardedTakesAnySpace(t *testing.T) {
	if got := slices.Collect(Forwarded(http.Header{"X-Forwarded-For": {"192.0.2.1,\t192.0.2.2"}})); len(got) != 2 {
		t.Errorf("got %v", got)
	}
}
