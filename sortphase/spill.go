package sortphase

import (
	"context"
	"errors"
	"fmt"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"

	"github.com/onepass/onepass/internal/store"
)

const (
	// frameSize is enough for a disk to read at speed, and keeps the index of frames,
	// which stays in memory, to a five-thousandth of the rows.
	frameSize = 128 << 10
	// restFrames is how many frames are stored plain after one that did not halve.
	// Such rows cost s2 several times what writing the bytes that it saves would.
	restFrames = 63
)

// frame is some rows of one bucket in a temporary file.
type frame struct {
	offset int64
	// stored is less than size if the rows are compressed.
	size, stored uint32
	checksum     uint64
}

// spillFile is a temporary file that one thread at a time appends to. Each
// spilling thread has its own, because writes to one file queue in the kernel.
type spillFile struct {
	store.Temp
	size int64
	rest int
}

func (l *level) openFile() (*spillFile, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := len(l.idle) - 1; last >= 0 {
		f := l.idle[last]
		l.idle = l.idle[:last]
		return f, nil
	}
	temp, err := l.pool.scratch.Temp()
	if err != nil {
		return nil, spillError(err)
	}
	l.files = append(l.files, &spillFile{Temp: temp})
	return l.files[len(l.files)-1], nil
}

func spillError(err error) error {
	return fmt.Errorf("the sort cannot write its temporary file (give it more --memory, or another --temp): %w", err)
}

// write joins runs in memory into one on disk.
func (l *level) write(ctx context.Context, w *workspace, shape *shape, from []*run, to *run) error {
	file, err := l.openFile()
	if err != nil {
		return err
	}
	start, most := file.size, min(2*frameSize, l.pool.partSize)
	to.file, to.bounds = file.Temp, make([]uint32, 1, l.splitters.buckets()+1)
	to.frames = make([]frame, 0, l.splitters.buckets())
	rows := w.rows[:0]
	flush := func() {
		if err == nil {
			err = context.Cause(ctx)
		}
		if err == nil && len(rows) > 0 {
			var f frame
			f, err = file.add(w, rows)
			to.frames = append(to.frames, f)
		}
		rows = rows[:0]
	}
	for b := 0; b < l.splitters.buckets() && err == nil; b++ {
		for _, r := range from {
			for data := r.slab.rows[r.bounds[b]:r.bounds[b+1]]; len(data) > 0; {
				n := shape.cut(data, most-len(rows))
				if rows, data = append(rows, data[:n]...), data[n:]; len(rows) >= most {
					flush()
				}
			}
		}
		flush()
		to.bounds = append(to.bounds, uint32(len(to.frames)))
	}
	w.rows = rows

	l.pool.mu.Lock()
	l.pool.stats.Spills++
	l.pool.stats.SpilledBytes += file.size - start
	l.pool.mu.Unlock()
	l.mu.Lock()
	l.idle = append(l.idle, file)
	l.mu.Unlock()
	return err
}

func (f *spillFile) add(w *workspace, rows []byte) (frame, error) {
	stored := rows
	if f.rest > 0 {
		f.rest--
	} else {
		packed := s2.Encode(resized(&w.packed, s2.MaxEncodedLen(len(rows))), rows)
		if len(packed) < len(rows) {
			stored = packed
		}
		if len(packed) > len(rows)/2 {
			f.rest = restFrames
		}
	}
	made := frame{offset: f.size, size: uint32(len(rows)), stored: uint32(len(stored)), checksum: xxh3.Hash(stored)}
	if _, err := f.WriteAt(stored, f.size); err != nil {
		return made, spillError(err)
	}
	f.size += int64(len(stored))
	return made, nil
}

var errChanged = errors.New("it is not as it was written")

// read fills rows from a frame.
func (w *workspace) read(rows []byte, file store.Temp, f *frame) error {
	stored := rows
	if f.stored < f.size {
		stored = resized(&w.packed, int(f.stored))
	}
	n, err := file.ReadAt(stored, f.offset)
	switch {
	case n < len(stored):
	case xxh3.Hash(stored) != f.checksum:
		err = errChanged
	case f.stored < f.size:
		_, err = s2.Decode(rows, stored)
	default:
		err = nil
	}
	if err != nil {
		return fmt.Errorf("the sort cannot read its temporary file (check the disk of --temp): %w", err)
	}
	return nil
}
