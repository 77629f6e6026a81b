package verify

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/gaissmai/bart"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/internal/text"
)

// staleAfter is the age at which a feed can still verify, but must be renewed before it convicts:
// operators publish a range when they start to use it.
const staleAfter = time.Hour

// No operator crawls from more than this. A feed that says so is broken.
const (
	shortestIPv4Prefix = 8
	shortestIPv6Prefix = 16
	mostIPv4Addresses  = 1 << 26
)

var feedKind = &refresh.Kind[*bart.Lite]{
	Name: "ranges", MaxSize: 8 << 20, Every: 24 * time.Hour, MaxBackoff: time.Hour,
	Parse: func(location string, data []byte) (*bart.Lite, error) {
		_, service, _ := strings.Cut(location, "#")
		prefixes, err := parseFeed(text.Decode(data), service)
		if err != nil {
			return nil, err
		}
		return newRanges(prefixes)
	},
}

func newRanges(prefixes []netip.Prefix) (*bart.Lite, error) {
	ranges, addresses := new(bart.Lite), int64(0)
	slices.SortFunc(prefixes, func(a, b netip.Prefix) int { return a.Bits() - b.Bits() })
	for _, p := range prefixes {
		if p.Bits() < shortestIPv4Prefix || p.Addr().Is6() && p.Bits() < shortestIPv6Prefix {
			return nil, fmt.Errorf("%s is too wide a range to be one crawler's", p)
		}
		if p.Addr().Is4() && !ranges.Contains(p.Addr()) {
			addresses += 1 << (32 - p.Bits())
		}
		ranges.Insert(p)
	}
	if addresses > mostIPv4Addresses {
		return nil, fmt.Errorf("%d addresses are too many to be one crawler's", addresses)
	}
	return ranges, nil
}

// parseFeed reads address ranges from JSON of any shape, from such JSON inside
// an HTML page, or from lines that each start with a range, as a geofeed's do.
// A service selects the JSON objects that have it as a value.
func parseFeed(feed, service string) (prefixes []netip.Prefix, err error) {
	feed = strings.TrimSpace(feed)
	switch {
	case strings.HasPrefix(feed, "<"):
		// Amazon's pages hold the usual {"prefixes": [...]} among the markup.
		_, list, ok := strings.Cut(html.UnescapeString(feed), `"prefixes"`)
		if !ok {
			return nil, errors.New("this is an HTML page without address ranges")
		}
		prefixes, err = parseJSONFeed(strings.TrimLeft(list, " \t\r\n:"), service)
	case strings.HasPrefix(feed, "{"), strings.HasPrefix(feed, "["):
		prefixes, err = parseJSONFeed(feed, service)
	default:
		prefixes, err = parseLineFeed(feed)
	}
	if err == nil && len(prefixes) == 0 {
		err = errors.New("the feed holds no address range")
	}
	return prefixes, err
}

func parseJSONFeed(feed, service string) ([]netip.Prefix, error) {
	var document any
	if err := json.NewDecoder(strings.NewReader(feed)).Decode(&document); err != nil {
		return nil, fmt.Errorf("the feed is broken or truncated JSON: %w", err)
	}
	var prefixes []netip.Prefix
	listed := false
	var walk func(value any, selected, inList bool)
	walk = func(value any, selected, inList bool) {
		switch value := value.(type) {
		case string:
			if p, err := identity.ParsePrefix(strings.TrimSpace(value)); err == nil && selected {
				prefixes, listed = append(prefixes, p), inList
			}
		case map[string]any:
			members := slices.Collect(maps.Values(value))
			selected = selected || slices.Contains(members, any(service))
			for _, member := range members {
				walk(member, selected, inList)
			}
		case []any:
			for _, element := range value {
				walk(element, selected, true)
			}
		}
	}
	walk(document, service == "", false)
	// An error message may name the caller.
	if len(prefixes) == 1 && prefixes[0].IsSingleIP() && !listed {
		return nil, errors.New("the feed holds one address, and no list of them")
	}
	return prefixes, nil
}

func parseLineFeed(feed string) ([]netip.Prefix, error) {
	var prefixes []netip.Prefix
	for number, line := range text.Lines(feed) {
		first, _, _ := strings.Cut(line, ",")
		p, err := identity.ParsePrefix(strings.TrimSpace(first))
		if err != nil {
			return nil, fmt.Errorf("line %d: %.60q is not an address or a CIDR range", number, line)
		}
		prefixes = append(prefixes, p)
	}
	return prefixes, nil
}
