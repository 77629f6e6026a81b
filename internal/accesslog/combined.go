package accesslog

import (
	"errors"
	"regexp"
	"strings"

	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// combined is that format from its time on.
var combined, _ = ParseFormat(`$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`)

// parseCombined reads the format of nginx and Apache. Apache's virtual host may stand before
// it, a list may stand for the address, and anything may follow.
func (p *parser) parseCombined(line string, e *Entry) error {
	head, line, _ := strings.Cut(line, " [")
	first, head, _ := strings.Cut(head, " ")
	if second, rest, _ := strings.Cut(head, " "); !isAddress(first) && isAddress(second) {
		e.Host, first, head = first, second, rest
	}
	e.Peer = firstOf(first)
	for address := first; strings.HasSuffix(address, ","); {
		address, head, _ = strings.Cut(head, " ")
	}
	// No one runs identd any more, so anything but "-" in its place is some other field.
	if !strings.HasPrefix(head, "- ") {
		return errFormat
	}
	rest, err := combined.cut(p, line, e)
	switch {
	case errors.Is(err, errMisfit) && e.Target != "" && endsAtSize.MatchString(line):
		return errors.New("the line has no User-Agent: log in the combined format, not the common one")
	case errors.Is(err, errMisfit):
		return errFormat
	}
	// nginx's own default ends in X-Forwarded-For. With an address there, the first one is a proxy's.
	if forwarded, _, ok := cutQuoted(strings.TrimPrefix(rest, ` "`), `"`); ok && isAddress(forwarded) && firstOf(forwarded) != e.Peer {
		e.addHeader("X-Forwarded-For", forwarded)
	}
	return err
}

// endsAtSize finds a line of the common format.
var endsAtSize = regexp.MustCompile(`" \d{3} (\d+|-)\s*$`)

func isAddress(list string) bool {
	return list != "" && list != "-" && identity.ParseAddr(firstOf(list)).IsValid()
}
