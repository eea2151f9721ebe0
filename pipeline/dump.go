package pipeline

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/internal/workfile"
	"github.com/onepass/onepass/views"
)

// DumpOptions say how to read a file, and which records to show.
type DumpOptions struct {
	// Layout has the definitions that describe a record file. An extract file needs none.
	Layout Pass
	// File names the file of those definitions whose layout to use. The default
	// is the one whose paths match, or else the only one.
	File string
	// Skip records are passed over, and at most Limit shown; 0 is no limit.
	Skip, Limit int64
	// Storage defaults to LocalStorage.
	Storage Storage
}

// Dump shows the records of a file, decoded and in hex. A field that cannot be read is marked, and stops nothing.
func Dump(ctx context.Context, path string, w io.Writer, options DumpOptions) error {
	if min(options.Skip, options.Limit, options.Skip+options.Limit) < 0 {
		return refused(errors.New("the records to skip and to show cannot be negative"))
	}
	options.Storage = cmp.Or(options.Storage, LocalStorage())
	if len(options.Layout.Definitions) > 0 {
		return dumpRecords(ctx, path, w, options)
	}
	if _, err := options.Storage.Size(ctx, path); err != nil {
		return failed(err)
	}
	if _, err := options.Storage.Size(ctx, path+workfile.ManifestSuffix); err != nil {
		return refused(fmt.Errorf("%s has no manifest beside it, as an extract file would; for another file, name the pass file with its layout too", path))
	}
	file, err := workfile.Open(ctx, options.Storage, path)
	if err != nil {
		return failed(err)
	}
	return failed(cmp.Or(workfile.Dump(ctx, w, file, workfile.DumpOptions{Skip: options.Skip, Limit: options.Limit}), file.Close()))
}

// dumpRecords runs a pass of one view, which writes each field both as bytes and as a value.
func dumpRecords(ctx context.Context, path string, w io.Writer, options DumpOptions) error {
	j, err := newJob("dump", options.Layout.Parms, Options{Threads: 1, MaxRejects: math.MaxInt32, Storage: options.Storage})
	if err != nil {
		return err
	}
	j.parms.Unbound = true
	model, err := options.Layout.read(j.parms.Settings)
	if err != nil {
		return refused(err)
	}
	file, partition, err := chooseLayout(model, path, options.File)
	if err != nil {
		return refused(err)
	}
	partition.Path = path
	file = &views.File{Name: file.Name, Fields: file.Fields, Partitions: []records.Partition{partition}}
	if options.Limit > 0 {
		file.Limit = options.Skip + options.Limit
	}
	d := &dumper{out: bufio.NewWriter(w), csv: partition.Framing.Kind == records.CSV}
	view := d.view(file, options.Skip)
	err = j.inspect(ctx, &views.Pass{Files: []*views.File{file}, Views: []*views.View{view}}, w, func(s *scan) error {
		return s.read(func(_ *stream, schema vector.Schema) (vector.Sink, error) {
			d.schema = schema
			return d, nil
		})
	})
	for _, reject := range j.report.Rejects {
		if reject.Record > options.Skip {
			_, _ = fmt.Fprintf(d.out, "record %d cannot be shown: %s\n", reject.Record, control.Printable(reject.Reason))
		}
	}
	return cmp.Or(err, failed(d.out.Flush()))
}

// chooseLayout finds the file that a path is meant to be one of.
func chooseLayout(model *views.Pass, path, name string) (*views.File, records.Partition, error) {
	files := slices.DeleteFunc(slices.Clone(model.Files), func(f *views.File) bool { return len(f.Partitions) == 0 })
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
		for _, partition := range file.Partitions {
			matches, _ := filepath.Match(filepath.Base(partition.Path), filepath.Base(path))
			if name == "" && (matches || len(files) == 1) || strings.EqualFold(name, file.Name) || strings.EqualFold(name, partition.Name) {
				return file, partition, nil
			}
		}
	}
	return nil, records.Partition{}, fmt.Errorf("say with --file which layout %s has: %s", path, strings.Join(names, ", "))
}

