package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/internal/budget"
	"github.com/onepass/onepass/pipeline/internal/diff"
	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
)

// CompareOptions say which rows to compare. Of the Options, only Threads, Memory, Temp and Storage count.
type CompareOptions struct {
	Options
	// Views, if any, pick the outputs: each is a view's ID or name, or an output's name.
	Views []string
	// Keys, if any, name the columns that rows are matched by, in place of a view's sort keys.
	Keys []string
	// Each, if set, is given every row that differs, an output at a time.
	Each func(*Comparison, RowChange) error
	// Lenient goes on past an output that is missing, changed or unreadable, and gives the fault as its Skipped.
	// It also leaves out, unread, the outputs that both reports give one checksum.
	Lenient bool
}

// IsFile reports whether a side of a comparison is a single file, and not a run.
func IsFile(ctx context.Context, storage Storage, side string) bool {
	storage = cmp.Or(storage, LocalStorage())
	name, _, _ := strings.Cut(side, ",")
	_, err := storage.Size(ctx, side)
	if binding, parseErr := ParseBinding("file=" + side); parseErr != nil {
		_, err = storage.Size(ctx, name)
	} else if binding.Path != side {
		_, err = storage.Size(ctx, binding.Path)
	}
	return err == nil && control.FolderOf(side) == side
}

// CompareRows finds the rows that were added, removed or changed in each output of two runs, which are named as for ReadReport.
// An output must have its report's checksum. One side may instead be a file with the layout of one of the other's outputs,
// such as z/OS wrote; recfm, lrecl and encoding may follow its path, as in a binding.
func CompareRows(ctx context.Context, before, after string, options CompareOptions) (_ []*Comparison, err error) {
	if options.Options, err = options.withDefaults(); err != nil {
		return nil, refused(err)
	}
	pairs, err := pairOutputs(ctx, [2]string{before, after}, options)
	if err != nil {
		return nil, failed(err)
	}
	temp := scratch(sync.OnceValue(func() store.Scratch { return options.Storage.Scratch(options.Temp) }))
	pool := sortphase.NewPool(budget.New(options.Memory).Rest(0), options.Threads, temp)
	defer func() { err = failed(cmp.Or(err, pool.Close())) }()

	// Every file is checked before any row is listed.
	pairs = slices.DeleteFunc(pairs, func(p *outputPair) bool { return options.Lenient && p.twoRuns() && p.identical() })
	var results []*Comparison
	for _, p := range pairs {
		fault := p.verify(ctx, options.Storage)
		results = append(results, &Comparison{Output: p.name, New: p.sides[0] == nil, Gone: p.sides[1] == nil, Skipped: fault})
		if !options.Lenient {
			err = errors.Join(err, fault)
		}
	}
	if err != nil {
		return nil, err
	}
	for i, p := range pairs {
		result := results[i]
		if result.Identical = result.Skipped == nil && p.identical(); result.Identical {
			continue
		}
		if result.Skipped = cmp.Or(result.Skipped, p.unreadable()); result.Skipped != nil {
			continue
		}
		err := diff.Rows(ctx, p.files(), result, diff.Options{Inputs: options.Storage, Pool: pool, Keys: options.Keys, Each: options.Each})
		if _, isKey := errors.AsType[*diff.KeyError](err); isKey {
			return nil, refused(err)
		}
		if err != nil && (!options.Lenient || ctx.Err() != nil) {
			return nil, err
		}
		result.Skipped = err
	}
	return results, nil
}

// outputPair is one output, before and after. A run that lacks it has nil.
type outputPair struct {
	name  string
	sides [2]*comparedFile
}

// comparedFile is an output of a run in a folder or, if it is loose, a file that has no report.
type comparedFile struct {
	control.Output
	folder string
	layout *control.Layout
	loose  bool
}

func (f *comparedFile) path() string {
	if f.loose {
		return f.Path
	}
	return f.PathFrom(f.folder)
}

// pairOutputs matches the outputs of two sides by their names in the definitions.
func pairOutputs(ctx context.Context, sides [2]string, options CompareOptions) (pairs []*outputPair, _ error) {
	loose, byName, picked := -1, map[string]*outputPair{}, map[string]bool{}
	for side, place := range sides {
		if IsFile(ctx, options.Storage, place) {
			if loose >= 0 {
				return nil, refused(errors.New("one side must be a run's output folder, whose control report gives the layout and the keys"))
			}
			loose = side
			continue
		}
		report, err := control.Read(ctx, options.Storage, place)
		if err != nil {
			return nil, err
		}
		if !report.InBalance {
			if options.Lenient {
				return nil, nil
			}
			return nil, fmt.Errorf("%s is the report of a run that failed, and published nothing", place)
		}
		for _, output := range report.Outputs {
			wanted := options.Views == nil
			for _, name := range options.Views {
				if isOutputOf(report, output, name) {
					wanted, picked[name] = true, true
				}
			}
			if output.Views == nil || !wanted {
				continue
			}
			name := cmp.Or(output.Name, output.Path)
			if byName[name] == nil {
				byName[name] = &outputPair{name: name}
				pairs = append(pairs, byName[name])
			}
			byName[name].sides[side] = &comparedFile{Output: output, folder: control.FolderOf(place), layout: report.LayoutOf(output)}
		}
	}
	for _, name := range options.Views {
		if !picked[name] {
			return nil, refused(fmt.Errorf("--view %s: no output has that name, or is of such a view", name))
		}
	}
	if loose >= 0 {
		return pairLoose(pairs, loose, sides[loose])
	}
	return pairs, nil
}

