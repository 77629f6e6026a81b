package traffic

import (
	"cmp"
	"encoding/binary"
	"errors"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/caddyrobots/caddy-robots/enforce"
	"github.com/caddyrobots/caddy-robots/enforce/bots"
)

// span is an hour or a day, in UTC.
type span struct{ start, seconds int64 }

// halves is the room that its bucket has: see [bounded].
func (s span) halves() int {
	if s.seconds == hour {
		return 1
	}
	return 2
}

// A day's bucket has at most so many rows that are exact, of which so many are for
// bots that no list knows, and so many bytes of each unbounded kind. An hour's has half.
const (
	mostExactRows    = 60_000
	mostUnlistedRows = 2_000
	mostKindBytes    = 96 << 10
	// refusalWeight keeps a path that was refused from being pushed out by those that are merely popular.
	refusalWeight = 20
	// leastOfPeople is how many requests for people a shape needs to be stored. Fewer may be one person's.
	leastOfPeople = 100
	// rowBytes is about what a packed row takes beside its text.
	rowBytes = 16
)

// bucket is the counts of a span, packed. It is immutable, and its JSON is the stored format.
type bucket struct {
	Version int `json:"version"`
	// Origins has a random ID for each count that was begun afresh and is part of this one.
	// Two buckets that share one are versions of the same counts, and must not be added.
	Origins []uint32 `json:"origins"`
	// Counted is for how many seconds of the span requests were counted.
	Counted float64  `json:"counted_seconds"`
	Names   []string `json:"names"`
	// Rows is unsigned varints. For each row they are the indexes in Names of its site,
	// client, purpose and detail; its kind, doubled, plus 1 for an unlisted client; and its tally.
	Rows []byte `json:"rows"`
}

const (
	bucketVersion = 1
	keySize       = 5
)

// each calls visit with every row, of which it may keep the key, until that returns false. It fails if the bucket is damaged.
func (b *bucket) each(visit func(key, *tally) bool) error {
	var numbers [keySize + tallySize]uint64
	purposes := map[uint64]bots.Purpose{}
	for rest := b.Rows; len(rest) > 0; {
		for i := range numbers {
			n, size := binary.Uvarint(rest)
			if size <= 0 || i < keySize-1 && n >= uint64(len(b.Names)) || i == keySize-1 && n/2 >= uint64(kinds) {
				return errors.New("a row is damaged")
			}
			numbers[i], rest = n, rest[size:]
		}
		purpose, known := purposes[numbers[2]]
		if !known {
			// "human" is no bot's purpose, and comes back as what it is.
			purpose, _ = bots.ParsePurpose(b.Names[numbers[2]])
			purposes[numbers[2]] = purpose
		}
		w := who{b.Names[numbers[0]], b.Names[numbers[1]], purpose, numbers[4]%2 == 1}
		if !visit(key{w, kind(numbers[4] / 2), b.Names[numbers[3]]}, (*tally)(numbers[keySize:])) {
			break
		}
	}
	return nil
}

// rows is each for a bucket that is known to be sound.
func (b *bucket) rows() iter.Seq2[key, *tally] {
	return func(yield func(key, *tally) bool) { _ = b.each(yield) }
}

type row struct {
	key
	tally
}

// with returns the bucket, which may be nil, with more counts.
func (b *bucket) with(s span, counted time.Duration, more []row) *bucket {
	if b == nil {
		b = &bucket{Origins: []uint32{rand.Uint32()}}
	}
	next := &bucket{bucketVersion, b.Origins, b.Counted + counted.Seconds(), b.Names, b.Rows}
	if len(more) > 0 {
		next.pack(bounded(summed(append(b.unpack(), more...)), s.halves()))
	}
	return next
}

