package passfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/records/parquet"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// A Parquet file is declared as a CSV is, except that its footer supplies whatever `fields` leaves
// out. A number or date that needs no reading as text then comes straight from the file: see typeInputs.

// isoLayouts are those in which package parquet spells times.
var isoLayouts = map[value.Grain]string{value.MicroMoment: "CCYY-MM-DDTHH:NN:SS.FFFFFF", value.MicroClock: "HH:NN:SS.FFFFFF"}

// describeParquet completes the file's fields from its columns, which it returns. They are nil if no file could say.
func (f *file) describeParquet(bindings []views.Binding) []parquet.Column {
	var declared, bound []string
	for _, path := range f.spec.Paths {
		path.value = f.interpolate(path)
		declared = append(declared, path.path())
	}
	slices.Sort(declared)
	for _, b := range bindings {
		bound = append(bound, b.Path)
	}
	// Rejects are kept as CSV, and are read back by the columns of the files that the pass names.
	if slices.ContainsFunc(bound, isCSV) {
		if slices.ContainsFunc(bound, func(path string) bool { return !isCSV(path) }) {
			f.errorf(f.name.at, "--dd gives file %s both a CSV and a Parquet file", f.name.value)
		}
		f.framing.Container, bound = records.Delimited, nil
	}
	if bound = slices.DeleteFunc(bound, func(path string) bool { return path == "" }); len(bound) == 0 {
		bound = declared
	}
	columns, err := f.parquetColumns(bound)
	untyped := func(spec fieldSpec) bool { return !spec.Type.given() && !spec.Date.given() }
	switch {
	case err != nil && (len(f.spec.Fields) == 0 || slices.ContainsFunc(f.spec.Fields, untyped)):
		f.errorf(f.name.at, "file %s takes the names and types of its fields from its data, but: %v", f.name.value, err)
		f.broken, f.spec.bad = true, true
	case len(f.spec.Fields) == 0:
		f.listColumns(columns)
	}
	for i := range f.spec.Fields {
		if columns != nil && !f.spec.Fields[i].bad {
			f.completeField(&f.spec.Fields[i], columns)
		}
	}
	return columns
}

func isCSV(path string) bool { return formatOfPath(path) == views.CSV }

func (f *file) parquetColumns(patterns []string) ([]parquet.Column, error) {
	ctx, inputs := context.Background(), cmp.Or[store.Inputs](f.settings.Inputs, store.NewLocal())
	var paths []string
	for _, pattern := range patterns {
		matches := []string{pattern}
		if store.IsPattern(pattern) {
			var err error
			if matches, err = inputs.Glob(ctx, pattern); err != nil || len(matches) == 0 {
				return nil, cmp.Or(err, fmt.Errorf("no file matches %s", pattern))
			}
		}
		paths = append(paths, matches...)
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("it has no paths: give it some, or run with --dd %s=PATH", f.name.value)
	}
	columns, err := parquet.Columns(ctx, inputs, paths)
	if fault, ok := errors.AsType[*records.Error](err); ok && errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no file %s; paths in a pass file are relative to it, and --dd NAME=PATH binds another", fault.Path)
	}
	return columns, err
}

// listColumns makes a field of each column that can be read.
func (f *file) listColumns(columns []parquet.Column) {
	at, taken := f.name.at, map[string]bool{}
	for i, column := range columns {
		if column.Unreadable != "" {
			if i == 0 || column.Name != columns[i-1].Name {
				f.errorf(at, "column %s of file %s is %s, and is left out", column.Name, f.name.value, column.Unreadable).Warning = true
			}
			continue
		}
		// A dot would make the name that of a lookup's field.
		base := strings.Map(func(r rune) rune {
			if r == '.' || unicode.IsControl(r) {
				return '_'
			}
			return r
		}, column.Name)
		if strings.TrimSpace(base) == "" || len(base) > maxNameLength-8 {
			base = fmt.Sprint("column_", i+1)
		}
		name := base
		for n := 2; taken[foldName(name)]; n++ {
			name = fmt.Sprint(base, "_", n)
		}
		taken[foldName(name)] = true
		spec := fieldSpec{mapping: place{at: at}, Name: impliedText(at, name), Header: impliedText(at, column.Name)}
		if column.Name == "" || parquet.Find(columns, records.Field{Header: column.Name}) != i {
			spec.Column = number{place{at: at}, i + 1}
		}
		f.spec.Fields = append(f.spec.Fields, spec)
	}
}

// completeField gives a field the type of its column, as far as it states none.
func (f *file) completeField(spec *fieldSpec, columns []parquet.Column) {
	field := records.Field{Header: cmp.Or(spec.Header.value, spec.Name.value), Column: spec.Column.value}
	i := parquet.Find(columns, field)
	switch {
	case i < 0:
		f.errorf(spec.Name.at, "the Parquet file has no column %s", field.Header).Hint = "it has " + parquet.Names(columns)
	case columns[i].Unreadable != "":
		f.errorf(spec.Name.at, "column %s is %s, and cannot be read", columns[i].Name, columns[i].Unreadable)
	}
	if spec.bad = i < 0 || columns[i].Unreadable != ""; spec.bad || spec.Date.given() {
		return
	}
	at, t := spec.Name.at, columns[i].Type
	switch {
	case spec.Type.given():
	case t.Kind == value.KindNumber || spec.Decimals.given():
		spec.Type = impliedText(at, "number")
	case t.Kind == value.KindReal:
		spec.Type = impliedText(at, "float")
	case t.Kind == value.KindDate && t.Grain == value.Day:
		spec.Type = impliedText(at, "date")
	case t.Kind == value.KindDate:
		spec.Date = impliedText(at, isoLayouts[t.Grain])
	}
	if spec.Type.value == "number" && !spec.Decimals.given() {
		spec.Decimals = number{place{at: at}, t.Scale}
	}
}

// typeInputs has the reader give each number and date as one, where that is what reading its text would come to.
func (f *file) typeInputs(columns []parquet.Column) {
	for _, field := range f.listed {
		if field.bad || !field.stored() || f.framing.Container != records.Parquet {
			continue
		}
		stored, format := &f.framing.Fields[field.offset], field.format
		i := parquet.Find(columns, *stored)
		if i < 0 || format.Empty != "" || format.NoPoint != 0 || !format.Signed && format.Usage == value.Numeral {
			continue
		}
		has, wants := columns[i].Type, format.Type()
		switch {
		case has.Kind != wants.Kind:
		case has.Kind == value.KindNumber && has.Scale <= wants.Scale && format.Decimals >= 0:
			has.Digits, has.Scale = min(has.Digits+wants.Scale-has.Scale, value.MaxDigits), wants.Scale
			stored.Type = &has
			field.typed = views.Input(1+field.offset, has).Named(field.label())
		case has.Kind == value.KindDate && has.Grain.Dateless() == wants.Grain.Dateless() && f.policy(field) == views.Fail:
			stored.Type = &has
			field.typed = views.Regrain(views.Input(1+field.offset, has), wants.Grain).Named(field.label())
		}
	}
}
