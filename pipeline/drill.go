package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/format/csv"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// Drilled sums up the records behind a row.
type Drilled struct {
	Records int64
	// Totals has each summed column, with its total as AtExtract.
	Totals []ReportTotal
}

// Drill lists as CSV the source records behind one row of the view that
// pass.Views names: each one's file, its number, and what it gave each column.
// The keys are values of the row, by column name and as a CSV output spells
// them. Fewer than all of the view's keys give the records behind a subtotal.
func Drill(ctx context.Context, pass Pass, keys map[string]string, w io.Writer, options Options) (*Drilled, error) {
	if len(pass.Views) != 1 {
		return nil, refused(errors.New("name one view, with --view"))
	}
	j, err := newJob("drill", pass.Parms, options)
	if err != nil {
		return nil, err
	}
	// A record that any view rejects reaches none, so with rejects every view must run.
	name := pass.Views[0]
	if options.MaxRejects > 0 {
		pass.Views = nil
	}
	model, err := pass.read(j.parms.Settings)
	if err != nil {
		return nil, refused(err)
	}
	index := slices.IndexFunc(model.Views, func(v *views.View) bool { return isCalled(v, name) })
	if index < 0 {
		return nil, refused(errors.New("the pass has no view " + name))
	}
	view := model.Views[index]
	if err := drillInto(view, keys); err != nil {
		return nil, refused(err)
	}
	err = j.inspect(ctx, model, w, func(s *scan) error {
		drilled := s.streams[index]
		f := s.startFormatting(model.RunDate)
		err := s.read(func(stream *stream, schema vector.Schema) (vector.Sink, error) {
			if stream != drilled {
				return nil, nil
			}
			return f.open(stream, schema)
		})
		if err == nil {
			err = f.close(drilled)
		}
		return f.end(err)
	})
	if err != nil {
		return nil, err
	}
	entry := j.report.Views[index]
	return &Drilled{entry.ExtractRecords, entry.Totals}, nil
}

// drillInto turns a view into one that lists its own writes that have those keys.
// Its logic stays as it is, so the old columns stay too, hidden.
func drillInto(view *views.View, keys map[string]string) error {
	if view.ExtractLimit > 0 {
		return fmt.Errorf("view %s has an extract limit, so its rows cannot be traced to their records", view.Name)
	}
	d := driller{view: view, extracted: view.Extracted(), keys: map[int]*views.Expr{}}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		if err := d.addKey(name, keys[name]); err != nil {
			return err
		}
	}
	for i, source := range view.Sources {
		view.Sources[i].Logic = d.rewrite(source.Logic)
	}
	if d.writes == 0 {
		return fmt.Errorf("view %s writes nothing", view.Name)
	}
	columns, first := slices.Clone(view.Columns), len(view.Columns)+2
	for i, shown := range d.row(d.columns()) {
		column := views.Column{Name: "source_file", Type: shown.Type, Area: views.DT}
		if i == 1 {
			column.Name = "record_number"
		} else if i > 1 {
			column.Name = view.Columns[d.extracted[i-2]].Name
		}
		columns = append(columns, column)
	}
	for _, summed := range view.Summed() {
		columns[first+summed.Place].Subtotal = views.Sum
	}
	for i := range view.Columns {
		columns[i].Hidden, columns[i].Calculate, columns[i].Aggregate, columns[i].Subtotal = true, nil, views.NoAggregate, views.NoAggregate
	}
	*view = views.View{
		ID: view.ID, Name: view.Name, Kind: views.ExtractOnly, Sources: view.Sources, Columns: columns, At: view.At,
		Outputs: []views.Output{{Format: views.CSV, Name: "drill.csv", Path: "-"}},
	}
	return nil
}

type driller struct {
	view      *views.View
	extracted []int
	// keys holds the wanted values by place in the row; nil is the empty value.
	keys   map[int]*views.Expr
	writes int
}

// columns returns the values that the extracted columns have.
func (d *driller) columns() (values []*views.Expr) {
	for _, index := range d.extracted {
		values = append(values, views.ColumnValue(index, d.view.Columns[index].Type))
	}
	return values
}

