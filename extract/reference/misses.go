package reference

import (
	"slices"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/internal/budget"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// Misses counts the keys that a lookup did not find, for one thread.
//
// The counts are exact, however the records were shared among threads, while there are at most missLimit distinct keys
// and the memory share lasts. After that, Misses counts only the keys that it has, and now and then prunes the rarer
// half to admit new ones. Common keys still rank highest, but their counts may be too low.
type Misses struct {
	schema vector.Schema
	coder  *keys.Coder
	keys   *aggregate.Table
	counts []int64 // by ID; counts[0] is the misses passed over since the last pruning
	// dates has the dates sought for each ID. It is nil until a dated lookup misses.
	dates []dateSpan
	grain value.Grain
	// pruned is set once keys have been dropped.
	pruned  bool
	scratch *missScratch
	// room is how many keys there is memory for. makeRoom takes more from share; a nil share has no limit.
	room  int
	share *budget.Share
}

type missScratch struct {
	ids, groups keys.IDs
	rows        [vector.Size]uint16
	// waiting holds copies of the latest keys, in its first waited rows.
	waiting []*vector.Vector
	waited  int
	dates   []dateSpan
}

// dateSpan is the earliest and the latest of some dates, if there are any.
type dateSpan struct {
	known       bool
	first, last int64
}

func (s *dateSpan) add(other dateSpan) {
	if !s.known {
		*s = other
	} else if other.known {
		s.first, s.last = min(s.first, other.first), max(s.last, other.last)
	}
}

const (
	missLimit = 1 << 16
	// Room grows by missStep keys at a time. The first step takes nothing from the share.
	missStep = 256
	// MissesMemory is about the most that a tally of short keys takes.
	MissesMemory = missLimit * missPartBytes
	// missPartBytes is about what each part of a key takes besides its text, in slots, lists and their growth.
	missPartBytes = 192
)

// NewMisses returns an empty tally of keys with these parts, whose memory comes from a share that others draw on too.
func NewMisses(schema vector.Schema, share *budget.Share) *Misses {
	m := &Misses{scratch: new(missScratch), room: missStep, share: share}
	columns := make([]aggregate.Column, len(schema))
	for i, c := range schema {
		columns[i].Type = c.Type
		m.schema = append(m.schema, columns[i].Column)
	}
	m.coder = keys.NewCoder(m.schema)
	m.keys = aggregate.New(columns)
	m.counts = []int64{0}
	return m
}

// Add counts the rows' keys.
func (m *Misses) Add(key []*vector.Vector, mask *vector.Mask) { m.AddDated(key, nil, 0, mask) }

// AddDated is Add for a lookup that sought the keys as of some dates.
func (m *Misses) AddDated(key []*vector.Vector, asOf *vector.Vector, grain value.Grain, mask *vector.Mask) {
	s := m.scratch
	if asOf != nil && m.dates == nil {
		m.dates, m.grain = make([]dateSpan, len(m.counts)), grain
	}
	if asOf != nil && s.dates == nil {
		s.dates = make([]dateSpan, vector.Size)
	}
	if asOf == nil && m.dates == nil && mask.Count() >= vector.Size/4 {
		m.flush()
		m.count(key, mask.Rows(&s.rows))
		return
	}
	if s.waiting == nil {
		s.waiting = m.keys.Vectors()
	}
	for row := range mask.All() {
		for i, v := range s.waiting {
			v.CopyRow(s.waited, key[i], row)
		}
		if asOf != nil {
			s.dates[s.waited] = dateSpan{!asOf.Empty.Has(row), asOf.Low[row], asOf.Low[row]}
		}
		s.waited++
		if s.waited == vector.Size {
			m.flush()
		}
	}
}

// flush counts the waiting keys. Keys are buffered because counting a few at a time would miss the cache several times
// for each.
func (m *Misses) flush() {
	s := m.scratch
	if s.waited == 0 {
		return
	}
	m.count(s.waiting, vector.FirstRows(s.waited))
	s.waited = 0
	for _, v := range s.waiting {
		v.Reset()
	}
}

// count counts the rows' keys, and drops the rarer half of the tally if too many keys have found no room in it.
func (m *Misses) count(key []*vector.Vector, rows vector.Rows) {
	s := m.scratch
	ids := &s.ids
	rest := rows
	for len(rest) > 0 && m.makeRoom(key, int(rest[0])) {
		n := min(len(rest), m.room-m.keys.Len())
		m.admit(key, rest[:n])
		rest = rest[n:]
	}
	m.coder.Find(key, rest, ids)
	for _, row := range rows {
		m.counts[ids[row%vector.Size]]++
		if m.dates != nil {
			m.dates[ids[row]].add(s.dates[row])
		}
	}
	// Waiting for so many misses spreads the cost of a pruning thinly.
	if m.counts[0] > 16*int64(min(max(m.room, vector.Size), missLimit)) {
		kept := NewMisses(m.schema, m.share)
		kept.room = m.room
		kept.take(m, m.nthCount(min(m.room, missLimit)/2)+1)
		*m = *kept
		m.pruned = true
	}
}

// makeRoom reports whether there is room for more keys, and takes more memory if needed. It estimates their size from
// one row's key.
func (m *Misses) makeRoom(key []*vector.Vector, row int) bool {
	if m.keys.Len() > missLimit {
		return false
	}
	if m.room-m.keys.Len() >= missStep/2 {
		return true
	}
	var size int64
	for i, c := range m.schema {
		if size += missPartBytes; c.Spanned() {
			size += 4 * int64(len(key[i].Bytes(row)))
		}
	}
	if m.share != nil && !m.share.Take(missStep*size) {
		return false
	}
	m.room = max(m.room, m.keys.Len()) + missStep
	return true
}

// admit finds the IDs of the rows' keys, and makes room to count the new ones.
func (m *Misses) admit(key []*vector.Vector, rows vector.Rows) {
	s := m.scratch
	m.coder.Add(key, rows, &s.ids)
	added := m.coder.Len() - m.keys.Len()
	if added == 0 {
		return
	}
	for i, row := range rows {
		s.groups[i] = s.ids[row] - 1
	}
	m.keys.Add(rows, s.groups[:], m.coder.Len(), key)
	m.counts = append(m.counts, make([]int64, added)...)
	if m.dates != nil {
		m.dates = append(m.dates, make([]dateSpan, added)...)
	}
}

// Merge adds another thread's counts.
func (m *Misses) Merge(other *Misses) {
	m.flush()
	other.flush()
	m.take(other, 1)
	m.pruned = m.pruned || other.pruned || other.counts[0] > 0
}

// Undercounted reports whether there were more keys than can be counted exactly.
func (m *Misses) Undercounted() bool {
	m.flush()
	return m.pruned || m.counts[0] > 0 || m.keys.Len() > missLimit
}

// take adds the keys of another tally whose counts are least or more.
func (m *Misses) take(other *Misses, least int64) {
	if other.dates != nil && m.dates == nil {
		m.dates, m.grain = make([]dateSpan, len(m.counts)), other.grain
	}
	other.each(least, func(key []*vector.Vector, rows vector.Rows, firstID int) {
		m.admit(key, rows)
		for _, row := range rows {
			id := m.scratch.ids[row]
			m.counts[id] += other.counts[firstID+int(row)]
			if other.dates != nil {
				m.dates[id].add(other.dates[firstID+int(row)])
			}
		}
	})
}

// each visits, in batches, the keys whose counts are least or more. firstID is the ID of a batch's row 0.
func (m *Misses) each(least int64, visit func(key []*vector.Vector, rows vector.Rows, firstID int)) {
	key := m.keys.Vectors()
	var rows vector.Rows
	for first := 0; first < m.keys.Len(); first += vector.Size {
		counts := m.counts[1+first:][:min(vector.Size, m.keys.Len()-first)]
		rows = rows[:0]
		for row, count := range counts {
			if count >= least {
				rows = append(rows, uint16(row))
			}
		}
		if len(rows) > 0 {
			_ = m.keys.Read(key, first, len(counts)) // only sums can fail
			visit(key, rows, 1+first)
		}
	}
}

// nthCount returns the count of the n-th commonest key, or 0 if there are fewer.
func (m *Misses) nthCount(n int) int64 {
	if n > m.keys.Len() {
		return 0
	}
	counts := slices.Clone(m.counts[1:])
	slices.Sort(counts)
	return counts[len(counts)-n]
}

// Commonest returns up to n keys, commonest first and then by their spelling. n is at least 1.
func (m *Misses) Commonest(n int) []control.MissingKey {
	m.flush()
	var missing []control.MissingKey
	least := m.nthCount(n)
	m.each(least, func(key []*vector.Vector, rows vector.Rows, firstID int) {
		for _, row := range rows {
			id := firstID + int(row)
			if m.pruned && m.counts[id] == least && len(missing) >= n {
				continue // Thousands may tie, and their counts are too rough to choose among them.
			}
			k := control.MissingKey{Key: show(m.schema, key, int(row)), Quoted: showQuoted(m.schema, key, int(row)), Count: m.counts[id]}
			if m.dates != nil && m.dates[id].known {
				k.FirstDate = string(value.AppendDate(nil, m.dates[id].first, m.grain))
				k.LastDate = string(value.AppendDate(nil, m.dates[id].last, m.grain))
			}
			missing = append(missing, k)
		}
	})
	return control.Commonest(missing, n)
}
