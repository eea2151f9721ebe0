package reference

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Overflow is what a table needs in order to go to disk. Its records are sorted
// there by a hash of their keys, so that one short read finds all those of a key.
type Overflow struct {
	// Memory is the most that the table may take. Once it has gone to disk, the sort has as much.
	Memory  int64
	Scratch store.Scratch
	// NewSorter returns a sorter that uses at most the given memory.
	NewSorter func(schema vector.Schema, memory int64) Sorter
}

// Sorter sorts rows by their last column. It returns them with the same schema, and puts rows with equal last columns
// in one unit.
type Sorter interface {
	vector.Sink
	Drain(context.Context, vector.Sink) error
	Close() error
}

// sorting is one writer's connection to the sorter. All its records form one unit.
type sorting struct {
	vector.Writer
	hashes *vector.Vector
	batch  vector.Batch
	room   [vector.Size]uint16
}

// schema describes the batches that fill the table.
func (b *Builder) schema() vector.Schema { return slices.Concat(b.spec.Keys, b.stored) }

// startSorting connects the writer to the sorter, unless it is connected already, and moves its pieces there.
func (w *writer) startSorting() error {
	b := w.builder
	if w.sorting != nil {
		return nil
	}
	hash := vector.Column{Type: value.Type{Kind: value.KindNumber, Digits: 10}}
	b.mutex.Lock()
	if b.sorter == nil {
		schema := b.schema()
		for i := range schema {
			// The spec's bounds say neither that they may be empty, nor how long they are.
			schema[i].Optional, schema[i].Digits = true, max(schema[i].Digits, 18)
			if isBound := i >= len(b.spec.Keys) && i < len(b.spec.Keys)+b.position; isBound && schema[i].Kind == value.KindText {
				schema[i].Width = 0
			}
		}
		b.sorter = b.spec.Overflow.NewSorter(append(schema, hash), b.limit())
	}
	w.sorting = &sorting{Writer: b.sorter.Writer(), hashes: vector.New(hash)}
	unit := b.sortUnits
	b.sortUnits++
	b.mutex.Unlock()
	if err := w.sorting.Begin(unit); err != nil {
		return err
	}

	columns := b.schema().Vectors()
	for _, p := range w.pieces {
		for _, v := range columns {
			v.Reset()
		}
		p.keys.Read(b.spec.Keys, columns)
		for i := range p.columns {
			p.columns[i].read(columns[len(b.spec.Keys)+i], p.rows, w.interners[i])
		}
		if err := w.sort(&vector.Batch{Rows: vector.FirstRows(p.rows), Columns: columns}); err != nil {
			return err
		}
		p.keys.Free()
		w.values.FreeTo(p.mark)
	}
	w.keys.Free()
	w.values.Free()
	w.pieces, w.interners = nil, nil
	return nil
}

// sort writes a batch to the sorter, with the hashes of its keys. It drops the records that have an empty key.
func (w *writer) sort(batch *vector.Batch) error {
	s, b, rows := w.sorting, w.builder, batch.Rows.Mask()
	for _, key := range batch.Columns[:len(b.spec.Keys)] {
		rows.Remove(&key.Empty)
	}
	s.batch.Rows = rows.Rows(&s.room)
	s.batch.Columns = append(append(s.batch.Columns[:0], batch.Columns[:len(b.spec.Keys)+len(b.stored)]...), s.hashes)
	if len(s.batch.Rows) == 0 {
		return nil
	}
	b.sorted.Add(int64(len(s.batch.Rows)))
	w.coder.Hash(batch.Columns, s.batch.Rows, s.hashes.Low)
	return s.Write(&s.batch)
}

