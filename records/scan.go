// Package records cuts files into records, and shares the work among threads.
//
// A Scan reads a list of partitions (physical files) once. Each thread has a Reader,
// which takes a unit with NextUnit and its batches with Next. The units, in ascending
// order, hold the records in input order, and do not depend on the number of threads.
// A fault in a file comes from Next, in the unit that it belongs to and after
// the records that precede it, so the error of the lowest unit is always the same.
//
// A unit is the records that end in one block of a file. A thread reads its
// block, guesses where a record starts, and indexes the rest from there. Only
// then does it wait for the block before, which hands over its record count and
// its unfinished record. Finishing that record shows whether the guess was
// right; if not, the block is indexed again. Fixed records need no hand-over.
//
// Blocks are copied from the page cache rather than mapped. The copy leaves them
// in the processor's cache, so mapping would save only 1 to 2 ns for each 100 bytes,
// and it would turn an I/O error into a signal in whichever code read the record.
package records

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
)

const (
	// defaultBlockSize leaves most of a second-level cache to the views' vectors.
	defaultBlockSize = 256 << 10
	// maxAhead is the most partitions that are opened before a Reader needs them.
	maxAhead = 16
	// streamMemory is set aside for a stream's decompressor and first blocks.
	streamMemory = 16 << 20
)

// Options adjust a Scan. The zero value reads everything.
type Options struct {
	// Overlap starts a unit with the record before it in its partition, if there is one.
	Overlap bool
	// Sequential makes each partition one unit.
	Sequential bool
	// Part, from 1, picks one of Parts shares of the input. 0 Parts is all of it.
	Part, Parts int
	// Limit ends each partition after that many records, and implies Sequential.
	Limit int64
	// FirstUnit is the number of the first unit.
	FirstUnit vector.Unit
	// Needed says, by index, which inputs are read. The others hold nothing of use. Nil is all.
	Needed []bool
	// Threads is how many Readers there will be; 0 is one for each core.
	Threads int
	// Memory is for decompressing later partitions while earlier ones are read, and for larger blocks of wide records.
	Memory int64
	// Progress is told of each further amount of stored bytes, by any thread.
	Progress func(bytes int64)
	// BlockSize is the bytes in a unit; 0 suits the cache. It changes no result.
	BlockSize int
}

// Count is what a Scan has read of one partition. Bytes are as stored, so the
// shares of a file add up to its size.
type Count struct {
	Name, Path     string
	Records, Bytes int64
	// Titles are the lines above a header row. Skipped are ruled lines, repeated headers, and what Framing.Skip matches.
	Titles, Skipped int64
	// AbsentKeys lists, with commas, the needed keys that no record of JSON lines had.
	AbsentKeys string
}

// Source is one reading of a file of any kind: a Scan, a common-key merge, or the rows of a view.
type Source interface {
	vector.Source
	// Counts returns what has been read of each partition, once the readers have stopped.
	Counts() []Count
}

// Error is a file that cannot be cut into records.
type Error struct {
	Path string
	// Record counts from 1; it is 0 for a fault of the whole file.
	Record int64
	Err    error
}

