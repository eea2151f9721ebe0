package sortphase

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"

	"github.com/onepass/onepass/store"
)

const (
	// frameSize is large enough for a disk to read at full speed. It also keeps the index of
	// frames, which stays in memory, to a five-thousandth of the size of the rows.
	frameSize = 128 << 10
	// skipAfterPoorFrame is how many frames are stored uncompressed after a frame that did not shrink by
	// half. For such rows, compressing takes several times as long as writing the bytes that it saves.
	skipAfterPoorFrame = 63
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
	// skipCompression is how many more frames are stored without trying to compress them.
	skipCompression int
}

// takeFile returns a file that no other thread is writing, to be handed to returnFile.
func (l *level) takeFile() (*spillFile, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.idle) > 0 {
		return pop(&l.idle), nil
	}
	temp, err := l.pool.scratch.Temp()
	if err != nil {
		return nil, spillError(err)
	}
	l.files = append(l.files, &spillFile{Temp: temp})
	return l.files[len(l.files)-1], nil
}

func (l *level) returnFile(f *spillFile) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, f)
}

func spillError(err error) error {
	return fmt.Errorf("the sort cannot write its temporary file (give it more --memory, or another --temp): %w", err)
}

// write joins runs in memory into one on disk.
func (l *level) write(ctx context.Context, w *workspace, shape *shape, from []*run, to *run) error {
	file, err := l.takeFile()
	if err != nil {
		return err
	}
	defer l.returnFile(file)
	start, buckets := file.size, l.splitters.buckets()
	*to = run{file: file.Temp, bounds: make([]uint32, buckets+1), frames: make([]frame, 0, buckets)}
	for b := range buckets {
		for rows := range w.framesOf(shape, from, b, int(min(2*frameSize, l.pool.partSize))) {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			written, err := file.add(w, rows)
			if err != nil {
				return err
			}
			to.frames = append(to.frames, written)
		}
		to.bounds[b+1] = uint32(len(to.frames))
	}

	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	l.pool.stats.Spills++
	l.pool.stats.SpilledBytes += file.size - start
	return nil
}

// framesOf yields the rows of one bucket of several runs in memory, in chunks of whole rows of about size bytes.
func (w *workspace) framesOf(shape *shape, runs []*run, bucket, size int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		w.rows = w.rows[:0]
		for _, r := range runs {
			for data := r.slab.rows[r.bounds[bucket]:r.bounds[bucket+1]]; len(data) > 0; {
				n := shape.cut(data, size-len(w.rows))
				w.rows = append(w.rows, data[:n]...)
				data = data[n:]
				if len(w.rows) < size {
					continue
				}
				if !yield(w.rows) {
					return
				}
				w.rows = w.rows[:0]
			}
		}
		if len(w.rows) > 0 {
			yield(w.rows)
		}
	}
}

// add appends rows as one frame.
func (f *spillFile) add(w *workspace, rows []byte) (frame, error) {
	stored := rows
	if f.skipCompression > 0 {
		f.skipCompression--
	} else {
		packed := s2.Encode(resized(&w.packed, s2.MaxEncodedLen(len(rows))), rows)
		if len(packed) < len(rows) {
			stored = packed
		}
		if len(packed) > len(rows)/2 {
			f.skipCompression = skipAfterPoorFrame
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
	stored, compressed := rows, f.stored < f.size
	if compressed {
		stored = resized(&w.packed, int(f.stored))
	}
	if n, err := file.ReadAt(stored, f.offset); n < len(stored) {
		return err
	}
	if xxh3.Hash(stored) != f.checksum {
		return errChanged
	}
	if !compressed {
		return nil
	}
	_, err := s2.Decode(rows, stored)
	return err
}

// discardFrames frees the space of frames that have been read for the last time, for the outputs to use.
// With both on tmpfs, that took a quarter off the time of a sort that spills a gigabyte.
func discardFrames(pieces []piece) {
	for _, p := range pieces {
		if file, ok := p.file.(store.Discarder); ok {
			file.Discard(p.frame.offset, int64(p.frame.stored))
		}
	}
}