// row returns the values to list for a write: where its record is, and then its columns, decoded if they are stored bytes.
func (d *driller) row(values []*views.Expr) []*views.Expr {
	row := []*views.Expr{views.SourceFile(value.ByCodePoint), views.RecordNumber()}
	for i, x := range values {
		if x.Type.Kind == value.KindBytes {
			format := d.view.Columns[d.extracted[i]].Format
			if format.Date = ""; format.Length != x.Type.Width || format.Usage == value.Masked || format.Validate() != nil {
				format = value.Format{Length: x.Type.Width, Charset: x.Type.Charset}
			}
			x = views.Decode(x, format, x.Type.Collation).Faulting(views.Blank)
		}
		row = append(row, x)
	}
	return row
}

func (d *driller) addKey(name, text string) (err error) {
	var names []string
	for i, x := range d.row(d.columns())[2:] {
		column := d.view.Columns[d.extracted[i]]
		if d.view.Kind == views.Summary && column.Area != views.SK {
			continue
		}
		if names = append(names, column.Name); strings.EqualFold(column.Name, name) {
			if d.keys[i+2], err = constantOf(text, x.Type, column.DateLook); err != nil {
				return fmt.Errorf("%s=%s: %w", name, text, err)
			}
			return nil
		}
	}
	if names == nil {
		return fmt.Errorf("view %s has one row, and no keys", d.view.Name)
	}
	return fmt.Errorf("view %s has no key %s; its keys are %s", d.view.Name, name, strings.Join(names, ", "))
}

// constantOf reads a value as an output spells it.
func constantOf(text string, t value.Type, look value.DateLayout) (*views.Expr, error) {
	switch {
	case t.Kind == value.KindText:
		return views.Text(text, t.Collation), nil
	case text == "":
		return nil, nil
	case t.Kind != value.KindDate:
		n, scale, err := value.ParseDecimal(text)
		return views.Number(n, scale), err
	}
	if grain, ok := look.Grain(); ok && grain == t.Grain {
		if date, err := look.Parse([]byte(text)); err == nil {
			return views.Date(date, grain), nil
		}
	}
	digits := strings.NewReplacer("-", "", "T", "", ":", "", ".", "").Replace(text)
	if (t.Grain == value.Moment || t.Grain == value.Clock) && !strings.Contains(text, ".") {
		digits += "00"
	}
	date, err := strconv.ParseInt(digits, 10, 64)
	if err == nil && date >= 0 && string(value.AppendDate(nil, date, t.Grain)) == text {
		return views.Date(date, t.Grain), nil
	}
	if t.Grain != value.Day {
		return nil, errors.New("spell it as a CSV output does")
	}
	date, err = value.ParseDate([]byte(text))
	return views.Date(date, value.Day), err
}

// rewrite puts each of the view's own writes under a test of the keys, with the new columns added.
func (d *driller) rewrite(logic []views.Statement) []views.Statement {
	logic = slices.Clone(logic)
	for i, statement := range logic {
		switch s := statement.(type) {
		case *views.If:
			logic[i] = &views.If{Condition: s.Condition, Then: d.rewrite(s.Then), Else: d.rewrite(s.Else)}
		case *views.Write:
			// An export's extract-only view writes its columns to datasets and pipes, as one record.
			own := s.To == d.view
			if !own && (len(d.view.Outputs) > 0 || s.Copy) {
				continue
			}
			d.writes++
			values := d.columns()
			if own && s.Values != nil {
				values = s.Values
			}
			row, wanted := d.row(values), views.Truth(true)
			for _, place := range slices.Sorted(maps.Keys(d.keys)) {
				wanted = views.And(wanted, equals(row[place], d.keys[place]))
			}
			write := &views.Write{To: d.view, Values: slices.Concat(values, row), At: s.At}
			logic[i] = &views.If{Condition: wanted, Then: []views.Statement{write}}
			if !own {
				logic[i] = &views.If{Condition: views.Truth(true), Then: []views.Statement{logic[i], s}}
			}
		}
	}
	return logic
}

func equals(x, constant *views.Expr) *views.Expr {
	if constant == nil {
		return views.IsEmpty(x)
	}
	equal := views.Compare(x, views.Equal, constant)
	if text, ok := bytes.CutPrefix(constant.Text, []byte("'")); ok && csv.IsFormula(text) {
		return views.Or(equal, equals(x, views.Text(string(text), constant.Type.Collation))) // A CSV guards such text with a '.
	}
	if constant.Type.Kind == value.KindText && strings.TrimRight(string(constant.Text), " ") == "" {
		return views.Or(equal, views.IsEmpty(x)) // An output spells the two alike.
	}
	return equal
}
