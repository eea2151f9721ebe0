package report

import (
	"encoding/binary"
	"slices"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/store"
)

// frame is the lines of one batch, before they are laid out. In a piece it is
// the number of lines, its own size, and then these two.
type frame struct {
	// lines has each line's level, or plainRow or rowOnNewPage.
	lines []byte
	// cells has the cells of every line, each followed by cellEnd.
	cells []byte
}

const (
	plainRow     = output.Row
	rowOnNewPage = output.Row - 1

	frameHeader = 2 + 8
)

func isRow(line byte) bool { return line >= rowOnNewPage }

func beginFrame(dst []byte, lines int) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint16(dst, uint16(lines)), 0)
}

func endFrame(data []byte) { binary.LittleEndian.PutUint64(data[2:], uint64(len(data))) }

func cutFrame(data []byte) (f frame, rest []byte) {
	lines, size := int(binary.LittleEndian.Uint16(data)), binary.LittleEndian.Uint64(data[2:])
	return frame{data[frameHeader:][:lines], data[frameHeader+lines : size]}, data[size:]
}

// spool is the ordered.Target of the first pass. It keeps the first pieces in
// memory and the others in a temporary file.
type spool struct {
	scratch store.Scratch
	// room is the memory that is left.
	room   int64
	pieces []piece
	// pager has placed every line so far.
	pager pager

	temp    store.Temp
	spilled int64
}

type piece struct {
	// pager is as the lines before the piece left it.
	pager pager
	// kept is nil if the piece is in the temporary file.
	kept   []byte
	offset int64
	size   int
}

func newSpool(spec *output.Spec, p pager) *spool {
	// Fresh memory costs as much as the page cache does, so only a short report gains by it.
	const shortReport = 16 << 20
	return &spool{scratch: spec.Scratch, room: min(spec.Memory/2, shortReport), pager: p}
}

// Reserve counts a piece's lines into pages, and finds it a place.
func (s *spool) Reserve(frames []byte) (write func() error) {
	p := piece{pager: s.pager, offset: s.spilled, size: len(frames)}
	for rest := frames; len(rest) > 0; {
		var f frame
		f, rest = cutFrame(rest)
		s.pager.skip(f.lines)
	}
	var err error
	if s.room -= int64(p.size); s.room >= 0 {
		p.kept = make([]byte, p.size)
	} else if s.spilled += int64(p.size); s.temp == nil {
		s.temp, err = s.scratch.Temp()
	}
	s.pieces = append(s.pieces, p)
	temp := s.temp
	return func() error {
		if p.kept != nil || err != nil {
			copy(p.kept, frames)
			return err
		}
		_, err := temp.WriteAt(frames, p.offset)
		return err
	}
}

// read returns a piece's frames, in room if that is large enough.
func (s *spool) read(p *piece, room []byte) ([]byte, error) {
	if p.kept != nil {
		return append(room[:0], p.kept...), nil
	}
	room = slices.Grow(room[:0], p.size)[:p.size]
	if n, err := s.temp.ReadAt(room, p.offset); n < p.size {
		return nil, err
	}
	return room, nil
}

func (s *spool) close() error {
	if s.temp == nil {
		return nil
	}
	return s.temp.Close()
}
