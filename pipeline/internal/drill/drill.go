// Package drill rewrites a pass so that it lists the source records behind one row of a view.
//
// The view's own logic picks the records: each of its writes is put under a test of
// the keys. A record that is picked has an origin (origins.go). If that is a file, the
// record is listed. If it is a row of a summary, it is kept as a pointer to that row,
// and in a later stage the summary's logic picks the records whose rows are pointed to.
package drill

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onepass/onepass/format/csv"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/function"
)

// Rewrite adds to a pass the views that list the records behind the rows of a view that have those keys.
// It returns them, in the order that they run. Each writes a CSV to standard output.
func Rewrite(pass *views.Pass, view *views.View, keys map[string]string) (listings []*views.View, err error) {
	if view.ExtractLimit > 0 {
		return nil, fmt.Errorf("view %s has an extract limit, so its rows cannot be traced to their records", view.Name)
	}
	known := origins{}
	add := func(v *views.View) *views.View {
		v.ID = pass.Views[len(pass.Views)-1].ID + 1
		pass.Views = append(pass.Views, v)
		return v
	}
	var pointers []*views.Table
	steps := trail(view)
	if err := checkExits(pass, steps); err != nil {
		return nil, err
	}
	for _, step := range steps {
		d := &driller{view: step, extracted: step.Extracted(), origins: known, keys: map[int]*views.Expr{}}
		if step != view {
			d.pointedTo = pointedTo(step, pointers)
		} else if err := d.addKeys(keys); err != nil {
			return nil, err
		}
		if step != steps[len(steps)-1] {
			pointers = append(pointers, d.pointers(add(new(views.View))))
		}
		if _, fromFiles := behind(step); !fromFiles {
			continue
		}
		// A view that no other reads is rewritten in place, which keeps an export's writes to pipes and tokens as they are.
		listing := step
		if isRead(pass, step) || step != view {
			listing = add(new(views.View))
		}
		if d.list(listing); d.writes == 0 {
			return nil, fmt.Errorf("view %s writes nothing", step.Name)
		}
		listings = append(listings, listing)
	}
	return listings, nil
}

// isRead reports whether another view reads a view's rows.
func isRead(pass *views.Pass, view *views.View) bool {
	return slices.ContainsFunc(views.FilesRead(pass.Views...), func(f *views.File) bool { return f.View == view })
}

// list makes a view into the listing of the records that are picked, and that come from files.
func (d *driller) list(into *views.View) {
	d.become(into, d.listingColumns(), func(from origin, values []*views.Expr) (*views.Expr, []*views.Expr) {
		if from.summary.Op == views.OpConstant && from.summary.Int.IsZero() {
			return views.Truth(true), d.row(from, values)
		}
		return views.Compare(from.summary, views.Equal, views.Integer(0)), d.row(from, values)
	})
	into.Outputs = []views.Output{{Format: views.CSV, Name: "drill.csv", Path: "-"}}
}

// pointers makes a view into the origins of the other records that are picked, and returns the table of those.
func (d *driller) pointers(into *views.View) *views.Table {
	number := views.Column{Name: "(origin)", Type: views.RecordNumber().Type, Area: views.DT}
	d.become(into, []views.Column{number, number}, func(from origin, _ []*views.Expr) (*views.Expr, []*views.Expr) {
		return views.Compare(from.summary, views.NotEqual, views.Integer(0)), []*views.Expr{from.summary, from.record}
	})
	first := len(d.view.Columns)
	return &views.Table{File: into.Rows(), Keys: []*views.Expr{into.RowValue(first), into.RowValue(first + 1)}, Duplicates: views.FirstDuplicate}
}

// pointedTo returns the condition that a record goes into a row of a summary that one of the tables points to.
func pointedTo(summary *views.View, pointers []*views.Table) *views.Expr {
	keys := []*views.Expr{views.Integer(int(summary.ID)), rowNumber(summary)}
	found := views.Truth(false)
	for _, table := range pointers {
		found = views.Or(found, views.Found(&views.Join{Lookup: table.File.Name, Table: table, Keys: keys}))
	}
	return found
}

// picker says of a write whether it is of the kind that is wanted, and which values to write after the view's own.
type picker func(from origin, values []*views.Expr) (wanted *views.Expr, more []*views.Expr)

// become gives a view the driller's logic, with other writes. So it has the old columns too, hidden, before some more.
func (d *driller) become(into *views.View, more []views.Column, pick picker) {
	columns := slices.Clone(d.view.Columns)
	for i := range columns {
		column := &columns[i]
		column.Hidden, column.Calculate, column.Function, column.Of = true, nil, views.NoFunction, nil
		column.Aggregate, column.Subtotal = views.NoAggregate, views.NoAggregate
	}
	var sources []views.Source
	for _, source := range d.view.Sources {
		source.Logic = d.rewrite(source.Logic, into, d.origins.of(source.File), pick)
		sources = append(sources, source)
	}
	*into = views.View{ID: into.ID, Name: d.view.Name, Kind: views.ExtractOnly, Sources: sources, Columns: append(columns, more...), At: d.view.At}
}

// placeColumns come before the view's own in the listing, and say where a record is.
var placeColumns = []string{"source_file", "record_number"}