func (e *Error) Error() string {
	if e.Record == 0 {
		return fmt.Sprintf("%s: %v", e.Path, e.Err)
	}
	return fmt.Sprintf("%s: record %d: %v", e.Path, e.Record, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Scan is one reading of some partitions. It is safe from several threads at once.
type Scan struct {
	ctx     context.Context
	cancel  context.CancelFunc
	inputs  store.Inputs
	options Options
	sources []*source
	buffers sync.Pool // of *buffer
	// ahead is how many partitions are open at once.
	ahead int

	mu      sync.Mutex
	waiting []*source // those of the share that have units left
	started int       // how many of waiting are open or opening
	unit    vector.Unit
}

// NewScan checks that every partition is there, and notes its size. Readers give up when ctx ends.
func NewScan(ctx context.Context, inputs store.Inputs, partitions []Partition, options Options) (*Scan, error) {
	options.Sequential = options.Sequential || options.Limit > 0
	options.Threads = cmp.Or(options.Threads, runtime.GOMAXPROCS(0))
	options.BlockSize = cmp.Or(options.BlockSize, blockSizeFor(partitions, options))
	s := &Scan{inputs: inputs, options: options, unit: options.FirstUnit}
	s.ctx, s.cancel = context.WithCancel(ctx)
	s.buffers.New = func() any { return new(buffer) }
	s.ahead = max(1, min(options.Threads, maxAhead, int(options.Memory/streamMemory)))
	for i, p := range partitions {
		s.sources = append(s.sources, newSource(s, i, p))
	}
	err := s.survey()
	if err == nil {
		s.waiting, err = s.share()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// blockSizeFor returns the default block size, or more if that would hold only a few records.
// Every column has a cost for each batch, which the rows of one block must share.
func blockSizeFor(partitions []Partition, options Options) int {
	const leastRecords, cellBytes = 128, 8
	width := 0
	for _, p := range partitions {
		width = max(width, cellBytes*len(p.Framing.Fields))
		if p.Framing.Kind == Fixed {
			width = max(width, p.Framing.Length)
		}
	}
	return int(max(min(leastRecords*int64(width), options.Memory/int64(2*options.Threads)), defaultBlockSize))
}

// survey measures the partitions, a few at a time because a store may be far away.
func (s *Scan) survey() error {
	errs := make([]error, len(s.sources))
	var group sync.WaitGroup
	for first := range min(maxAhead, len(s.sources)) {
		group.Go(func() {
			for i := first; i < len(s.sources); i += maxAhead {
				errs[i] = s.sources[i].survey()
			}
		})
	}
	// A named pipe does not open until it has a writer.
	done := make(chan struct{})
	go func() { group.Wait(); close(done) }()
	select {
	case <-done:
		return cmp.Or(errs...)
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
}

// claim returns the next block and its unit, or a nil source at the end. In a
// Sequential scan the block only names a source, which is the caller's alone.
func (s *Scan) claim() (block, vector.Unit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == 0 {
		return block{}, s.unit
	}
	for ; s.started < min(s.ahead, len(s.waiting)); s.started++ {
		go s.waiting[s.started].run(s.queueLength(s.started > 0))
	}
	b := block{source: s.waiting[0], last: true}
	if !s.options.Sequential {
		b = b.source.next()
	}
	if b.last {
		s.waiting = s.waiting[1:]
		s.started--
	}
	unit := s.unit
	if !b.skipped {
		s.unit++
	}
	return b, unit
}

// queueLength returns how many blocks of a stream may wait for a Reader. A
// stream that is started early has to keep all that it decompresses.
func (s *Scan) queueLength(early bool) int {
	const least, most = 4, 4096
	if !early {
		return least
	}
	spare := s.options.Memory/int64(s.ahead) - streamMemory
	return int(min(least+spare/int64(headroom+s.options.BlockSize), most))
}

// nextUnit returns the first number that no unit has taken.
func (s *Scan) nextUnit() vector.Unit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unit
}

// Counts returns what has been read so far, for each partition. Bad records count; overlaps do not.
func (s *Scan) Counts() []Count {
	counts := make([]Count, len(s.sources))
	for i, src := range s.sources {
		counts[i] = Count{Name: src.Name, Path: src.Path, Records: src.records.Load(), Bytes: src.bytes.Load()}
		counts[i].Titles, counts[i].Skipped = src.titles.Load(), src.skipped.Load()
		if counts[i].Records > 0 && src.body.objects != nil {
			counts[i].AbsentKeys = src.body.objects.absent(s.options.Needed)
		}
	}
	return counts
}

// Close stops all reading and closes the files.
func (s *Scan) Close() {
	s.cancel()
	for _, src := range s.sources {
		src.close()
	}
}
