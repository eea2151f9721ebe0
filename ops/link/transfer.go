package link

import (
	"context"
	"fmt"
	"time"

	"github.com/onepass/onepass/ops/stamp"
)

// inFlight is how many pieces of a batch's files are on their way at once.
const inFlight = 8

// transfer is how far a batch's files have been answered. After a lost connection
// the batch goes on from there, or a large one might never cross a line that keeps dropping.
type transfer struct {
	stamp stamp.Stamp
	position
}

type position struct {
	entry  int
	offset int64
}

// flight is a piece on its way.
type flight struct {
	content []byte
	end     position
	// landed is closed once the rest is set.
	landed chan struct{}
	took   time.Duration
	err    error
}

// sendPieces sends the files from the transfer's position on. It reports false if the message was deleted or put back in line meanwhile.
func (p *peer) sendPieces(ctx context.Context, c *connection, e envelope, entries []Entry) (bool, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	kept, next, pace := p.exportFolder(e.Export, e.Number), p.transfer.position, newPace()
	var flights []*flight
	var spare []byte
	for {
		for next.entry < len(entries) && next.offset == entries[next.entry].Bytes {
			next = position{entry: next.entry + 1}
		}
		if next.entry < len(entries) && len(flights) < inFlight {
			e.Kind, e.Entry, e.Offset, e.Plain = piece, next.entry, next.offset, pace.plain
			length := min(pace.size, entries[next.entry].Bytes-next.offset)
			if int64(cap(spare)) < length {
				spare = make([]byte, length)
			}
			next.offset += length
			f := &flight{content: spare[:length], end: next, landed: make(chan struct{})}
			flights, spare = append(flights, f), nil
			go f.send(ctx, c, e, kept.file(e.Entry), entries[e.Entry].Name)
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
		pace.answered(int64(len(f.content)), f.took, time.Now())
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
	f.took = time.Since(started)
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
