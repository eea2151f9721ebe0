package commonkey

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/vector"
)

// The types of search, each named by the first letter of its key. Any other letter is T,
// which wants an equal key and the latest timestamp that is not after the event's.
const (
	byDate        = 'E' // an equal key, and the latest date that is not after the one given
	backwards     = 'R' // the last record with an equal key whose timestamp is not after the event's
	binarySearch  = 'B' // as E or else T, but by bisection
	bySize        = 'C' // T among few records, and B among many
	sameTimestamp = 'X' // the event's timestamp, whatever the key
	previousDate  = 'P' // the nearest date before the one given, whatever the key
	nextDate      = 'N' // the nearest date after it
)

const (
	// usualThreshold is how many records are many to type C.
	usualThreshold = 20
	// shortScan is the most records that are quicker to try in turn than to index.
	shortScan = 24
)

// Search finds, among one entity's records in an event's group, the one that a key asks for.
type Search struct {
	cards *Cards
	// index is the entity's among the cards.
	index int
	// entity has the place of the key that this search compares.
	entity entity
	strict bool
	// fewest is how many candidates make type C a binary search.
	fewest int
	// mostScanned is the most candidates that are tried in turn, without an index.
	mostScanned int
}

// NewSearch reads the start-up parameter of a lookup exit: the entity's name, and then any
// overrides of its key's length and position, of NOTFND, and of the threshold for type C.
func (c *Cards) NewSearch(parameter string) (*Search, error) {
	p := &card{text: []rune(parameter)}
	name := p.columns(1, 8)
	s := &Search{cards: c, strict: c.strict, fewest: usualThreshold, mostScanned: shortScan}
	s.index = slices.IndexFunc(c.entities, func(e *entity) bool { return e.name == name && !e.trailing })
	if s.index < 0 {
		return nil, fmt.Errorf("MERGPARM has no entity %s that can be searched", name)
	}
	s.entity = *c.entities[s.index]
	if length := p.number(9, 11); length > 0 {
		s.entity.keyLength = length
	}
	if position := p.number(12, 15); position > 0 {
		s.entity.keyAt = position - 1
	}
	if action := p.columns(16, 16); action != "" {
		s.strict = action != "C" && action != "M"
	}
	if fewest := p.number(17, 18); fewest > 0 {
		s.fewest = fewest
	}
	return s, p.err
}

// KeyLength is the length of the key that Routine takes: a letter for the type of search, and then the entity's key.
func (s *Search) KeyLength() int { return 1 + s.entity.keyLength }

// Routine returns the search for one thread. Its arguments
// are the source's two inputs, the key and a CCYYMMDD date. What is not found is empty.
func (s *Search) Routine() zos.Func {
	q := &query{Search: s, letters: zos.Charset.Runes()}
	for _, e := range s.cards.entities {
		q.names = append(q.names, zos.Encode(fmt.Sprintf("%-8s", e.name)))
	}
	reason := fmt.Sprintf("the common-key lookup found no record of %s: to go on, say NOTFND CONTINUE in MERGPARM", s.entity.name)
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		events, groups, keys, dates := args[0], args[1], args[2], args[3]
		dst.Data = groups.Data
		for _, r := range rows {
			row, key := int(r), keys.Bytes(int(r))
			q.group = openGroup(groups.Bytes(row), len(s.cards.entities))
			q.event, q.key = events.Bytes(row), key[1:]
			binary.BigEndian.PutUint32(q.date[:], uint32(dates.Low[row]))
			if found := q.find(q.letters[key[0]]); found >= 0 {
				start, end := q.group.record(found)
				dst.Start[row], dst.Len[row] = groups.Start[row]+uint32(start), uint32(end-start)
				continue
			}
			dst.SetEmpty(row)
			if s.strict {
				fault(row, reason)
			}
		}
	}
}

// query is a search for one event.
type query struct {
	*Search
	// letters decodes a type of search, and names are the entities' as a record's prefix has them.
	letters *[256]rune
	names   [][]byte

	group      group
	event, key []byte
	date       [dateLength]byte
	// indexes outlast the event: each serves until the group changes.
	indexes []*index
}

// part returns some bytes of a candidate, or as many of them as it has.
func (q *query) part(index, at, length int) []byte {
	start, end := q.group.record(index)
	return q.group.data[min(start+prefixLength+at, end):min(start+prefixLength+at+length, end)]
}

func (q *query) keyOf(index int) []byte { return q.part(index, q.entity.keyAt, q.entity.keyLength) }

