package extract

import (
	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/extract/reference"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
)

// A fan runs an EACH row: it fans each record out into several rows, as SQL's UNNEST does, and runs an inner machine on them.
//
// One record may make any number of rows, so the rows come in chunks, and each chunk is a batch to the inner machine.
// A chunk must be delivered before the next overwrites it, yet a rejected record must deliver nothing. So the fans
// of a batch run last, when the job knows which records the other rows have rejected (fan_delivery.go).
// Under --max-rejects each fan also runs once beforehand, only to find the faults in its own rows.
type fan struct {
	*logictable.Each
	// write is the EACH row in the outer machine. Its first value is the count of rows, or the join that found them.
	write        *writePoint
	outer, inner *machine
	// among is the join that finds all of a record's matches. found is the inner machine's join, which has one match in each row.
	among, found *join
	// inherited are the inner machine's nodes that have their record's value.
	inherited []inheritance

	// waiting are the records that have rows still to come, and made is how many the first has had.
	waiting vector.Rows
	room    [vector.Size]uint16
	made    int64
	cursor  reference.Cursor

	// chunk counts the chunks from 1. For each row of this one, origin has its record, and entries its number.
	chunk   uint64
	live    vector.Mask
	origin  vector.Rows
	entries *vector.Vector
	// rewoundAt is what chunk was before the first of the batch's chunks.
	rewoundAt uint64
	// records is the set of the origins.
	records vector.Mask

	// failed are the records that the latest check found a row of at fault, and causes says why.
	failed vector.Mask
	causes map[int]cause
	faults []fault

	// states are the cross-record state of the views that read a pipe beneath the fan. before holds their
	// values when the batch reached the EACH row. A second run of a chunk works on copy, so that it changes nothing.
	states       []*state
	before, copy []stateValue

	// deliveries hand a chunk's rows to the targets that only this fan writes to.
	deliveries []func() error
	// mixedRows is how many rows of the chunk have gone to the other targets: see deliverInOrder.
	mixedRows int
}

func (m *machine) bindFan(s *step) {
	f := &fan{Each: s.row.Each, outer: m, entries: &vector.Vector{Low: new([vector.Size]int64)}, causes: map[int]cause{}}
	f.write = &writePoint{row: s.row, machine: m, block: s.block, values: []*compute.Node{s.node}, fan: f}
	for _, e := range f.Inherited {
		f.write.values = append(f.write.values, m.graph.Node(e))
	}
	if f.Join != nil {
		f.among = m.joins[f.Join.Among.ID]
		f.found = &join{table: f.among.table, badValues: f.among.badValues}
	}
	f.inner = m.worker.newMachineIn(f.Set, f, true)
	for set := range f.Set.WithPipes() {
		for key, state := range m.worker.states {
			if key.set == set {
				f.states = append(f.states, state)
				f.before, f.copy = append(f.before, state.blank()), append(f.copy, state.blank())
			}
		}
	}
	s.write = f.write
	m.writes = append(m.writes, f.inner.writes...)
	m.fans, m.writesAndFans = append(m.fans, f), append(m.writesAndFans, f.write)
}

// reach is what the row does when the outer machine comes to it.
func (f *fan) reach() {
	for i, c := range f.states {
		f.before[i].copyFrom(c.now)
	}
	f.failed = vector.Mask{}
	if f.outer.worker.checksFans {
		f.check(false)
	}
}

// check runs all the chunks for their faults alone.
func (f *fan) check(again bool) {
	for f.rewind(); f.next(again); {
		f.faults = f.inner.faults(f.faults[:0])
		failed := f.inner.failing(f.faults)
		for row := range failed.All() {
			record := int(f.origin[row])
			if f.failed.Has(record) && f.causes[record].unreadable {
				continue
			}
			if why := f.inner.cause(f.faults, row); !f.failed.Has(record) || why.unreadable {
				f.failed.Set(record)
				f.causes[record] = why
			}
		}
	}
}

