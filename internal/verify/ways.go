package verify

import (
	"cmp"
	_ "embed"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/gaissmai/bart"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
	"github.com/caddyrobots/caddy-robots/internal/refresh"
	"github.com/caddyrobots/caddy-robots/internal/text"
)

//go:embed ways.txt
var waysFile string

// ways is how one bot's address is checked.
type ways struct {
	fixed *bart.Lite
	feeds []*refresh.Source[*bart.Lite]
	hosts string // patterns for reverse DNS
	// partial is set if the bot also calls from addresses that none of these cover.
	partial bool
}

// openWays takes CIDR ranges, addresses, URLs and files. It reads the files.
func openWays(lease *refresh.Lease, sources []string) (*ways, error) {
	w := new(ways)
	var prefixes []netip.Prefix
	for _, source := range sources {
		if p, err := identity.ParsePrefix(source); err == nil {
			prefixes = append(prefixes, p)
			continue
		}
		feed := refresh.Open(lease, feedKind, source)
		if err := feed.ReadFile(); err != nil {
			return nil, err
		}
		w.feeds = append(w.feeds, feed)
	}
	var err error
	if len(prefixes) > 0 {
		w.fixed, err = newRanges(prefixes)
	}
	return w, err
}

// CheckRange returns an error for a source of ranges that looks like a CIDR
// range or an address, but is not a usable one.
func CheckRange(source string) error {
	p, err := identity.ParsePrefix(source)
	if err == nil {
		_, err = newRanges([]netip.Prefix{p})
	} else if !identity.LooksLikeAddress(source) {
		return nil
	}
	return err
}

func builtinWays(lease *refresh.Lease) (map[string]*ways, []Signer) {
	byName := map[string]*ways{}
	var signers []Signer
	for row := range text.Rows(waysFile) {
		row = append(row, "", "", "")
		if row[3] == "signs" {
			signers = append(signers, Signer{Name: row[0], Origin: row[1]})
			continue
		}
		w, err := openWays(lease, strings.Fields(row[1]))
		if err != nil {
			panic(fmt.Sprintf("ways.txt: %s: %v", row[0], err))
		}
		w.hosts, w.partial = row[2], row[3] == "partial"
		for name := range strings.SplitSeq(row[0], ", ") {
			byName[name] = w
		}
	}
	return byName, signers
}

// inFeeds checks an address against the feeds. pending is one that is being fetched.
func (w *ways) inFeeds(addr netip.Addr, now time.Time) (id identity.Identity, pending <-chan struct{}) {
	for _, feed := range w.feeds {
		feed.Start()
		// In this order, so that content which arrives between the two is not missed.
		tried := isClosed(feed.Tried())
		switch ranges, checked := feed.Get(); {
		case ranges != nil && ranges.Contains(addr):
			return identity.Verified, nil
		case ranges != nil && now.Sub(checked) < staleAfter:
			id = either(id, identity.Impostor)
		case !tried:
			pending = feed.Tried()
			id = identity.Unverified
		default:
			id, pending = identity.Unverified, cmp.Or(feed.Renew(), pending)
		}
	}
	return id, pending
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
