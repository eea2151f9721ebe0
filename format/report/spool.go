package report

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/store"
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
	grandTotal   = 0
	plainRow     = output.Row
	rowOnNewPage = output.Row - 1
	// mostLevels keeps the levels apart from those two.
	mostLevels = int(rowOnNewPage)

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
// memory and the others in temporary files.
type spool struct {
	scratch store.Scratch
	// room is the memory that is left.
	room   int64
	pieces []piece
	// pager has placed every line so far.
	pager pager

	segments []*segment
	spilled  int64
}

// segment is one temporary file. It goes as soon as it has been read, so that
// the report grows into the room that the spool gives up.
type segment struct {
	store.Temp
	// free is the bytes that it may still take.
	size, free int64
	// unread counts its pieces.
	unread atomic.Int64
}

type piece struct {
	// pager is as the lines before the piece left it.
	pager pager
	size  int
	// A piece is either kept, or in a segment.
	kept    []byte
	segment *segment
	offset  int64
}

// shortReport is the most that is kept, and the least size of a segment. Fresh
// memory costs as much as the page cache does, so a long report gains nothing by it.
const shortReport = 16 << 20

func newSpool(spec *output.Spec, p pager) *spool {
	return &spool{scratch: spec.Scratch, room: min(spec.Memory/2, shortReport), pager: p}
}

// Reserve counts a piece's lines into pages, and finds it a place.
func (s *spool) Reserve(frames []byte) (write func() error) {
	p := piece{pager: s.pager, size: len(frames)}
	for rest := frames; len(rest) > 0; {
		var f frame
		f, rest = cutFrame(rest)
		s.pager.skip(f.lines)
	}
	var err error
	s.room -= int64(p.size)
	if s.room >= 0 {
		p.kept = make([]byte, p.size)
	} else {
		err = s.spill(&p)
	}
	s.pieces = append(s.pieces, p)
	return func() error {
		if p.segment == nil {
			copy(p.kept, frames)
			return err
		}
		_, err := p.segment.WriteAt(frames, p.offset)
		return err
	}
}

func (s *spool) spill(p *piece) error {
	if n := len(s.segments); n == 0 || s.segments[n-1].free <= 0 {
		temp, err := s.scratch.Temp()
		if err != nil {
			return err
		}
		// Segments grow with the spool, so that few files are open however long it gets.
		s.segments = append(s.segments, &segment{Temp: temp, free: max(shortReport, s.spilled/8)})
	}
	last, size := s.segments[len(s.segments)-1], int64(p.size)
	p.segment, p.offset = last, last.size
	last.size += size
	last.free -= size
	s.spilled += size
	last.unread.Add(1)
	return nil
}

// take returns the piece's frames, in room if that is large enough. It is called once.
func (p *piece) take(room []byte) ([]byte, error) {
	if p.segment == nil {
		return append(room[:0], p.kept...), nil
	}
	room = slices.Grow(room[:0], p.size)[:p.size]
	if n, err := p.segment.ReadAt(room, p.offset); n < p.size {
		return nil, err
	}
	if p.segment.unread.Add(-1) == 0 {
		return room, p.segment.Close()
	}
	return room, nil
}

// close removes the segments that a failure has left unread.
func (s *spool) close() (err error) {
	for _, segment := range s.segments {
		if segment.unread.Load() > 0 {
			err = errors.Join(err, segment.Close())
		}
	}
	return err
}
