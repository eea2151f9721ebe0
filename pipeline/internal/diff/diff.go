// Package diff finds the rows that differ between two files of one output.
//
// Each file is read as cells of text, by its control.Layout. The rows of both go into one sorter, whose key is
// all of a row's cells, the view's keys first. Equal rows then lie together, and cancel one for one. What is left
// of a key is a changed row if it is one row of each file, and otherwise rows that were added or removed. So the
// order of the files plays no part, and only the sort needs memory, however many rows share a key.
package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/store"
)

// File is one side of a comparison.
type File struct {
	Path   string
	Layout *control.Layout
}

// Options are the same for every output of a comparison.
type Options struct {
	Inputs store.Inputs
	Pool   *sortphase.Pool
	// Keys, if any, name the columns that rows are matched by, in place of the view's sort keys.
	Keys []string
	// Each, if set, is given every row that differs, in the order of the keys.
	Each func(*control.Comparison, control.RowChange) error
}

// The sides.
const (
	before = iota
	after
)

// Rows compares two files, before and after, and fills in the result. A nil file has no rows.
func Rows(ctx context.Context, files [2]*File, result *control.Comparison, options Options) error {
	group, reading := errgroup.WithContext(ctx)
	var tables [2]*table
	for side, file := range files {
		if file != nil {
			t, err := open(reading, options.Inputs, file)
			if err != nil {
				return err
			}
			defer t.close()
			tables[side] = t
		}
	}
	earlier, later := cmp.Or(tables[before], tables[after]), cmp.Or(tables[after], tables[before])
	unused := 0
	if earlier.full && later.full {
		unused = 1
	}
	across := !slices.ContainsFunc(files[:], func(f *File) bool { return f != nil && !f.Layout.Across })
	columns, err := chooseColumns(earlier.columns[:len(earlier.columns)-unused], later.columns[:len(later.columns)-unused], across, options.Keys, result)
	if err != nil {
		return err
	}

	sorter := options.Pool.NewSorter(ctx, rowLayout)
	defer func() { _ = sorter.Close() }() // It has only temporary files.
	for side, t := range tables {
		if t != nil {
			l := newLoader(reading, sorter.Writer(), side, columns, t.columns)
			group.Go(func() error {
				if err := t.rows(l.add); err != nil {
					return err
				}
				return l.flush()
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	m := &matcher{result: result, each: options.Each}
	if err := sorter.Drain(ctx, func() sortphase.Reader { return &unitReader{matcher: m, ctx: ctx} }); err != nil {
		return err
	}
	return m.finish()
}

// chooseColumns returns the columns that both sides have, the keys first, and notes them and the others in the result.
// Under across, it returns the others too.
func chooseColumns(earlier, later []control.LayoutColumn, across bool, keys []string, result *control.Comparison) (common []control.LayoutColumn, _ error) {
	for _, c := range earlier {
		if indexOf(later, c.Name) < 0 {
			result.OnlyBefore = append(result.OnlyBefore, c.Name)
			if across {
				later = append(slices.Clip(later), c)
			}
		}
	}
	for _, c := range later {
		if indexOf(earlier, c.Name) < 0 {
			if result.OnlyAfter = append(result.OnlyAfter, c.Name); !across {
				continue
			}
		}
		if keys != nil {
			c.Key = 0
		}
		common = append(common, c)
	}
	if common == nil {
		return nil, fmt.Errorf("the two files of %s have no column in common", result.Output)
	}
	for place, key := range keys {
		i := slices.IndexFunc(common, func(c control.LayoutColumn) bool { return strings.EqualFold(c.Name, key) })
		if i < 0 {
			return nil, &KeyError{result.Output, key, common}
		}
		common[i].Key = place + 1
	}
	// As unsigned numbers, the columns that are no keys come last.
	slices.SortStableFunc(common, func(a, b control.LayoutColumn) int { return cmp.Compare(uint(a.Key-1), uint(b.Key-1)) })
	for i, c := range common {
		result.Columns = append(result.Columns, c.Name)
		if c.Key != 0 {
			result.Keys++
		}
		if c.Number {
			result.Numbers = append(result.Numbers, i)
		}
	}
	return common, nil
}

func indexOf(columns []control.LayoutColumn, name string) int {
	return slices.IndexFunc(columns, func(c control.LayoutColumn) bool { return c.Name == name })
}

// KeyError says that one of the Options' Keys is no column of an output.
type KeyError struct {
	output, key string
	columns     []control.LayoutColumn
}

func (e *KeyError) Error() string {
	var names []string
	for _, c := range e.columns {
		names = append(names, c.Name)
	}
	return fmt.Sprintf("--key %s: the columns of %s are %s; --view picks the outputs that a key is for", e.key, e.output, strings.Join(names, ", "))
}
