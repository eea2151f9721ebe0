// Package drill rewrites a view so that it lists the source records behind one of its rows.
package drill

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onepass/onepass/format/csv"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
)

// Rewrite turns a view into one that lists its own writes that have those keys.
// Its logic stays as it is, so the old columns stay too, hidden.
func Rewrite(view *views.View, keys map[string]string) error {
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
	*view = views.View{
		ID: view.ID, Name: view.Name, Kind: views.ExtractOnly, Sources: view.Sources, Columns: d.listingColumns(), At: view.At,
		Outputs: []views.Output{{Format: views.CSV, Name: "drill.csv", Path: "-"}},
	}
	return nil
}

// placeColumns come before the view's own in the listing, and say where a record is.
var placeColumns = []string{"source_file", "record_number"}

type driller struct {
	view *views.View
	// extracted indexes the columns that the view takes from a record.
	extracted []int
	// keys holds the wanted values by place in the row; nil is the empty value.
	keys   map[int]*views.Expr
	writes int
}

// values returns the values that the extracted columns have.
func (d *driller) values() (values []*views.Expr) {
	for _, index := range d.extracted {
		values = append(values, views.ColumnValue(index, d.view.Columns[index].Type))
	}
	return values
}

// listingColumns returns the view's own columns, hidden, and then those of the listing.
func (d *driller) listingColumns() []views.Column {
	hidden := slices.Clone(d.view.Columns)
	for i := range hidden {
		column := &hidden[i]
		column.Hidden, column.Calculate = true, nil
		column.Aggregate, column.Subtotal = views.NoAggregate, views.NoAggregate
	}
	names := slices.Clone(placeColumns)
	for _, index := range d.extracted {
		names = append(names, d.view.Columns[index].Name)
	}
	var listed []views.Column
	for i, x := range d.row(d.values()) {
		listed = append(listed, views.Column{Name: names[i], Type: x.Type, Area: views.DT})
	}
	for _, summed := range d.view.Summed() {
		listed[len(placeColumns)+summed.Place].Subtotal = views.Sum
	}
	return append(hidden, listed...)
}

// row returns the values to list for a write: where its record is, and then its columns, decoded if they are stored bytes.
func (d *driller) row(values []*views.Expr) []*views.Expr {
	row := []*views.Expr{views.SourceFile(value.ByCodePoint), views.RecordNumber()}
	for i, x := range values {
		if x.Type.Kind == value.KindBytes {
			format := d.view.Columns[d.extracted[i]].Format
			format.Date = ""
			if format.Length != x.Type.Width || format.Usage == value.Masked || format.Validate() != nil {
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
	for i, x := range d.row(d.values())[len(placeColumns):] {
		column := d.view.Columns[d.extracted[i]]
		if d.view.Kind == views.Summary && column.Area != views.SK {
			continue
		}
		names = append(names, column.Name)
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
			values := d.values()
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