// dumper prints batches that hold the record's number, and then for each field its bytes and its value.
type dumper struct {
	out    *bufio.Writer
	csv    bool
	fields []*views.Field
	width  int
	schema vector.Schema
}

func (d *dumper) view(file *views.File, skip int64) *views.View {
	values := []*views.Expr{views.RecordNumber()}
	for _, field := range file.Fields {
		if stored, decoded := storedAndDecoded(field.Value); stored != nil {
			values, d.fields = append(values, stored, decoded), append(d.fields, field)
			d.width = max(d.width, utf8.RuneCountInString(field.Name))
		}
	}
	view := &views.View{ID: 1, Name: "dump"}
	for _, x := range values {
		view.Columns = append(view.Columns, views.Column{Type: x.Type, Area: views.DT})
	}
	view.Sources = []views.Source{{File: file, Logic: []views.Statement{&views.If{
		Condition: views.Compare(views.RecordNumber(), views.Greater, views.Number(value.Int(skip), 0)),
		Then:      []views.Statement{&views.Write{To: view, Values: values}},
	}}}}
	return view
}

// storedAndDecoded returns a field's bytes and its value, each empty where the
// record lacks it or it cannot be read. Both are nil for a field that is not stored.
func storedAndDecoded(field *views.Expr) (stored, decoded *views.Expr) {
	switch field.Op {
	case views.OpDecode:
		return lenient(field.Args[0]), lenient(field)
	case views.OpSlice, views.OpInput:
		return lenient(field), lenient(field)
	case views.OpChoose:
		if field.Args[0].Op == views.OpIsEmpty && field.Args[0].Args[0] == field.Args[2] { // a default
			return storedAndDecoded(field.Args[2])
		}
		if stored, decoded = storedAndDecoded(field.Args[1]); stored != nil {
			present := lenient(field.Args[0])
			return views.When(present, stored), views.When(present, decoded)
		}
	case views.OpCarry:
		return storedAndDecoded(views.When(field.Args[0], field.Args[1]))
	}
	return nil, nil
}

// lenient is x with every fault in reading the record giving an empty value.
func lenient(x *views.Expr) *views.Expr {
	if len(x.Args) == 0 {
		return x
	}
	changed := *x
	changed.Args = make([]*views.Expr, len(x.Args))
	for i, arg := range x.Args {
		changed.Args[i] = lenient(arg)
		changed.Type.Optional = changed.Type.Optional || changed.Args[i].Type.Optional && x.Type.Kind != value.KindCondition
	}
	if (x.Op == views.OpDecode || x.Op == views.OpSlice) && x.OnFault != views.Ignore {
		return changed.Faulting(views.Blank)
	}
	return &changed
}

func (d *dumper) Writer() vector.Writer { return d }
func (*dumper) Begin(vector.Unit) error { return nil }
func (*dumper) End() error              { return nil }

func (d *dumper) Write(batch *vector.Batch) error {
	for _, row := range batch.Rows {
		if _, err := d.out.WriteString(d.record(batch.Columns, int(row))); err != nil {
			return err
		}
	}
	return nil
}

func (d *dumper) record(columns []*vector.Vector, row int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "record %d\n", columns[0].Int(row).Low)
	for i, field := range d.fields {
		stored, decoded, look := columns[1+2*i], columns[2+2*i], cell.Look{Type: d.schema[2+2*i].Type}
		if stored.Empty.Has(row) {
			continue
		}
		data, shown := stored.Bytes(row), control.Printable(string(look.Append(nil, decoded, row)))
		if decoded.Empty.Has(row) && (!d.csv || len(value.Trim(data, ' ')) > 0) {
			shown = "(unreadable)"
		}
		fmt.Fprintf(&b, "  %5d  %-*s  %-24s  %X\n", field.Offset+1, d.width, field.Name, shown, data)
	}
	return b.String()
}
