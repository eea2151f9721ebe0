package compress

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/onepass/onepass/store"
)

// ByName returns the file itself or, if its name ends in .gz or .zst, a file that compresses into it.
func ByName(ctx context.Context, file store.Output, name string, block Spool, backlog int64) (store.Output, error) {
	switch _, compression := store.CutCompression(name); compression {
	case store.Gzip:
		const header = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff" // deflate, with no name, time or system
		_, err := io.WriteString(file, header)
		return &compressed{Stream: Deflate(ctx, file, block, backlog), file: file, gzip: true}, err
	case store.Zstd:
		return &compressed{Stream: newStream(ctx, file, block, backlog, zstdBlock), file: file}, nil
	default:
		return file, nil
	}
}

type compressed struct {
	*Stream
	file store.Output
	gzip bool
}

func (c *compressed) Write(p []byte) (int, error) { return store.WriteReserved(c, p) }

func (c *compressed) Finish(records int64) error {
	if err := c.Seal()(); err != nil {
		return err
	}
	if c.gzip { // it ends with the checksum and the size
		if err := binary.Write(c.file, binary.LittleEndian, [2]uint32{c.crc, uint32(c.size)}); err != nil {
			return err
		}
	}
	return c.file.Finish(records)
}
