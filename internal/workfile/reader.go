package workfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// unitSize is the bytes of records that a thread replays as one unit.
const unitSize = 2 << 20

// File is an open extract file.
type File struct {
	Path     string
	Manifest *Manifest
	input    store.Input
}

// Open opens an extract file, and checks its manifest, its size, and its header and control records.
func Open(ctx context.Context, inputs store.Inputs, path string) (*File, error) {
	input, err := inputs.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, input: input}
	if f.Manifest, err = readManifest(ctx, inputs, path+ManifestSuffix); err == nil {
		err = f.checkEnd()
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Close closes the file.
func (f *File) Close() error { return f.input.Close() }

func readManifest(ctx context.Context, inputs store.Inputs, path string) (*Manifest, error) {
	input, err := inputs.Open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("an extract file needs its manifest beside it: %w", err)
	}
	defer func() { _ = input.Close() }() // only read
	if input.Size() < 0 || input.Size() > largestManifest {
		return nil, fmt.Errorf("%s: a manifest is a plain file of at most %d GB", path, largestManifest>>30)
	}
	text := make([]byte, input.Size())
	if _, err := io.ReadFull(input, text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	m, err := parseManifest(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func (f *File) damaged(format string, args ...any) error {
	return fmt.Errorf("%s: %w", f.Path, damaged(fmt.Errorf(format, args...)))
}

// checkEnd makes sure that the file is whole, and closes with the records that its manifest implies.
func (f *File) checkEnd() error {
	m := f.Manifest
	if size := f.input.Size(); size != m.Bytes {
		return f.damaged("it has %d bytes, and its manifest says %d", size, m.Bytes)
	}
	var r blockReader
	var records []byte
	blocks := m.Closing
	err := m.closingRecords(func(record []byte, view *StoredView, _ Header) (err error) {
		if len(records) == 0 && len(blocks) > 0 {
			if records, err = r.read(f, &blocks[0]); err != nil {
				return err
			}
			blocks = blocks[1:]
		}
		var same bool
		switch records, same = bytes.CutPrefix(records, record); {
		case same:
			return nil
		case view != nil:
			return f.damaged("a header record of view %s disagrees with the manifest", view.View.Name)
		}
		return f.damaged("the control record disagrees with the manifest")
	})
	if err == nil && len(records)+len(blocks) > 0 {
		return f.damaged("the control record is not the last")
	}
	return err
}

type blockReader struct{ stored, records []byte }

// read returns a block's records, with vector.Slack to spare, valid until the next call.
func (r *blockReader) read(f *File, b *block) ([]byte, error) {
	r.stored = slices.Grow(r.stored[:0], int(b.Stored)+vector.Slack)[:b.Stored]
	if n, err := f.input.ReadAt(r.stored, b.Offset); n < len(r.stored) {
		return nil, fmt.Errorf("%s: reading from byte %d: %w", f.Path, b.Offset, err)
	}
	if xxh3.Hash(r.stored) != b.Checksum {
		return nil, f.damaged("the checksum of bytes %d to %d does not match", b.Offset, b.Offset+b.Stored-1)
	}
	if f.Manifest.Compression == Plain {
		return r.stored, nil
	}
	r.records = slices.Grow(r.records[:0], int(b.Size)+vector.Slack)[:b.Size]
	if err := f.Manifest.Compression.expand(r.records, r.stored); err != nil {
		return nil, f.damaged("the block at byte %d: %w", b.Offset, err)
	}
	return r.records, nil
}

// source is a block in one of several files.
type source struct {
	placedBlock
	file *File
}

// decode gives each batch of a block's records to the function, with the decoder that made it.
func (s source) decode(records []byte, d *decoder, each func() error) (err error) {
	var count int64
	for len(records) > 0 {
		if records, err = d.next(s.view.layout, records); err != nil {
			return s.file.damaged("the block at byte %d: %w", s.Offset, err)
		}
		count += int64(len(d.batch.Rows))
		if err := each(); err != nil {
			return err
		}
	}
	if count != s.Records {
		return s.file.damaged("the block at byte %d has %d records, and its header counts %d", s.Offset, count, s.Records)
	}
	return nil
}

// Replay writes one view's records to a sink, from several threads. They come
// partition by partition, and within one in the order of the files, so that the
// shares of a run join in the order of its input.
func Replay(ctx context.Context, files []*File, id views.ViewID, threads int, to vector.Sink) error {
	units, schema, err := unitsOf(files, id)
	if err != nil {
		return err
	}
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(max(threads, 1), len(units)) {
		group.Go(func() error {
			var r blockReader
			w, d := to.Writer(), newDecoder(schema)
			replay := func(unit []source) error {
				for _, s := range unit {
					records, err := r.read(s.file, s.block)
					if err == nil {
						err = s.decode(records, d, func() error { return w.Write(&d.batch) })
					}
					if err != nil {
						return err
					}
				}
				return nil
			}
			for ctx.Err() == nil {
				unit := next.Add(1) - 1
				if unit >= int64(len(units)) {
					return nil
				}
				if err := w.Begin(vector.Unit(unit)); err != nil {
					return err
				}
				// The unit ends even after a failure, because other threads may be waiting for that in the sink.
				if err := cmp.Or(replay(units[unit]), w.End()); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}

// unitsOf lists a view's blocks in order, in groups of about unitSize.
func unitsOf(files []*File, id views.ViewID) (units [][]source, schema vector.Schema, err error) {
	var all []source
	var first *File
	for _, f := range files {
		index := slices.IndexFunc(f.Manifest.Views, func(v StoredView) bool { return v.View.ID == id })
		if index < 0 {
			continue
		}
		v := &f.Manifest.Views[index]
		if first == nil {
			first, schema = f, v.Schema()
		} else if !slices.Equal(schema, v.Schema()) {
			return nil, nil, fmt.Errorf("%s and %s give view %s different columns: they come from different passes", first.Path, f.Path, v.View.Name)
		}
		for i := range v.Blocks {
			all = append(all, source{placedBlock{&v.Blocks[i], v}, f})
		}
	}
	slices.SortStableFunc(all, func(a, b source) int { return a.Partition - b.Partition })
	size := int64(unitSize)
	for _, s := range all {
		if size >= unitSize {
			units, size = append(units, nil), 0
		}
		units[len(units)-1], size = append(units[len(units)-1], s), size+s.Size
	}
	return units, schema, nil
}