// isOutputOf reports whether a name is that of an output, or the name or ID of a view that wrote it.
func isOutputOf(report *Report, output control.Output, name string) bool {
	is := func(other string) bool { return strings.EqualFold(name, other) }
	return slices.ContainsFunc([]string{output.Path, output.Name, output.Set}, is) || slices.ContainsFunc(report.Views, func(v control.View) bool {
		wrote := slices.ContainsFunc(output.Views, func(writer string) bool { return writer == v.Name || slices.Contains(v.Feeds, writer) })
		return wrote && (is(v.Name) || is(strconv.Itoa(v.ID)))
	})
}

// pairLoose makes a file one side of the output whose layout it has: the one with its name, or else
// the only one with its extension, or else the only one of records.
func pairLoose(pairs []*outputPair, side int, place string) ([]*outputPair, error) {
	binding, err := ParseBinding("file=" + place)
	if err != nil {
		return nil, err
	}
	if binding.Framing != "" || binding.Concatenate != nil {
		return nil, refused(fmt.Errorf("%s: a file to compare takes only recfm, lrecl and encoding; transfer it with z/OS's RDWs and nothing else", binding.Path))
	}
	var named, alike, ofRecords []*outputPair
	for _, p := range pairs {
		own := p.sides[1-side].layout
		if own == nil {
			continue
		}
		if strings.EqualFold(path.Base(p.name), filepath.Base(binding.Path)) {
			named = append(named, p)
		}
		if own.Format == string(views.Fixed) || own.Format == string(views.Records) {
			ofRecords = append(ofRecords, p)
		} else if views.Extension(binding.Path) == "."+own.Format {
			alike = append(alike, p)
		}
	}
	pairs = ofRecords
	if named != nil {
		pairs = named
	} else if alike != nil {
		pairs = alike
	}
	if len(pairs) == 0 {
		return nil, refused(fmt.Errorf("the run has no output whose layout %s could have: give the view output: fixed, and run it with this release", binding.Path))
	} else if len(pairs) > 1 {
		var names []string
		for _, p := range pairs {
			names = append(names, p.name)
		}
		return nil, refused(fmt.Errorf("say with --view which output %s is to be compared with: %s", binding.Path, strings.Join(names, ", ")))
	}

	layout := *pairs[0].sides[1-side].layout
	if binding.Charset != nil {
		layout.Encoding = string(*binding.Charset)
	}
	if binding.RecordFormat != "" {
		layout.RecordFormat = binding.RecordFormat[:2]
	}
	if n := len(layout.Columns); layout.RecordLength == 0 && n > 0 {
		layout.RecordLength = layout.Columns[n-1].Offset + layout.Columns[n-1].Length
	}
	layout.RecordLength = cmp.Or(binding.RecordLength, layout.RecordLength)
	pairs[0].sides[side] = &comparedFile{Output: control.Output{Path: binding.Path}, layout: &layout, loose: true}
	return pairs, nil
}

func (p *outputPair) twoRuns() bool {
	return !slices.ContainsFunc(p.sides[:], func(f *comparedFile) bool { return f != nil && f.loose })
}

func (p *outputPair) identical() bool {
	a, b := p.sides[0], p.sides[1]
	return a != nil && b != nil && a.Checksum == b.Checksum
}

// verify checks each file against its report, and works out the checksum of one that has none.
func (p *outputPair) verify(ctx context.Context, storage Storage) error {
	for _, f := range p.sides {
		var err error
		switch {
		case f == nil || f.Stream:
		case f.loose:
			f.Checksum, err = checksumOf(ctx, storage, f.Path)
		default:
			err = f.Verify(ctx, storage, f.folder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checksumOf(ctx context.Context, storage Storage, path string) (string, error) {
	if size, err := storage.Size(ctx, path); err != nil || size < 0 {
		return "", cmp.Or(err, refused(fmt.Errorf("%s is read twice, so it cannot be a stream: save it as a file first", path)))
	}
	input, err := storage.Open(ctx, path)
	if err != nil {
		return "", err
	}
	sum, err := store.Sum(ctx, input)
	return sum, cmp.Or(err, input.Close())
}

// layout returns the layout of either side, for one whose report is of a release that recorded none.
func (p *outputPair) layout() *control.Layout {
	for _, f := range p.sides {
		if f != nil && f.layout != nil {
			return f.layout
		}
	}
	return nil
}

// unreadable says why the rows of the pair cannot be read, if they cannot.
func (p *outputPair) unreadable() error {
	for _, f := range p.sides {
		if f != nil && f.Stream {
			return fmt.Errorf("it differs, but went to %s", f.Place())
		}
	}
	if p.layout() == nil {
		return errors.New("it differs, but the reports have no layout for it; csv, jsonl, fixed and Workbench outputs get one")
	}
	return nil
}

func (p *outputPair) files() (files [2]*diff.File) {
	for side, f := range p.sides {
		if f != nil {
			files[side] = &diff.File{Path: f.path(), Layout: cmp.Or(f.layout, p.layout())}
		}
	}
	return files
}
