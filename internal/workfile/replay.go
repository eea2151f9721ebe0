package workfile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// unitSize is the bytes of records that a thread replays as one unit.
const unitSize = 2 << 20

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
			r := replayer{to: to.Writer(), decoder: newDecoder(schema)}
			for ctx.Err() == nil {
				unit := next.Add(1) - 1
				if unit >= int64(len(units)) {
					return nil
				}
				if err := r.to.Begin(vector.Unit(unit)); err != nil {
					return err
				}
				// The unit ends even after a failure, because other threads may be waiting for that in the sink.
				if err := cmp.Or(r.write(units[unit]), r.to.End()); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}

// replayer is one thread of a Replay.
type replayer struct {
	to      vector.Writer
	blocks  blockReader
	decoder *decoder
}

func (r *replayer) write(blocks []fileBlock) error {
	for _, b := range blocks {
		records, err := r.blocks.read(b.file, b.block)
		if err != nil {
			return err
		}
		if err := b.decode(records, r.decoder, r.to.Write); err != nil {
			return err
		}
	}
	return nil
}

// unitsOf lists a view's blocks in order, in groups of about unitSize.
func unitsOf(files []*File, id views.ViewID) (units [][]fileBlock, schema vector.Schema, err error) {
	var all []fileBlock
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
			all = append(all, fileBlock{placedBlock{&v.Blocks[i], v}, f})
		}
	}
	slices.SortStableFunc(all, func(a, b fileBlock) int { return a.Partition - b.Partition })
	size := int64(unitSize)
	for _, b := range all {
		if size >= unitSize {
			units = append(units, nil)
			size = 0
		}
		units[len(units)-1] = append(units[len(units)-1], b)
		size += b.Size
	}
	return units, schema, nil
}