type driller struct {
	view *views.View
	// extracted indexes the columns that the view takes from a record.
	extracted []int
	// keys holds the wanted values by place in the row; nil is the empty value.
	keys map[int]*views.Expr
	// pointedTo, for a summary behind the view that was asked for, takes the place of keys.
	pointedTo *views.Expr
	origins   origins
	writes    int
}

// values returns the values that the extracted columns have.
func (d *driller) values() (values []*views.Expr) {
	for _, index := range d.extracted {
		values = append(values, views.ColumnValue(index, d.view.Columns[index].Type))
	}
	return values
}

// listingColumns returns the columns of the listing.
func (d *driller) listingColumns() []views.Column {
	names := slices.Clone(placeColumns)
	for _, index := range d.extracted {
		names = append(names, d.view.Columns[index].Name)
	}
	var listed []views.Column
	for i, x := range d.row(d.origins.of(new(views.File)), d.values()) {
		listed = append(listed, views.Column{Name: names[i], Type: x.Type, Area: views.DT})
	}
	// Of the internal columns, only the values behind an average, a median or a distinct count are shown, under that column's name.
	for place, index := range d.extracted {
		c, shown := &d.view.Columns[index], &listed[len(placeColumns)+place]
		if c.Internal && (c.Aggregate == views.Sum || c.Aggregate == views.Values) {
			shown.Heading = c.Name[:strings.LastIndex(c.Name, " (")]
		} else {
			shown.Hidden = c.Internal
		}
	}
	for _, summed := range d.view.Summed() {
		listed[len(placeColumns)+summed.Place].Subtotal = views.Sum
	}
	return listed
}

// row returns the values to list for a write: where its record is, and then its columns, decoded if they are stored bytes.
func (d *driller) row(from origin, values []*views.Expr) []*views.Expr {
	row := []*views.Expr{from.file, from.record}
	for i, x := range values {
		if x.Type.Kind == value.KindBytes {
			format := d.view.Columns[d.extracted[i]].Format
			format.Date = ""
			if format.Length != x.Type.Width || format.Usage == value.Masked || format.Validate() != nil {
				format = value.Format{Length: x.Type.Width, Charset: x.Type.Charset}
			}
			x = views.Decode(x, format, x.Type.Collation).Faulting(views.Blank)
		}
		if c := &d.view.Columns[d.extracted[i]]; c.IsPartOfDate() {
			x, _ = function.Spell.Build(function.CallSite{}, x, views.Text(string(c.DateLook), x.Type.Collation)) // The reader has checked the layout.
		}
		row = append(row, x)
	}
	return row
}

func (d *driller) addKeys(keys map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		if err := d.addKey(name, keys[name]); err != nil {
			return err
		}
	}
	return nil
}

func (d *driller) addKey(name, text string) (err error) {
	var names []string
	for i, x := range d.row(d.origins.of(new(views.File)), d.values())[len(placeColumns):] {
		column := d.view.Columns[d.extracted[i]]
		if d.view.Kind == views.Summary && column.Area != views.SK {
			continue
		}
		if !column.Internal {
			names = append(names, column.Name)
		}
		if strings.EqualFold(column.Name, name) {
			if d.keys[len(placeColumns)+i], err = constantOf(text, x.Type, column.DateLook); err != nil {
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
	date, err := views.ParseDate(text, t.Grain)
	if err == nil && date.Type.Grain != t.Grain {
		err = errors.New("spell it as a CSV output does")
	}
	return date, err
}

// rewrite puts each of the view's own writes under a test of the keys, with the new columns added.
func (d *driller) rewrite(logic []views.Statement, into *views.View, from origin, pick picker) []views.Statement {
	logic = slices.Clone(logic)
	for i, statement := range logic {
		switch s := statement.(type) {
		case *views.If:
			logic[i] = &views.If{Condition: s.Condition, Then: d.rewrite(s.Then, into, from, pick), Else: d.rewrite(s.Else, into, from, pick)}
		case *views.Repeat:
			logic[i] = &views.Repeat{Call: s.Call, Logic: d.rewrite(s.Logic, into, from, pick)}
		case *views.Write:
			// An export's extract-only view writes its columns to datasets and pipes, as one record.
			own := s.To == d.view
			if !own && (len(d.view.Outputs) > 0 || s.Copy) {
				continue
			}
			d.writes++
			values := d.values()
			if own && s.Values != nil {
				values = s.Values
			}
			wanted, more := pick(from, values)
			if d.pointedTo != nil {
				wanted = views.And(wanted, d.pointedTo)
			}
			row := d.row(from, values)
			for _, place := range slices.Sorted(maps.Keys(d.keys)) {
				wanted = views.And(wanted, equals(row[place], d.keys[place]))
			}
			write := &views.Write{To: into, Values: slices.Concat(values, more), At: s.At}
			logic[i] = &views.If{Condition: wanted, Then: []views.Statement{write}}
			if !own {
				logic[i] = &views.If{Condition: views.Truth(true), Then: []views.Statement{logic[i], s}}
			}
		}
	}
	return logic
}

// equals tests a value against a key, which is nil for the empty value.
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
