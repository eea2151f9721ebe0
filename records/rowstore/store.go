// Package rowstore keeps typed rows for a later step of a run.
//
// A [Store] is a vector.Sink. Each thread gathers its rows in a [Buffer] until
// they are worth a page, and packs that column by column (page.go). Pages stay in
// memory while the run's budget has room, and the others go to a temporary file.
// Once every unit has ended, the store is a source (source.go), any number of
// times over: its pages, in the order of the units that they came in.
package rowstore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/offheap"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
)

// Memory is the room that a run's stores share. It is safe from several threads at once.
type Memory interface {
	// Take reports whether so many more bytes may be held, and Give hands them back.
	Take(bytes int64) bool
	Give(bytes int64)
}

// Store holds one stream of rows. Its writers never wait for lower units.
type Store struct {
	schema vector.Schema
	// kept indexes the columns that are stored.
	kept    []int
	memory  Memory
	scratch store.Scratch

	mu    sync.Mutex
	pages []page
	// free is what is left of the latest block of memory. Taken counts all the blocks, and unmap frees them.
	free  []byte
	taken int64
	unmap []func()
	file  store.Temp
	// spilled is the size of the file.
	spilled int64
	inOrder sync.Once
}

// page is up to a batch of rows, in memory or else in the file.
type page struct {
	unit vector.Unit
	rows int
	// data has vector.Slack after the page's size. It is nil for a page in the file.
	data         []byte
	offset, size int64
	checksum     uint64
}

// New returns an empty store. It keeps the columns that are needed, by index, or all if that is nil.
func New(schema vector.Schema, needed []bool, memory Memory, scratch store.Scratch) *Store {
	s := &Store{schema: schema, memory: memory, scratch: scratch}
	for i := range schema {
		if isNeeded(needed, i) {
			s.kept = append(s.kept, i)
		}
	}
	return s
}

func isNeeded(needed []bool, column int) bool {
	return needed == nil || column < len(needed) && needed[column]
}

// Schema describes the rows, as they are written and as they are read.
func (s *Store) Schema() vector.Schema { return s.schema }

// Spilled returns the bytes that have gone to the temporary file. No writer may be at work.
func (s *Store) Spilled() int64 { return s.spilled }

// Close frees the rows. No writer or reader may be at work.
func (s *Store) Close() (err error) {
	for _, unmap := range s.unmap {
		unmap()
	}
	s.memory.Give(s.taken)
	if s.file != nil {
		err = s.file.Close()
	}
	s.pages, s.free, s.taken, s.unmap, s.file = nil, nil, 0, nil, nil
	return err
}

// Writer returns a writer for one thread.
func (s *Store) Writer() vector.Writer {
	w := &writer{store: s}
	for _, column := range s.kept {
		w.few.Schema = append(w.few.Schema, s.schema[column])
	}
	return w
}

type writer struct {
	store *Store
	unit  vector.Unit
	// kept is the batch in hand, without the columns that are not stored.
	kept vector.Batch
	// few gathers small batches, since a reader pays for each page as for a full one.
	few Buffer
}

func (w *writer) Begin(unit vector.Unit) error {
	w.unit = unit
	return nil
}

func (w *writer) Write(b *vector.Batch) error {
	w.kept = vector.Batch{Rows: b.Rows, Columns: w.kept.Columns[:0]}
	for _, column := range w.store.kept {
		w.kept.Columns = append(w.kept.Columns, b.Columns[column])
	}
	large := len(b.Rows) >= vector.Size/2
	if large || int(w.few.Rows)+len(b.Rows) > vector.Size {
		if err := w.flush(); err != nil {
			return err
		}
	}
	if large {
		return w.writePage(&w.kept)
	}
	w.few.Add(&w.kept)
	return nil
}

func (w *writer) End() error { return w.flush() }

func (w *writer) flush() error {
	if w.few.Rows == 0 {
		return nil
	}
	defer w.few.Reset()
	return w.writePage(w.few.Batches[0])
}

