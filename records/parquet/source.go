// Package parquet reads Parquet files as a source of typed rows.
//
// A file is row groups, each with a chunk of pages for every column. A unit is up to
// unitRows rows of one group, so even a file of one group is read on all threads. A
// thread has a cursor on each column that the views use, and reads no other column.
// A batch ends where any of those columns' pages does, so its text can point into them.
//
// parquet-go supplies the file's structures and the unpacking of bits. Its own reader
// gives a value at a time, and trusts the sizes that a file claims.
package parquet

import (
	"context"
	"fmt"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
)

// unitRows takes in the row groups that DuckDB and this engine write.
const unitRows = 1 << 17

// Source is one reading of some partitions that have the same Framing.Fields. It is a records.Source.
// Input 0 holds nothing, and input 1+n is field n.
type Source struct {
	ctx        context.Context
	inputs     store.Inputs
	options    records.Options
	partitions []*partition

	mu      sync.Mutex
	waiting []*partition // those of the share that have rows left
	unit    vector.Unit
	readers []*reader
}

type partition struct {
	records.Partition
	*footer
	number int
	// chosen has the index of each field's column, or -1 for a field that is not needed.
	chosen []int
	// The share is the rows from next to before end. Units are taken off its front.
	next, end      int64
	records, bytes atomic.Int64
}

// NewSource reads the footer of every partition, and checks that each has the columns that are needed.
func NewSource(ctx context.Context, inputs store.Inputs, partitions []records.Partition, options records.Options) (*Source, error) {
	options.Sequential = options.Sequential || options.Limit > 0
	s := &Source{ctx: ctx, inputs: inputs, options: options, unit: options.FirstUnit}
	var paths []string
	for _, p := range partitions {
		paths = append(paths, p.Path)
	}
	footers, err := readFooters(ctx, inputs, paths)
	if err != nil {
		return nil, err
	}
	for i, p := range partitions {
		s.partitions = append(s.partitions, &partition{Partition: p, footer: footers[i], number: i})
		if err := s.partitions[i].findColumns(options.Needed); err != nil {
			return nil, &records.Error{Path: p.Path, Err: err}
		}
	}
	s.share()
	return s, nil
}

func (p *partition) findColumns(needed []bool) error {
	for i, field := range p.Framing.Fields {
		p.chosen = append(p.chosen, -1)
		if p.rows == 0 || needed != nil && (1+i >= len(needed) || !needed[1+i]) {
			continue
		}
		if p.chosen[i] = Find(p.columns, field); p.chosen[i] < 0 {
			return fmt.Errorf("the file has no column %s; it has %s", field.Header, Names(p.columns))
		}
		if _, err := newConversion(&p.columns[p.chosen[i]], field); err != nil {
			return fmt.Errorf("column %s: %w", field.Header, err)
		}
	}
	return nil
}

// Names lists the first of some columns, for a message.
func Names(columns []Column) string {
	const most = 30
	var names []string
	for _, c := range columns[:min(len(columns), most)] {
		names = append(names, c.Name)
	}
	if len(columns) > most {
		names = append(names, fmt.Sprint(len(columns)-most, " more"))
	}
	return strings.Join(names, ", ")
}

// share divides the rows of all the partitions, end to end.
func (s *Source) share() {
	part, parts := int64(max(s.options.Part, 1)), int64(max(s.options.Parts, 1))
	var total int64
	for _, p := range s.partitions {
		total += p.rows
	}
	from, to := records.Scale(total, part-1, parts), records.Scale(total, part, parts)
	for _, p := range s.partitions {
		// A file that is not divided goes to the share that holds its middle.
		middle := p.rows / 2
		switch ours := from <= middle && (middle < to || part == parts); {
		case p.rows == 0 && ours:
			p.bytes.Store(p.size)
		case !s.options.Sequential:
			p.next, p.end = max(from, 0), min(to, p.rows)
		case ours:
			p.end = p.rows
		}
		if s.options.Limit > 0 {
			p.end = min(p.end, s.options.Limit)
		}
		if p.next < p.end {
			s.waiting = append(s.waiting, p)
		}
		from, to = from-p.rows, to-p.rows
	}
}

// claim returns the next unit's rows, or a nil partition at the end.
func (s *Source) claim() (unit vector.Unit, p *partition, first, end int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == 0 {
		return s.unit, nil, 0, 0
	}
	p = s.waiting[0]
	first, end = p.next, p.end
	if !s.options.Sequential {
		end = min(end, first+unitRows, p.groupOf(first).end())
	}
	if p.next = end; p.next == p.end {
		s.waiting = s.waiting[1:]
	}
	s.unit++
	return s.unit - 1, p, first, end
}

func (g *rowGroup) end() int64 { return g.first + g.rows }

func (f *footer) groupOf(row int64) *rowGroup {
	return &f.groups[sort.Search(len(f.groups), func(i int) bool { return row < f.groups[i].end() })]
}

// Counts gives each row an equal part of its file's bytes, so the shares of a file add up to its size.
func (s *Source) Counts() []records.Count {
	counts := make([]records.Count, len(s.partitions))
	for i, p := range s.partitions {
		counts[i] = records.Count{Name: p.Name, Path: p.Path, Records: p.records.Load(), Bytes: p.bytes.Load()}
	}
	return counts
}

// Close closes the files, once the readers have stopped.
func (s *Source) Close() {
	for _, r := range s.readers {
		r.close()
	}
}
