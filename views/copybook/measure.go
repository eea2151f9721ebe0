package copybook

import (
	"errors"
	"fmt"
	"slices"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
)

// Measure returns a records.Framing's Measure, for a file of these records without
// length words. The formats must have their Charset. Threads may share the function.
func (it *Item) Measure() (func(data []byte) (int, error), error) {
	for _, record := range it.Children {
		if record.Overlaid && (record.Varies() || record.size() != it.size()) {
			return nil, errors.New("its level 01s differ in length, so only a length word can say where a record ends: transfer the file again with its RDWs (in FTP: quote site rdw)")
		}
	}
	var counters []*Item
	for table := range it.All() {
		if table.DependsOn != nil && !slices.Contains(counters, table.DependsOn) {
			counters = append(counters, table.DependsOn)
		}
	}
	steps := it.steps(counters)
	return func(data []byte) (int, error) {
		var room [8]int // so that measuring a record seldom allocates
		m := measurer{data: data, counters: counters, places: append(room[:0], make([]int, len(counters))...)}
		shortfall := m.run(steps, 0)
		if m.needed > 0 {
			return m.needed, nil
		}
		return it.size() - shortfall, m.err
	}, nil
}

// CheckSize returns a records.Framing's Check, or nil if none is needed. It refuses a record that has the
// layout's full size though its counts make it shorter, since the fields after a table could then be in either place.
func (it *Item) CheckSize() func(record []byte) error {
	measure, err := it.Measure()
	if err != nil || !it.Moves() {
		return nil
	}
	return func(record []byte) error {
		if len(record) != it.size() {
			return nil
		}
		if counted, err := measure(record); err == nil && counted < len(record) {
			return fmt.Errorf("its counts make it %d bytes long, but it has the %d of the full layout: give the file `depending_on: full` if tables "+
				"always take their full size, or `depending_on: used` if what follows one starts after the entries in use", counted, len(record))
		}
		return nil
	}
}

// Moves reports whether the place of some field depends on a count.
func (it *Item) Moves() bool {
	end := MaxRecordLength // of the first table that varies
	for inner := range it.All() {
		if inner.Name != "" && inner.Offset >= end || inner.Occurs > 0 && inner.variesBefore(MaxRecordLength) {
			return true
		}
		if inner.DependsOn != nil && !inner.Overlaid {
			end = min(end, inner.Offset+inner.size())
		}
	}
	return false
}

// HasUnbounded reports whether the item holds an UNBOUNDED table, and so has no size of its own.
func (it *Item) HasUnbounded() bool {
	return it.Unbounded || slices.ContainsFunc(it.Children, (*Item).HasUnbounded)
}

// Layout returns what the items say of every record, for trying framings against the data.
func (it *Item) Layout() (layout records.Layout) {
	moved := false
	var add func(it *Item, steady bool)
	add = func(it *Item, steady bool) {
		moved = moved || it.DependsOn != nil
		steady = steady && !it.Overlaid
		if len(it.Children) == 0 {
			layout.Add(it.Offset, it.Format, steady && !moved && it.Name != "")
		}
		for _, child := range it.Children {
			add(child, steady)
		}
	}
	add(it, true)
	layout.Length = it.Format.Length
	return layout
}

// step is an item that matters to a record's length: a count, or what holds a count or a DEPENDING ON table.
type step struct {
	*Item
	// marks and reads index the counters: the item itself and its table's, or -1.
	marks, reads int
	inner        []step
}

func (it *Item) steps(counters []*Item) []step {
	var steps []step
	for _, child := range it.Children {
		s := step{child, slices.Index(counters, child), slices.Index(counters, child.DependsOn), child.steps(counters)}
		if s.marks >= 0 || s.reads >= 0 || len(s.inner) > 0 {
			steps = append(steps, s)
		}
	}
	return steps
}

type measurer struct {
	data     []byte
	counters []*Item
	// places are where the latest occurrence of each counter is.
	places []int
	// needed is set, to more than the data's length, if a count lies past it.
	needed int
	err    error
}

// run follows items that lie that far from their Offsets, and returns how many bytes short of their largest they are.
func (m *measurer) run(steps []step, shift int) (shortfall int) {
	for i := range steps {
		s := &steps[i]
		if s.marks >= 0 {
			m.places[s.marks] = s.Offset + shift - shortfall
		}
		entries := max(s.Occurs, 1)
		if s.reads >= 0 && !s.Overlaid {
			entries = m.count(s)
		}
		short := 0
		for entry := 0; entry < entries && len(s.inner) > 0; entry++ {
			short += m.run(s.inner, shift-shortfall+entry*s.Format.Length-short)
		}
		if !s.Overlaid {
			shortfall += short + s.size() - entries*s.Format.Length
		}
	}
	return shortfall
}

func (m *measurer) count(table *step) int {
	counter, start := m.counters[table.reads], m.places[table.reads]
	end := start + counter.Format.Length
	if m.err != nil || m.needed > 0 {
		return 0
	}
	if end > len(m.data) {
		m.needed = end
		return 0
	}
	stored := m.data[start:end]
	n, fault := counter.Format.ReadInteger(stored)
	if fault != value.NoFault || n.Sign() < 0 || n.Cmp(value.Int(int64(table.Occurs))) > 0 {
		m.err = fmt.Errorf("%s, with the bytes %X, is not a count from 0 to %d, so the record's length is unknown", counter.Name, slices.Clone(stored), table.Occurs)
		return 0
	}
	return int(n.Low)
}
