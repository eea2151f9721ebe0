package extractfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
)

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
func (f *File) checkEnd() (err error) {
	m := f.Manifest
	if size := f.input.Size(); size != m.Bytes {
		return f.damaged("it has %d bytes, and its manifest says %d", size, m.Bytes)
	}
	var r blockReader
	var records []byte
	blocks := m.Closing
	for want := range m.closingRecords() {
		if len(records) == 0 && len(blocks) > 0 {
			if records, err = r.read(f, &blocks[0]); err != nil {
				return err
			}
			blocks = blocks[1:]
		}
		switch {
		case bytes.HasPrefix(records, want.bytes):
			records = records[len(want.bytes):]
		case want.view != nil:
			return f.damaged("a header record of view %s disagrees with the manifest", want.view.View.Name)
		default:
			return f.damaged("the control record disagrees with the manifest")
		}
	}
	if len(records)+len(blocks) > 0 {
		return f.damaged("the control record is not the last")
	}
	return nil
}

// blockReader is one thread's room for a block.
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

// fileBlock is a block in one of several files.
type fileBlock struct {
	placedBlock
	file *File
}
