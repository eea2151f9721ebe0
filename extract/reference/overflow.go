package reference

import (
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
	const leastPageRows, bytesPerPage = 16, 2 * 24 // which allows for the list's growth
	d := &disk{file: file, spec: b.given, schema: b.schema(), position: len(b.spec.Keys) + b.position, axis: b.diskAxis()}
	d.spec.Overflow, d.spec.Positions = nil, true
	d.pageRows = max(leastPageRows, int(b.sorted.Load()*bytesPerPage/(b.limit()/8+1)))
	if err = errors.Join(b.sorter.Drain(ctx, d), b.Close()); err == nil && d.conflict != nil {
		err = d.conflict
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	slices.SortFunc(d.pages, comparePages)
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
func (d *disk) Writer() vector.Writer {
	return &diskWriter{pager: pager{disk: d}, checker: d.newFetcher()}
}

// diskWriter gathers records, and writes them as pages a chunk at a time. All the records of a hash are in one chunk.
type diskWriter struct {
	pager
	checker *Fetcher
	chunk   []byte
	// last is the hash of the latest record, and lastStart is where its first record is in the chunk.
	last      uint32
	lastStart int
}

func (w *diskWriter) Begin(vector.Unit) error { return nil }
func (w *diskWriter) End() error              { return w.flush() }

func (w *diskWriter) Write(batch *vector.Batch) error {
	const chunkSize = 256 << 10
	hashes := batch.Columns[len(batch.Columns)-1]
	for _, row := range batch.Rows {
		hash := uint32(hashes.Low[row])
		if hash != w.last {
			if len(w.chunk) >= chunkSize {
				if err := w.flush(); err != nil {
					return err
				}
			}
			w.last, w.lastStart = hash, len(w.chunk)
		}
		w.chunk = w.disk.appendRecord(w.chunk, hash, batch.Columns, int(row))
		if int64(len(w.chunk)-w.lastStart) > min(w.disk.spec.Memory, mostOfOneKey) {
			return errOneKey
		}
	}
	return nil
}

// mostOfOneKey keeps the size of a page within 32 bits.
const mostOfOneKey = 1 << 31

var errOneKey = errors.New("the reference records of a single key need more memory than is left for them: raise --memory, or " + tooLargeAdvice)

func (w *diskWriter) flush() error {
	d := w.disk
	duplicates, err := w.layOut()
	conflict, conflicts := errors.AsType[*DuplicateError](err)
	if err != nil && !conflicts {
		return err
	}
	d.mutex.Lock()
	offset := d.size
	d.size, d.duplicates, d.largest = d.size+int64(len(w.data)), d.duplicates+duplicates, max(d.largest, w.largest)
	if conflicts && (d.conflict == nil || conflict.Second < d.conflict.Second) {
		d.conflict = conflict
	}
	for _, p := range w.pages {
		p.offset += offset
		d.pages = append(d.pages, p)
	}
	d.mutex.Unlock()
	_, err = d.file.WriteAt(w.data, offset)
	w.chunk, w.lastStart, w.data, w.pages = w.chunk[:0], 0, w.data[:0], w.pages[:0]
	return err
}

// layOut puts the chunk's records in pages. It finds duplicates by building a table of those that share a hash.
func (w *diskWriter) layOut() (duplicates int64, err error) {
	var shared []record
	for rest := w.chunk; len(rest) > 0; {
		records, before := rest, len(shared)
		first, _ := cutRecord(rest)
		for len(rest) > 0 {
			next, after := cutRecord(rest)
			if next.hash != first.hash {
				break
			}
			shared, rest = append(shared, next), after
		}
		count := len(shared) - before
		if w.add(first.hash, records[:len(records)-len(rest)], count); count == 1 {
			shared = shared[:before]
		}
	}
	if len(shared) == 0 || w.disk.spec.Duplicates == views.AllDuplicates {
		return 0, nil
	}
	t, err := w.checker.tableOf(shared)
	if err != nil {
		return 0, err
	}
	return t.duplicates, nil
}