// finishOnDisk is Finish after an overflow.
func (b *Builder) finishOnDisk(ctx context.Context) (*Table, error) {
	for _, w := range b.writers {
		if err := w.startSorting(); err != nil {
			return nil, err
		}
		if err := w.sorting.End(); err != nil {
			return nil, err
		}
	}
	file, err := b.spec.Overflow.Scratch.Temp()
	if err != nil {
		return nil, err
	}
	const leastPageRows, bytesPerPage = 16, 2 * 16 // which allows for the list's growth
	d := &disk{file: file, spec: b.given, schema: b.schema(), position: len(b.spec.Keys) + b.position}
	d.spec.Overflow, d.spec.Positions = nil, true
	d.pageRows = max(leastPageRows, int(b.sorted.Load()*bytesPerPage/(b.limit()/8+1)))
	if err = errors.Join(b.sorter.Drain(ctx, d), b.Close()); err == nil && d.conflict != nil {
		err = d.conflict
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	slices.SortFunc(d.pages, func(a, b page) int { return cmp.Compare(a.hash, b.hash) })
	// The records of a batch's keys are held several times over: as read, as vectors, and in their table.
	d.batchSize = int(min(max(b.limit()/32/int64(d.largest+1), 1), vector.Size))
	return &Table{keys: b.spec.Keys, duplicates: d.duplicates, disk: d}, nil
}

// Close frees what a builder holds on disk. It is needed only if loading has failed.
func (b *Builder) Close() (err error) {
	if b.sorter != nil {
		err, b.sorter = b.sorter.Close(), nil
	}
	return err
}

// Writer makes the disk the sink of the sorted records.
func (d *disk) Writer() vector.Writer { return &diskWriter{disk: d, checker: d.newFetcher()} }

// diskWriter gathers pages, and writes them a chunk at a time.
type diskWriter struct {
	disk    *disk
	checker *Fetcher
	chunk   []byte
	// pages have their offsets within the chunk, and rows counts those of the last.
	pages []page
	rows  int
	// last is the hash of the latest record.
	last uint32
}

func (w *diskWriter) Begin(vector.Unit) error { return nil }
func (w *diskWriter) End() error              { return w.flush() }

func (w *diskWriter) Write(batch *vector.Batch) error {
	const chunkSize = 256 << 10
	hashes := batch.Columns[len(batch.Columns)-1]
	for _, row := range batch.Rows {
		hash := uint32(hashes.Low[row])
		// All the records of a hash are in one page.
		if len(w.pages) == 0 || w.rows >= w.disk.pageRows && hash != w.last {
			if len(w.chunk) >= chunkSize {
				if err := w.flush(); err != nil {
					return err
				}
			}
			w.pages, w.rows = append(w.pages, page{hash: hash, offset: int64(len(w.chunk))}), 0
		}
		w.chunk, w.rows, w.last = w.disk.appendRecord(w.chunk, hash, batch.Columns, int(row)), w.rows+1, hash
		p := &w.pages[len(w.pages)-1]
		size := int64(len(w.chunk)) - p.offset
		if size > min(w.disk.spec.Memory, mostOfOneKey) {
			return errOneKey
		}
		p.size = uint32(size)
	}
	return nil
}

// mostOfOneKey keeps the size of a page within 32 bits.
const mostOfOneKey = 1 << 31

var errOneKey = errors.New("the reference records of a single key need more memory than is left for them: raise --memory, or " + tooLargeAdvice)

func (w *diskWriter) flush() error {
	d := w.disk
	duplicates, largest, err := w.check()
	conflict, conflicts := errors.AsType[*DuplicateError](err)
	if err != nil && !conflicts {
		return err
	}
	d.mutex.Lock()
	offset := d.size
	d.size, d.duplicates, d.largest = d.size+int64(len(w.chunk)), d.duplicates+duplicates, max(d.largest, largest)
	if conflicts && (d.conflict == nil || conflict.Second < d.conflict.Second) {
		d.conflict = conflict
	}
	for _, p := range w.pages {
		p.offset += offset
		d.pages = append(d.pages, p)
	}
	d.mutex.Unlock()
	_, err = d.file.WriteAt(w.chunk, offset)
	w.chunk, w.pages = w.chunk[:0], w.pages[:0]
	return err
}

// check finds duplicates by building a table of the chunk's records that share a hash. It also returns the size in
// bytes of the largest set of records with one hash.
func (w *diskWriter) check() (duplicates int64, largest int, err error) {
	var shared []record
	for rest := w.chunk; len(rest) > 0; {
		before, count := len(rest), len(shared)
		for first, _ := cutRecord(rest); len(rest) > 0; {
			next, after := cutRecord(rest)
			if next.hash != first.hash {
				break
			}
			shared, rest = append(shared, next), after
		}
		if largest = max(largest, before-len(rest)); len(shared) == count+1 {
			shared = shared[:count]
		}
	}
	if len(shared) == 0 || w.disk.spec.Duplicates == views.AllDuplicates {
		return 0, largest, nil
	}
	t, err := w.checker.tableOf(shared)
	if err != nil {
		return 0, largest, err
	}
	return t.duplicates, largest, nil
}