// rewind goes back to before the first chunk.
func (f *fan) rewind() {
	f.waiting, f.made, f.origin, f.mixedRows = nil, 0, f.origin[:0], 0
	f.rewoundAt = f.chunk
	if rows := f.write.selected(); rows != nil {
		f.waiting = rows.Rows(&f.room)
	}
	for i := range f.states {
		f.copy[i].copyFrom(f.before[i])
	}
}

// next runs the inner machine on the next chunk, and reports whether there was a chunk. Again says that the chunk may have run before.
func (f *fan) next(again bool) bool {
	f.origin, f.mixedRows, f.records = f.origin[:0], 0, vector.Mask{}
	if f.Join != nil {
		f.takeFound()
	} else {
		f.takeEntries()
	}
	if len(f.origin) == 0 {
		return false
	}
	if again {
		f.swapStates()
		defer f.swapStates()
	}
	f.chunk++
	f.live = vector.FirstMask(len(f.origin))
	f.inherit()
	f.inner.begin(&f.live)
	f.inheritFaults()
	f.inner.run(&f.live)
	return true
}

func (f *fan) swapStates() {
	for i, c := range f.states {
		c.now, f.copy[i] = f.copy[i], c.now
	}
}

// takeEntries fills a chunk with as many rows for each record as its count says.
func (f *fan) takeEntries() {
	counts, size := f.write.values[0].Vector.Low, f.outer.worker.chunkSize
	for len(f.waiting) > 0 && len(f.origin) < size {
		record := f.waiting[0]
		for ; f.made < counts[record] && len(f.origin) < size; f.made++ {
			f.entries.Low[len(f.origin)] = f.made + 1
			f.origin = append(f.origin, record)
		}
		f.records.Set(int(record))
		if f.made >= counts[record] {
			f.waiting, f.made = f.waiting[1:], 0
		}
	}
}

// takeFound fills a chunk with a row for each match of the join. A record with no match gets one row, whose hit is 0.
func (f *fan) takeFound() {
	f.found.table = f.among.table
	size := f.outer.worker.chunkSize
	for len(f.waiting) > 0 && len(f.origin) < size {
		record := f.waiting[0]
		if f.made == 0 {
			f.startCursor(int(record))
			f.made++
		}
		f.records.Set(int(record))
		for f.made > 0 && len(f.origin) < size {
			f.found.hits[len(f.origin)] = f.cursor.Hit
			f.origin = append(f.origin, record)
			if f.cursor.Advance(); f.cursor.Hit == 0 {
				f.waiting, f.made = f.waiting[1:], 0
			}
		}
	}
}

// startCursor takes up a record's search, from whichever machine made it.
func (f *fan) startCursor(row int) {
	j := f.among
	for m := f.outer; j.outer != nil; m = m.fan.outer {
		j, row = j.outer, int(m.fan.origin[row])
	}
	f.cursor.Start(j.prober, row, j.hits[row])
}

// origins returns the records that some rows of the chunk come from.
func (f *fan) origins(rows *vector.Mask) (records vector.Mask) {
	for row := range rows.All() {
		records.Set(int(f.origin[row]))
	}
	return records
}

// rowsOf returns the rows of the chunk that come from some records.
func (f *fan) rowsOf(records *vector.Mask) vector.Mask {
	var rows vector.Flags
	for row, record := range f.origin {
		rows.Set(uint16(row), records.Has(int(record)))
	}
	return rows.Mask()
}

// recordOf returns the row of the worker's batch that a row of the machine comes from.
func (m *machine) recordOf(row int) int {
	for f := m.within; f != nil; f = f.outer.within {
		row = int(f.origin[row])
	}
	return row
}

// placeOf returns the place in the input of the record that a row of the machine comes from.
func (m *machine) placeOf(row int) place { return m.worker.at.of(m.recordOf(row)) }
