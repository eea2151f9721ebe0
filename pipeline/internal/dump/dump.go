// Package dump shows the records of a file field by field, decoded and in hex.
//
// It does not read them itself. It makes a pass of one view, which writes each field
// both as bytes and as a value, and is the sink that prints that view's rows.
package dump

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Request says what to show.
type Request struct {
	Path string
	// File names the layout to use, or is empty for the one whose paths match.
	File string
	// Skip records are passed over, and at most Limit shown; 0 is no limit.
	Skip, Limit int64
}

// Printer prints batches that hold the record's number, and then for each field its bytes and its value.
// It is a vector.Sink for one thread.
type Printer struct {
	// Pass is what must be run, with every record that cannot be read rejected.
	Pass *views.Pass
	// Schema is that of the pass's view, and must be set before the first batch.
	Schema vector.Schema

	out    *bufio.Writer
	skip   int64
	csv    bool
	fields []*views.Field
	// width is that of the longest name.
	width int
}

// New returns a printer of the file, whose layout is among those of a model.
func New(w io.Writer, model *views.Pass, request Request) (*Printer, error) {
	file, partition, isExit := readByExit(model, request.Path)
	var err error
	if !isExit {
		file, partition, err = chooseLayout(model, request.Path, request.File)
		partition.Path = request.Path
	}
	if err != nil {
		return nil, err
	}
	file = &views.File{Name: file.Name, Fields: file.Fields, Partitions: []records.Partition{partition}}
	if request.Limit > 0 {
		file.Limit = request.Skip + request.Limit
	}
	p := &Printer{out: bufio.NewWriter(w), skip: request.Skip, csv: partition.Framing.Kind == records.CSV}
	p.Pass = &views.Pass{Files: []*views.File{file}, Views: []*views.View{p.view(file)}, Exits: model.Exits}
	return p, nil
}

// Finish ends the listing with the records that were rejected.
func (p *Printer) Finish(rejects []control.DataError) error {
	for _, reject := range rejects {
		if reject.Record > p.skip {
			_, _ = fmt.Fprintf(p.out, "record %d cannot be shown: %s\n", reject.Record, control.Printable(reject.Reason)) // Flush reports any error.
		}
	}
	return p.out.Flush()
}

// readByExit finds the first partition that a read exit writes, by the name of the exit or of its DD.
func readByExit(model *views.Pass, name string) (_ *views.File, _ records.Partition, found bool) {
	for _, file := range model.Files {
		for _, partition := range file.Partitions {
			if use, isExit := model.Exits.UseAt(partition.Path); isExit && (strings.EqualFold(name, use.Name) || strings.EqualFold(name, use.DD)) {
				return file, partition, true
			}
		}
	}
	return nil, records.Partition{}, false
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

func (p *Printer) view(file *views.File) *views.View {
	values := []*views.Expr{views.RecordNumber()}
	for _, field := range file.Fields {
		if stored, decoded := storedAndDecoded(field.Value); stored != nil {
			values = append(values, stored, decoded)
			p.fields = append(p.fields, field)
			p.width = max(p.width, utf8.RuneCountInString(field.Name))
		}
	}
	view := &views.View{ID: 1, Name: "dump"}
	for _, x := range values {
		view.Columns = append(view.Columns, views.Column{Type: x.Type, Area: views.DT})
	}
	view.Sources = []views.Source{{File: file, Logic: []views.Statement{&views.If{
		Condition: views.Compare(views.RecordNumber(), views.Greater, views.Number(value.Int(p.skip), 0)),
		Then:      []views.Statement{&views.Write{To: view, Values: values}},
	}}}}
	return view
}

// storedAndDecoded returns a field's bytes and its value, each empty where the
// record lacks it or it cannot be read. Both are nil for a field that is not stored.
func storedAndDecoded(field *views.Expr) (stored, decoded *views.Expr) {
	if field.CutsField() || field.Op == views.OpInput {
		return lenient(field), lenient(field)
	}
	switch field.Op {
	case views.OpDecode:
		return lenient(field.Args[0]), lenient(field)
	case views.OpInput, views.OpRegrain:
		if field.Op == views.OpInput || field.Args[0].Op == views.OpInput { // a number or a date of a Parquet file
			return field, field
		}
	case views.OpChoose:
		if field.Args[0].Op == views.OpIsEmpty && field.Args[0].Args[0] == field.Args[2] { // a default
			return storedAndDecoded(field.Args[2])
		}
		stored, decoded = storedAndDecoded(field.Args[1])
		if stored != nil {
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
	if (x.Op == views.OpDecode || x.CutsField()) && x.OnFault != views.Ignore {
		return changed.Faulting(views.Blank)
	}
	return &changed
}

func (p *Printer) Writer() vector.Writer { return p }
func (*Printer) Begin(vector.Unit) error { return nil }
func (*Printer) End() error              { return nil }

func (p *Printer) Write(batch *vector.Batch) error {
	for _, row := range batch.Rows {
		if _, err := p.out.WriteString(p.record(batch.Columns, int(row))); err != nil {
			return err
		}
	}
	return nil
}

func (p *Printer) record(columns []*vector.Vector, row int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "record %d\n", columns[0].Int(row).Low)
	for i, field := range p.fields {
		stored, decoded, look := columns[1+2*i], columns[2+2*i], cell.Look{Type: p.Schema[2+2*i].Type}
		if stored.Empty.Has(row) {
			continue
		}
		var data []byte // A Parquet file gives its numbers and dates as values, not as bytes.
		if p.Schema[1+2*i].Spanned() {
			data = stored.Bytes(row)
		}
		shown := control.Printable(string(look.Append(nil, decoded, row)))
		if decoded.Empty.Has(row) && (!p.csv || len(value.Trim(data, ' ')) > 0) {
			shown = "(unreadable)"
		}
		fmt.Fprintf(&b, "  %5d  %-*s  %-24s  %X\n", field.Offset+1, p.width, field.Name, shown, data)
	}
	return b.String()
}