// packers are shared by all stores, since a stage may write hundreds on each thread.
var packers = sync.Pool{New: func() any { return new(packer) }}

func (w *writer) writePage(b *vector.Batch) error {
	packer := packers.Get().(*packer)
	defer packers.Put(packer)
	data := packer.pack(w.few.Schema, b)
	p := page{unit: w.unit, rows: len(b.Rows), size: int64(len(data))}
	s := w.store
	s.mu.Lock()
	err := s.place(&p)
	if err == nil && p.data == nil {
		p.checksum = xxh3.Hash(data)
	}
	s.pages = append(s.pages, p)
	s.mu.Unlock()
	if err == nil && p.data == nil {
		_, err = s.file.WriteAt(data, p.offset)
	}
	copy(p.data, data)
	return err
}

// place finds room for a page, in memory or else at the end of the file.
func (s *Store) place(p *page) (err error) {
	if need := int(p.size) + vector.Slack; need <= len(s.free) || s.grow(need) {
		p.data, s.free = s.free[:need], s.free[p.size:]
		return nil
	}
	if s.file == nil {
		s.file, err = s.scratch.Temp()
	}
	p.offset = s.spilled
	s.spilled += p.size
	return err
}

// grow takes another block of memory, if it may. Blocks double up to a few huge pages, so a small store stays small.
func (s *Store) grow(least int) bool {
	size := max(least, int(min(s.taken, 2*hugepage.Size)))
	if !s.memory.Take(int64(size)) {
		return false
	}
	if size < hugepage.Size {
		s.free = make([]byte, size)
	} else if block, unmap, err := offheap.Map(size); err == nil {
		s.free, s.unmap = block, append(s.unmap, unmap)
	} else {
		s.memory.Give(int64(size))
		return false
	}
	s.taken += int64(size)
	return true
}

// Open starts a reading of the rows, once every unit has ended. Messages call them by the name.
func (s *Store) Open(name string, options records.Options) records.Source {
	s.inOrder.Do(func() {
		slices.SortStableFunc(s.pages, func(a, b page) int { return cmp.Compare(a.unit, b.unit) })
	})
	pages := Pages{Name: name, Schema: s.schema, NewReader: func() PageReader { return newPageReader(s, options.Needed) }}
	for _, p := range s.pages {
		pages.Sizes = append(pages.Sizes, PageSize{Rows: int64(p.rows), Bytes: p.size})
	}
	return pages.Open(options)
}

// pageReader unpacks a store's pages for one thread. Text stays where it is in the page.
type pageReader struct {
	store  *Store
	needed []bool
	batch  vector.Batch
	// room takes a page from the file.
	room []byte
	// unread says that Next has yet to give the batch.
	unread bool
}

func newPageReader(s *Store, needed []bool) *pageReader {
	r := &pageReader{store: s, needed: needed}
	r.batch.Columns = make([]*vector.Vector, len(s.schema))
	for _, column := range s.kept {
		if isNeeded(needed, column) {
			r.batch.Columns[column] = vector.New(s.schema[column])
		}
	}
	return r
}

var errDamaged = errors.New("a temporary file has changed since it was written: check the disk under --temp")

func (r *pageReader) Open(index int) error {
	p := &r.store.pages[index]
	data := p.data
	if data == nil {
		r.room = slices.Grow(r.room[:0], int(p.size)+vector.Slack)
		data = r.room[:int(p.size)+vector.Slack]
		if n, err := r.store.file.ReadAt(data[:p.size], p.offset); int64(n) < p.size {
			return fmt.Errorf("reading a temporary file: %w", err)
		}
		if xxh3.Hash(data[:p.size]) != p.checksum {
			return errDamaged
		}
	}
	for _, column := range r.store.kept {
		data = unpack(r.batch.Columns[column], data, p.rows)
	}
	r.batch.Rows, r.unread = vector.FirstRows(p.rows), true
	return nil
}

func (r *pageReader) Next() (*vector.Batch, error) {
	if !r.unread {
		return nil, nil
	}
	r.unread = false
	return &r.batch, nil
}
