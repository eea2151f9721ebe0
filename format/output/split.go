package output

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/ordered"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
)

// MaxSplitFiles is the most values that split_by accepts.
const MaxSplitFiles = 100_000

// split gathers each value's lines, spilling past its memory, and writes the
// files at the end. So only a file for each thread is ever open, whatever the
// format and however many values there are.
type split struct {
	*Stream
	ctx  context.Context
	spec Spec
	open Opener
	// lowest is the lowest level of the totals that hold rows of one value only.
	lowest uint8

	parts   map[string]*part
	held    int64
	spill   store.Temp
	spilled int64
	// writes are those that the piece in hand has called for.
	writes []func() error
	err    error
}

// part is the lines of one value: those that were spilled, and then the rest.
type part struct {
	extents []extent
	lines   []byte
}

type extent struct {
	offset int64
	length int
}

func newSplit(ctx context.Context, spec Spec, open Opener) (File, error) {
	if spec.Path == "-" {
		return nil, fmt.Errorf("output %s: split_by makes several files, so it cannot go to standard output", spec.Name)
	}
	s := &split{ctx: ctx, spec: spec, open: open, lowest: Row, parts: map[string]*part{}}
	if key := slices.Index(spec.Keys, *spec.SplitBy); key >= 0 {
		s.lowest = uint8(key + 1)
	}
	spec.Memory, spec.Trailer = spec.Memory/2, nil
	s.Stream = spec.NewStream(ctx, s, s.render)
	return s, nil
}

func (s *split) Writer() vector.Writer { return s.TotalWriter() }

// render gives two frames for each value that a batch has: the value, after a
// byte that is 0 if it is empty, and a bundle of its lines.
func (s *split) render(dst []byte, batch *vector.Batch, levels *Levels) ([]byte, error) {
	by, column := batch.Columns[*s.spec.SplitBy], &s.spec.Columns[*s.spec.SplitBy]
	d := dealers.Get().(*dealer)
	defer dealers.Put(d)
	look := cell.Look{Type: column.Type}
	for _, rows := range d.deal(by, column, batch.Rows, levels, s.lowest) {
		start := len(dst)
		if dst = append(dst, 0, 0, 0, 0); !by.Empty.Has(int(rows[0])) {
			dst = look.Append(append(dst, 1), by, int(rows[0]))
		}
		start = closeFrame(dst, start)
		dst = appendBundle(append(dst, 0, 0, 0, 0), s.spec.Columns, batch.Columns, rows, levels)
		closeFrame(dst, start)
	}
	return dst, nil
}

// dealer sorts the lines of one batch by their value.
type dealer struct {
	numbers map[string]int
	hands   []vector.Rows
	key     []byte
}

var dealers = sync.Pool{New: func() any { return &dealer{numbers: map[string]int{}} }}

// deal lists the lines of each value, leaving out the totals below a level.
func (d *dealer) deal(by *vector.Vector, c *Column, rows vector.Rows, levels *Levels, lowest uint8) []vector.Rows {
	clear(d.numbers)
	for _, row := range rows {
		if LevelOf(levels, row) < lowest {
			continue
		}
		d.key = appendKey(d.key[:0], c, by, int(row))
		n, seen := d.numbers[string(d.key)]
		if !seen {
			if n = len(d.numbers); n == len(d.hands) {
				d.hands = append(d.hands, nil)
			}
			d.numbers[string(d.key)], d.hands[n] = n, d.hands[n][:0]
		}
		d.hands[n] = append(d.hands[n], row)
	}
	return d.hands[:len(d.numbers)]
}

const frameWord = 4

// closeFrame fills in the length of the frame at start, and returns where it ends.
func closeFrame(data []byte, start int) int {
	le.PutUint32(data[start:], uint32(len(data)-start-frameWord))
	return len(data)
}

// cutFrame returns the first frame of data, its length word included, and the rest.
func cutFrame(data []byte) (frame, rest []byte) {
	end := frameWord + int(le.Uint32(data))
	return data[:end], data[end:]
}

// Reserve adds a piece's bundles to their parts, and leaves any spilling for later.
func (s *split) Reserve(piece []byte) func() error {
	for len(piece) > 0 && s.err == nil {
		var key, bundle []byte
		key, piece = cutFrame(piece)
		bundle, piece = cutFrame(piece)
		s.err = s.add(key[frameWord:], bundle)
	}
	writes := s.writes
	s.writes = nil
	return ordered.InTurn(writes, s.err)
}

