package browser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mileusna/useragent"

	"github.com/caddyrobots/caddy-robots/internal/memo"
)

// claim is what a User-Agent promises.
type claim struct {
	engine bool
	// isReader is set for a program that reads feeds, and names an engine as well.
	isReader bool
	// hint is what Sec-CH-UA must hold, or "" for a browser that may send none.
	hint string
	// sendsMetadata is set for a browser that is known to send Sec-Fetch headers.
	sendsMetadata bool
}

// The first versions that sent all three Sec-Fetch headers.
const chromeWithMetadata, firefoxWithMetadata = 80, 90

// longestClaim is how much of a User-Agent is searched for its browser and version.
const longestClaim = 512

var (
	engines = []string{"applewebkit", "gecko", "chrome", "firefox", "safari", "trident", "msie", "presto", "edg/", "edge/"}
	readers = []string{"microsoft outlook", "ms-office", "thunderbird/", "itunes/", "vienna/", "fluent-reader", "fluentreader"}
	claims  memo.Table[claim]
)

func claimOf(userAgent string) claim { return claims.Get(userAgent, readClaim) }

func readClaim(userAgent string) (c claim) {
	lower := strings.ToLower(userAgent)
	has := func(word string) bool { return strings.Contains(lower, word) }
	c.engine, c.isReader = slices.ContainsFunc(engines, has), slices.ContainsFunc(readers, has)
	if !c.engine {
		return c
	}
	// On iOS, every browser is Safari inside.
	switch ua := useragent.Parse(userAgent[:min(len(userAgent), longestClaim)]); {
	case ua.IsIOS():
	case ua.IsFirefox():
		c.sendsMetadata = ua.VersionNo.Major >= firefoxWithMetadata
	case ua.IsChrome(), ua.IsEdge(), ua.Name == useragent.HeadlessChrome:
		c.hint, c.sendsMetadata = `v="`+strconv.Itoa(ua.VersionNo.Major)+`"`, ua.VersionNo.Major >= chromeWithMetadata
	}
	return c
}
