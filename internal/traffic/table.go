package traffic

import (
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/identity"
)

// tally is the numbers of a row: the requests of each verdict, and then these. Their order is part of the stored format.
type tally [tallySize]uint64

const (
	verified = int(enforce.Challenged) + 1 + iota
	impostor
	labelled // not allowed, and served all the same
	sentBytes
	microseconds // in the app
	tallySize
)

func tallyOf(h *Hit) (n tally) {
	n[h.Verdict], n[sentBytes] = 1, h.Bytes
	switch h.Identity {
	case identity.Verified:
		n[verified] = 1
	case identity.Impostor:
		n[impostor] = 1
	default:
	}
	if !h.Action.Refuses() {
		n[microseconds] = uint64(max(h.InApp.Microseconds(), 0))
		n[labelled] = 1 - n[enforce.Allowed]
	}
	return n
}

func (t *tally) add(more *tally) {
	for i, n := range more {
		t[i] += n
	}
}

func (t *tally) requests() (sum uint64) {
	for _, n := range t[:verified] {
		sum += n
	}
	return sum
}

// kind is what a row counts: all of a client's requests, or those that share a detail. Its values are part of the stored format.
type kind uint8

const (
	totals kind = iota
	doubts
	checks // the challenge's steps and passes
	actions
	// The rest are unbounded, so only the top ones are kept.
	rules
	paths
	shapes
	kinds
)

type key struct {
	who
	kind   kind
	detail string
}

// weight ranks the rows of one kind.
func (k kind) weight(t *tally) uint64 {
	if k == shapes {
		return t[microseconds] + t.requests()
	}
	return t.requests()
}

// table is the open counts of one hour.
type table struct {
	cells       map[who]*cell
	unlisted    int
	detailBytes int
	counted     time.Duration
}

type cell struct {
	tally
	details  [kinds]map[string]*tally
	lifetime *lifetime
}

// These are about what a cell takes, and a detail beside its text.
const cellBytes, detailOverhead = 1024, 128

func (t *table) note(c *cell, k kind, detail []byte, n *tally) {
	if known := c.details[k][string(detail)]; known != nil {
		known.add(n)
		return
	}
	if t.detailBytes > mostDetailBytes {
		t.forgetRarest()
	}
	if c.details[k] == nil {
		c.details[k] = map[string]*tally{}
	}
	c.details[k][string(detail)] = new(*n)
	if k >= rules {
		t.detailBytes += detailOverhead + len(detail)
	}
}

// forgetRarest frees half the room, in passes that take ever commoner details. A slow request counts for several.
func (t *table) forgetRarest() {
	const microsecondsOfOne = 100_000
	for most := uint64(1); t.detailBytes > mostDetailBytes/2; most *= 2 {
		for _, c := range t.cells {
			for _, details := range c.details[rules:] {
				for detail, n := range details {
					if n.requests()+n[microseconds]/microsecondsOfOne <= most {
						delete(details, detail)
						t.detailBytes -= detailOverhead + len(detail)
					}
				}
			}
		}
	}
}

func (t *table) rows() []row {
	all := make([]row, 0, len(t.cells)+t.detailBytes/detailOverhead)
	for w, c := range t.cells {
		all = append(all, row{key{who: w}, c.tally})
		for k, details := range c.details {
			for detail, n := range details {
				all = append(all, row{key{w, kind(k), detail}, *n})
			}
		}
	}
	return all
}