func (s *split) add(key, bundle []byte) error {
	p := s.parts[string(key)]
	if p == nil {
		if len(s.parts) == MaxSplitFiles {
			return fmt.Errorf("output %s: split_by %s has more than %d values, the most files that one output can have; split by a coarser column",
				s.spec.Name, s.spec.Columns[*s.spec.SplitBy].Name, MaxSplitFiles)
		}
		p = new(part)
		s.parts[string(key)] = p
	}
	s.held -= int64(cap(p.lines))
	p.lines = append(p.lines, bundle...)
	s.held += int64(cap(p.lines))
	// Growing parts leave as much again to the garbage collector. Past mostMemory,
	// extents are long enough that more would gain nothing.
	const longestExtent, leastMemory, mostMemory = 256 << 10, 64 << 10, 128 << 20
	switch {
	case s.held > min(max(s.spec.Memory/4, leastMemory), mostMemory):
		// Small parts go out together.
		all := make([]byte, 0, s.held)
		for _, p := range s.parts {
			if len(p.lines) > 0 {
				p.extents = append(p.extents, extent{s.spilled + int64(len(all)), len(p.lines)})
			}
			all, p.lines = append(all, p.lines...), nil
		}
		s.held = 0
		return s.spillLater(all, func() {})
	case len(p.lines) > longestExtent:
		buffer := spareBuffers.Get().(*[]byte)
		*buffer, p.lines = p.lines, (*buffer)[:0]
		s.held += int64(cap(p.lines) - cap(*buffer))
		p.extents = append(p.extents, extent{s.spilled, len(*buffer)})
		return s.spillLater(*buffer, func() { spareBuffers.Put(buffer) })
	}
	return nil
}

// spillLater gives lines the next place in the temporary file.
func (s *split) spillLater(lines []byte, written func()) (err error) {
	if s.spill == nil {
		if s.spill, err = s.spec.Scratch.Temp(); err != nil {
			return err
		}
	}
	file, offset := s.spill, s.spilled
	s.spilled += int64(len(lines))
	s.writes = append(s.writes, func() error {
		defer written()
		_, err := file.WriteAt(lines, offset)
		return err
	})
	return nil
}

func (s *split) Close() (Result, error) {
	keys := slices.Sorted(maps.Keys(s.parts))
	results := make([]Result, len(keys))
	threads := max(s.spec.Threads, 1)
	group, ctx := errgroup.WithContext(s.ctx)
	group.SetLimit(threads)
	// A file takes one thread, so the largest start first.
	labels, order := fileLabels(keys), make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(s.parts[keys[b]].extents) - len(s.parts[keys[a]].extents) })
	for _, i := range order {
		label := labels[i]
		spec := s.spec
		spec.set, spec.Name, spec.SplitBy = spec.Name, labelled(spec.Name, label), nil
		if spec.Path != "" {
			spec.Path = labelled(spec.Path, label)
		}
		spec.Memory, spec.Threads = spec.Memory/int64(2*threads), 1
		group.Go(func() (err error) {
			results[i], err = s.writePart(ctx, spec, s.parts[keys[i]])
			return err
		})
	}
	err := group.Wait()
	if s.spill != nil {
		err = errors.Join(err, s.spill.Close())
	}
	whole := Result{Events: s.mergeEvents(results)}
	for _, result := range results {
		whole.Rows += result.Rows
	}
	return whole, err
}

func (s *split) writePart(ctx context.Context, spec Spec, p *part) (Result, error) {
	if err := context.Cause(ctx); err != nil {
		return Result{}, err
	}
	file, err := s.open(ctx, spec)
	if err != nil {
		return Result{}, err
	}
	w := file.Writer()
	if err := w.Begin(0); err != nil {
		return Result{}, err
	}
	replay := newReplay(&spec, w)
	var lines []byte
	for _, e := range p.extents {
		lines = slices.Grow(lines[:0], e.length)[:e.length]
		if n, err := s.spill.ReadAt(lines, e.offset); n < len(lines) {
			return Result{}, err
		}
		if err := errors.Join(context.Cause(ctx), replay.add(lines)); err != nil {
			return Result{}, err
		}
	}
	if err := replay.add(p.lines); err != nil {
		return Result{}, err
	}
	if err := replay.flush(); err != nil {
		return Result{}, err
	}
	if err := w.End(); err != nil {
		return Result{}, err
	}
	return file.Close()
}

// mergeEvents counts the files' events as those of the output as a whole.
func (s *split) mergeEvents(results []Result) (merged []control.Event) {
	for _, result := range results {
		for _, event := range result.Events {
			i := slices.IndexFunc(merged, func(e control.Event) bool { return e.Kind == event.Kind })
			if i >= 0 {
				merged[i].Count += event.Count
				continue
			}
			event.Subject, event.First = s.spec.Name, event.Subject
			merged = append(merged, event)
		}
	}
	return merged
}