// keyOrder compares a candidate's key with the one sought.
func (q *query) keyOrder(index int) int { return bytes.Compare(q.keyOf(index), q.key) }

// A clock is a field that says when a record applies, with the moment that is asked for.
type clock struct {
	at    int
	asked []byte
}

func (c clock) present() bool { return c.at >= 0 && c.asked != nil }

func (q *query) when(index int, c clock) []byte { return q.part(index, c.at, len(c.asked)) }

// timestamps asks for the event's own timestamp.
func (q *query) timestamps() clock {
	c := clock{at: q.entity.timestampAt}
	if c.at >= 0 {
		own := slices.IndexFunc(q.names, func(name []byte) bool { return bytes.HasPrefix(q.event, name) })
		if at := q.cards.entities[own].timestampAt; at >= 0 {
			c.asked = q.event[prefixLength+at:][:timestampLength]
		}
	}
	return c
}

// find returns the index of the record that a type of search picks, or -1.
func (q *query) find(kind rune) int {
	first, end := q.group.span(q.index)
	c := clock{q.entity.dateAt, q.date[:]}
	bisects := kind == binarySearch || kind == bySize && end-first >= q.fewest
	if dated := kind == byDate || kind == previousDate || kind == nextDate || bisects && c.present(); !dated {
		c = q.timestamps()
	}
	few := end-first <= q.mostScanned
	switch {
	case bisects:
		return q.bisect(first, end, c)
	case !c.present() && (kind == sameTimestamp || kind == previousDate || kind == nextDate):
		return -1
	case kind == sameTimestamp && few:
		return q.exactly(first, end, c)
	case kind == sameTimestamp:
		return q.indexed(first, end, anyKey, c).exactly(c)
	case (kind == previousDate || kind == nextDate) && few:
		return q.nearest(first, end, c, kind)
	case kind == previousDate || kind == nextDate:
		return q.indexed(first, end, anyKey, c).nearest(c, kind)
	case kind == backwards && few:
		return q.backwards(first, end, c)
	case kind == backwards:
		return q.indexed(first, end, sameKey, c).backwards(c)
	case few:
		return q.latest(first, end, c)
	}
	x := q.indexed(first, end, sameKey, c)
	from, to := x.withKey()
	return x.latest(from, to, c)
}

// latest picks the record with the key that is latest without being too late; without a clock, the first.
func (q *query) latest(first, end int, c clock) int {
	best := -1
	for i := first; i < end; i++ {
		switch {
		case q.keyOrder(i) != 0:
		case !c.present():
			return i
		case bytes.Compare(q.when(i, c), c.asked) <= 0 && (best < 0 || bytes.Compare(q.when(i, c), q.when(best, c)) >= 0):
			best = i
		}
	}
	return best
}

func (q *query) backwards(first, end int, c clock) int {
	for i := end - 1; i >= first; i-- {
		if q.keyOrder(i) == 0 && (!c.present() || bytes.Compare(q.when(i, c), c.asked) <= 0) {
			return i
		}
	}
	return -1
}

func (q *query) exactly(first, end int, c clock) int {
	for i := first; i < end; i++ {
		if bytes.Equal(q.when(i, c), c.asked) {
			return i
		}
	}
	return -1
}

// nearest picks the record whose date is next before the one asked for, or next after it.
func (q *query) nearest(first, end int, c clock, kind rune) int {
	best, side := -1, -1
	if kind == nextDate {
		side = 1
	}
	for i := first; i < end; i++ {
		if bytes.Compare(q.when(i, c), c.asked) == side && (best < 0 || bytes.Compare(q.when(best, c), q.when(i, c)) == side) {
			best = i
		}
	}
	return best
}

// bisect is z/OS's binary search, in which the first equal key that it happens on wins.
func (q *query) bisect(first, end int, c clock) int {
	for low, high := first, end-1; low <= high; {
		switch middle := (low + high) / 2; q.keyOrder(middle) {
		case -1:
			low = middle + 1
		case 1:
			high = middle - 1
		default:
			if !c.present() {
				return middle
			}
			// Its neighbours with the same key are other versions.
			if end-first > q.mostScanned {
				x := q.indexed(first, end, sameRun, c)
				from, to := x.runOf(middle)
				return x.latest(from, to, c)
			}
			low, high = middle, middle+1
			for low > first && q.keyOrder(low-1) == 0 {
				low--
			}
			for high < end && q.keyOrder(high) == 0 {
				high++
			}
			return q.latest(low, high, c)
		}
	}
	return -1
}
