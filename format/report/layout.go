package report

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/ordered"
)

// layOut is the second pass.
func (f *file) layOut() error {
	ending := f.ending()
	// Every page says how many there are, so the ending is placed first.
	last := f.spool.pager
	last.place(len(ending), true)
	page := f.newPage(last.page)

	group, ctx := errgroup.WithContext(f.ctx)
	stream, pieces := ordered.New(ctx, f.out, f.spec.Backlog()), f.spool.pieces
	var next atomic.Int64
	for range min(f.spec.Threads, len(pieces)) {
		group.Go(func() error {
			lane, w := stream.Lane(), &printer{page: page}
			for ctx.Err() == nil {
				unit := next.Add(1) - 1
				if unit >= int64(len(pieces)) {
					return nil
				}
				if err := w.layOutPiece(lane, vector.Unit(unit), &pieces[unit]); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	w := &printer{page: page, pager: f.spool.pager}
	_, err := f.out.Write(w.appendEnding(nil, ending))
	return err
}

func (w *printer) layOutPiece(lane *ordered.Lane, unit vector.Unit, piece *piece) (err error) {
	if w.frames, err = piece.take(w.frames); err != nil {
		return err
	}
	if err := lane.Begin(unit); err != nil {
		return err
	}
	w.pager = piece.pager
	for rest := w.frames; len(rest) > 0; {
		var lines frame
		lines, rest = cutFrame(rest)
		lane.Buffer = w.appendFrame(lane.Buffer, lines)
		if err := lane.Flush(); err != nil {
			return err
		}
	}
	return lane.End()
}
