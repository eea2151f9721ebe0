package link

import (
	"context"
	"fmt"
	"time"

	"github.com/onepass/onepass/ops/stamp"
)

// A batch's files cross in pieces, a few at a time. The size of a piece follows the line, so that each
// is answered in about pieceTime: a fast line is kept full, and on a slow one nothing waits behind minutes of data.
const (
	smallestPiece, firstPiece, largestPiece = 4 << 10, 16 << 10, 1 << 20
	inFlight                                = 8
	pieceTime                               = 2 * time.Second
	// A line that carries each of the pieces in flight at this many bytes a second is faster than compression.
	fastLine = 20e6
)

// transfer is how far a batch's files have been answered. After a lost connection
// the batch goes on from there, or a large one might never cross a line that keeps dropping.
type transfer struct {
	stamp stamp.Stamp
	position
}

type position struct {
	line   int
	offset int64
}

// flight is a piece on its way.
type flight struct {
	content []byte
	end     position
	// landed is closed once the rest is set.
	landed chan struct{}
	sent   int
	took   time.Duration
	err    error
}

// sendPieces sends the files from the transfer's position on. It reports false if the message was deleted or put back in line meanwhile.
func (p *peer) sendPieces(ctx context.Context, c *connection, e envelope, lines []Line) (bool, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	kept, next, size := p.exportShelf(e.Export, e.Number), p.transfer.position, int64(firstPiece)
	var flights []*flight
	var spare []byte
	for {
		for next.line < len(lines) && next.offset == lines[next.line].Bytes {
			next = position{line: next.line + 1}
		}
		if next.line < len(lines) && len(flights) < inFlight {
			e.Kind, e.Line, e.Offset = piece, next.line, next.offset
			length := min(size, lines[next.line].Bytes-next.offset)
			if int64(cap(spare)) < length {
				spare = make([]byte, length)
			}
			next.offset += length
			f := &flight{content: spare[:length], end: next, landed: make(chan struct{})}
			flights, spare = append(flights, f), nil
			go f.send(ctx, c, e, kept.file(e.Line), lines[e.Line].Name)
			continue
		}
		if len(flights) == 0 {
			return true, nil
		}
		f := flights[0]
		if <-f.landed; f.err != nil {
			return false, f.err
		}
		flights, spare, p.transfer.position = flights[1:], f.content, f.end
		// The last piece of a file may be tiny, and shows a slow line but not a fast one.
		ratio := pieceTime.Seconds() / max(f.took, time.Microsecond).Seconds()
		if fitting := int64(float64(len(f.content)) * min(ratio, 2)); ratio < 1 || fitting > size {
			size = min(max(fitting, smallestPiece), largestPiece)
		}
		e.Plain = float64(f.sent) > fastLine*f.took.Seconds()
		if wanted, err := p.stillSending(ctx, e); !wanted {
			return false, err
		}
	}
}

func (f *flight) send(ctx context.Context, c *connection, e envelope, path, name string) {
	defer close(f.landed)
	if err := readAt(path, f.content, e.Offset); err != nil {
		f.err = unsendable(fmt.Errorf("%s: %w", name, err))
		return
	}
	message := pack(requestSubject(c.peer), e, f.content)
	started := time.Now()
	_, _, f.err = c.request(ctx, message)
	f.sent, f.took = len(message.Data), time.Since(started)
}

// stillSending reports that the batch has not been answered or deleted meanwhile.
func (p *peer) stillSending(ctx context.Context, e envelope) (bool, error) {
	export, err := p.exports.Get(ctx, exportKey(e.Export, e.Number))
	if export == nil {
		return false, err
	}
	m := export.Messages[p.name]
	return m != nil && m.State == Sending, nil
}
