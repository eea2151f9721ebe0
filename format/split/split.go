// Package split writes an output as a file for each value of a column, in any format, or as a sheet for each.
//
// While rows arrive, each batch is dealt into a bundle for each value, and the
// bundles wait in memory or in one temporary file. The files are written at the
// end, by replaying each value's bundles into the format. So only a file for each
// thread is ever open, however many values there are.
package split

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/bundle"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// The most values that split_by accepts.
const maxFiles, maxSheets = 100_000, 1000

// files is the output as a whole.
type files struct {
	*output.Stream
	ctx  context.Context
	spec output.Spec
	open output.Opener
	// lowest is the lowest level of the totals that hold rows of one value only.
	lowest uint8
	parts  *parts
}

// Opener returns the Opener of an output with a SplitBy, whose files open writes.
// Its writers are TotalWriters, which drop the totals if the format shows none.
func Opener(open output.Opener) output.Opener {
	return func(ctx context.Context, spec output.Spec) (output.File, error) {
		if spec.Path == store.StandardStream && !spec.SheetEach {
			return nil, fmt.Errorf("output %s: split_by makes several files, so it cannot go to standard output", spec.Name)
		}
		f := &files{ctx: ctx, spec: spec, open: open, lowest: output.Row}
		if key := slices.Index(spec.Keys, *spec.SplitBy); key >= 0 {
			f.lowest = uint8(key + 1)
		}
		f.parts = &parts{spec: &f.spec, byKey: map[string]*part{}}
		// The parts have the other half of the memory, and each file its own trailer.
		spec.Memory, spec.Trailer = spec.Memory/2, nil
		f.Stream = spec.NewStream(ctx, f.parts, f.render)
		return f, nil
	}
}

func (f *files) Writer() vector.Writer { return f.TotalWriter() }

func (f *files) Close() (output.Result, error) {
	keys := slices.Sorted(maps.Keys(f.parts.byKey))
	parts := make([]*part, len(keys))
	for i, label := range fileLabels(keys) {
		parts[i] = f.parts.byKey[keys[i]]
		parts[i].label = label
	}
	if len(parts) == 0 && f.spec.SheetEach {
		parts = []*part{{shown: "(none)"}} // A workbook must have a sheet.
	}
	// A file takes one thread, so the largest start first.
	bySize := slices.Clone(parts)
	slices.SortStableFunc(bySize, func(a, b *part) int { return len(b.extents) - len(a.extents) })
	group, ctx := errgroup.WithContext(f.ctx)
	group.SetLimit(f.spec.Threads)
	for _, p := range bySize {
		group.Go(func() (err error) {
			p.result, err = f.write(ctx, p)
			return err
		})
	}
	err := errors.Join(group.Wait(), f.parts.close())
	var whole output.Result
	for _, p := range parts {
		whole.Rows += p.result.Rows
		for _, event := range p.result.Events {
			whole.Events = f.addEvent(whole.Events, event)
		}
	}
	return whole, err
}

// specOf describes the file of one value.
func (f *files) specOf(p *part) output.Spec {
	spec := f.spec
	placeholder := views.Placeholder(spec.Columns[*spec.SplitBy].Name)
	spec.Title, spec.Sheet = strings.ReplaceAll(spec.Title, placeholder, p.shown), strings.ReplaceAll(spec.Sheet, placeholder, p.shown)
	spec.SplitOffKeys = !spec.Columns[*spec.SplitBy].Key
	spec.SplitBy, spec.Rank = nil, p.rank
	if !spec.SheetEach {
		spec.Set, spec.Name = f.spec.Name, labelled(f.spec.Name, p.label)
		if spec.Path != "" {
			spec.Path = labelled(spec.Path, p.label)
		}
	}
	spec.Memory, spec.Threads = f.spec.Memory/int64(2*f.spec.Threads), 1
	return spec
}

// write writes the file of one value, as a single unit.
func (f *files) write(ctx context.Context, p *part) (output.Result, error) {
	if err := context.Cause(ctx); err != nil {
		return output.Result{}, err
	}
	spec := f.specOf(p)
	file, err := f.open(ctx, spec)
	if err != nil {
		return output.Result{}, err
	}
	if err := f.replay(ctx, p, &spec, file.Writer()); err != nil {
		return output.Result{}, err
	}
	return file.Close()
}

func (f *files) replay(ctx context.Context, p *part, spec *output.Spec, to vector.Writer) error {
	r := bundle.NewReplay(spec, to)
	if err := to.Begin(0); err != nil {
		return err
	}
	var bundles []byte
	for _, e := range p.extents {
		bundles = slices.Grow(bundles[:0], e.length)[:e.length]
		if n, err := f.parts.spill.ReadAt(bundles, e.offset); n < len(bundles) {
			return err
		}
		if err := errors.Join(context.Cause(ctx), r.Add(bundles)); err != nil {
			return err
		}
	}
	if err := r.Add(p.bundles); err != nil {
		return err
	}
	if err := r.Flush(); err != nil {
		return err
	}
	return to.End()
}

// addEvent counts a file's event among those of the output as a whole, which name the first file that had each.
func (f *files) addEvent(events []control.Event, event control.Event) []control.Event {
	if i := slices.IndexFunc(events, func(e control.Event) bool { return e.Kind == event.Kind }); i >= 0 {
		events[i].Count += event.Count
		return events
	}
	event.Subject, event.First = f.spec.Name, event.Subject
	return append(events, event)
}