// joined returns the counts of two buckets of a span: their sum or, if they are versions of one, the later.
func (b *bucket) joined(s span, other *bucket) *bucket {
	if !slices.ContainsFunc(b.Origins, func(id uint32) bool { return slices.Contains(other.Origins, id) }) {
		sum := b.with(s, time.Duration(other.Counted*float64(time.Second)), other.unpack())
		sum.Origins = slices.Concat(b.Origins, other.Origins)
		return sum
	}
	if b.compare(other) < 0 {
		return other
	}
	return b
}

// compare orders two versions of a bucket, which only ever grows.
func (b *bucket) compare(other *bucket) int {
	return cmp.Or(cmp.Compare(b.requests(), other.requests()), cmp.Compare(b.Counted, other.Counted))
}

func (b *bucket) requests() (sum uint64) {
	for k, n := range b.rows() {
		if k.kind == totals {
			sum += n.requests()
		}
	}
	return sum
}

// summed adds up, in place, the rows that have the same key.
func summed(all []row) []row {
	at, sums := make(map[key]int, len(all)), all[:0]
	for i := range all {
		if known, ok := at[all[i].key]; ok {
			sums[known].add(&all[i].tally)
		} else {
			at[all[i].key], sums = len(sums), append(sums, all[i])
		}
	}
	return sums
}

// bounded drops the lightest details, and adds the smallest clients to their site's "other". So totals stay exact. It works in place.
// halves is the room that there is, in halves of a day's.
func bounded(all []row, halves int) []row {
	order := make([]int, len(all))
	weights := make([]uint64, len(all))
	for i := range all {
		r := &all[i]
		order[i], weights[i] = i, r.kind.weight(&r.tally)
		if r.kind == paths {
			weights[i] += refusalWeight * (r.requests() - r.tally[enforce.Allowed])
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	var others []row
	isKept := make([]bool, len(all))
	var exact, unlisted int
	var used [kinds]int
	for _, i := range order {
		r := &all[i]
		switch {
		case r.kind >= rules:
			used[r.kind] += rowBytes + len(r.detail)
			isKept[i] = used[r.kind] <= mostKindBytes*halves/2
		case r.purpose == bots.Human, r.name != Other && exact < mostExactRows*halves/2 && (!r.unlisted || unlisted < mostUnlistedRows*halves/2):
			isKept[i] = true
			exact++
			if r.unlisted {
				unlisted++
			}
		default:
			r.name, r.unlisted = Other, false
			others = append(others, *r)
		}
	}
	kept := all[:0]
	for i := range all {
		if isKept[i] {
			kept = append(kept, all[i])
		}
	}
	return append(kept, summed(others)...)
}

// forStorage returns the bucket without the URLs that may show where a person went, in a browser or through
// a program such as git, a feed reader or a link preview.
func (b *bucket) forStorage() *bucket {
	stored := &bucket{Version: b.Version, Origins: b.Origins, Counted: b.Counted}
	stored.pack(slices.DeleteFunc(b.unpack(), func(r row) bool {
		return !r.purpose.Crawls() && (r.kind == paths && r.tally[enforce.Disallowed] == 0 || r.kind == shapes && r.requests() < leastOfPeople)
	}))
	return stored
}

func (b *bucket) unpack() []row {
	all := make([]row, 0, len(b.Rows)/rowBytes)
	for k, n := range b.rows() {
		all = append(all, row{k, *n})
	}
	return all
}

func (b *bucket) pack(rows []row) {
	var names []string
	var packed []byte
	indexes := map[string]uint64{}
	for i := range rows {
		r := &rows[i]
		for _, name := range [...]string{r.site, r.name, r.purpose.String(), r.detail} {
			if _, ok := indexes[name]; !ok {
				indexes[name], names = uint64(len(names)), append(names, name)
			}
			packed = binary.AppendUvarint(packed, indexes[name])
		}
		flags := 2 * uint64(r.kind)
		if r.unlisted {
			flags++
		}
		packed = binary.AppendUvarint(packed, flags)
		for _, n := range r.tally {
			packed = binary.AppendUvarint(packed, n)
		}
	}
	b.Names, b.Rows = slices.Clone(names), slices.Clone(packed)
}
