package workbench

import (
	"cmp"
	"fmt"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// viewReader lowers one view.
type viewReader struct {
	*reader
	exported *export.View
	view     *views.View
	// stored has the format of each exported column's bytes in the extract record.
	stored []value.Format
	// summed marks the columns that the format phase totals or calculates with.
	summed []bool
	// A CT column's type is only as wide as the values assigned to it so far. readAs has the type that
	// each CT column had when logic first read it. If a later assignment widens that column, stale is
	// set, and the view's logic is lowered again.
	readAs map[int]value.Type
	stale  bool
	// ties indexes the column that orders records with equal keys; 0 is none.
	ties int
	// place says which part of the view is being lowered, for messages.
	place string
}

func (r *reader) lowerView(exported *export.View) *views.View {
	v := &viewReader{
		reader: r, exported: exported, summed: make([]bool, len(exported.Columns)),
		view: &views.View{ID: views.ViewID(exported.ID), Name: exported.Name, Kind: exported.Kind, ExtractLimit: exported.ExtractLimit, At: exported.At},
	}
	v.addColumns()
	if exported.Formatted() {
		v.addFormatPhase()
	}
	v.addSources()
	for v.stale {
		v.addSources()
	}
	switch {
	case !exported.Formatted():
	case v.view.ExtractFile == 0:
		// With no extract records, the format phase never hears of the view.
		v.view.Kind, v.view.Host, v.view.Keys = views.ExtractOnly, nil, nil
	default:
		v.addOutput()
		v.chooseAggregates()
	}
	return v.view
}

func (v *viewReader) addColumns() {
	dataTypes := v.dataTypes(v.exported)
	for _, c := range v.exported.Columns {
		stored := c.Stored()
		if c.Key != nil && stored.Decimals > 0 && v.repeatsDefect(c.At, fmt.Sprintf("z/OS drops the decimals of the sort key of column %d", c.Number)) {
			stored.Decimals = 0
		}
		t := zos.Bytes(stored.Length)
		switch c.Area {
		case views.DT:
			t, dataTypes = dataTypes[0], dataTypes[1:]
		case views.CT:
			// Only a detail file tells a record with no CT entries from one whose entries are zero.
			optional := v.exported.Kind == views.Detail && !v.exported.IsReport()
			// The type starts at its narrowest, and each assignment widens it.
			t = value.Type{Kind: value.KindNumber, Digits: 1, Optional: optional}
			stored = packedFormat(value.Type{Digits: zos.CalculatedDigits, Scale: v.rules.Decimals()})
		}
		name := cmp.Or(c.Heading(), fmt.Sprint("COL.", c.Number))
		v.view.Columns = append(v.view.Columns, views.Column{Name: name, Area: c.Area, Type: t, Format: c.Format, Hidden: c.Hidden})
		v.stored = append(v.stored, stored)
	}
}

// addSources lowers the logic of every source afresh.
func (v *viewReader) addSources() {
	v.view.Sources, v.readAs, v.stale = nil, map[int]value.Type{}, false
	for _, source := range v.exported.Sources {
		for _, file := range v.filesOf(source) {
			s := &scope{viewReader: v, source: source, record: recordOf(file)}
			if file.Pipe != nil {
				s.record = v.pipeRecord(file)
			}
			v.view.Sources = append(v.view.Sources, views.Source{File: file, Logic: s.logic()})
		}
	}
	v.place = ""
}

// widen widens a CT column's type so that it also holds the values of t.
func (v *viewReader) widen(column int, t value.Type) {
	held := &v.view.Columns[column].Type
	t.Optional = false
	*held = views.Unify(*held, t)
	if read, was := v.readAs[column]; was && read != *held {
		v.stale = true
	}
}

// parse parses some of the view's logic. It reports any syntax error, and then returns false.
func (v *viewReader) parse(logic export.Logic, context logictext.Context) ([]logictext.Statement, bool) {
	program, fault := logic.Parse(context)
	if fault != nil {
		v.report(*fault)
	}
	return program, fault == nil
}

// report adds a diagnostic about the part of the view that is being lowered.
func (v *viewReader) report(d views.Diagnostic) {
	where := fmt.Sprintf("view %d (%s)", v.exported.ID, v.exported.Name)
	if v.place != "" {
		where += ", " + v.place
	}
	d.Message = where + ": " + d.Message
	v.diagnostics = append(v.diagnostics, d)
}

func (v *viewReader) refuse(at views.Position, hint, format string, args ...any) {
	v.report(views.Diagnostic{At: at, Message: fmt.Sprintf(format, args...), Hint: hint})
}

func (v *viewReader) warn(at views.Position, hint, format string, args ...any) {
	v.report(views.Diagnostic{At: at, Message: fmt.Sprintf(format, args...), Hint: hint, Warning: true})
}

// DifferenceHint goes with each warning that strict rules give another result than z/OS.
const DifferenceHint = "strict rules give the right result; --rules mainframe gives z/OS's"

// warnOfDefect warns that strict rules do not repeat a defect of z/OS. An empty defect means that there is none.
func (v *viewReader) warnOfDefect(at views.Position, defect string) {
	if defect != "" && !v.settings.Mainframe {
		v.warn(at, DifferenceHint, "%s", defect)
	}
}

// repeatsDefect reports whether the run repeats a defect of z/OS, which mainframe rules do. Under strict rules it warns.
func (v *viewReader) repeatsDefect(at views.Position, defect string) bool {
	v.warnOfDefect(at, defect)
	return v.settings.Mainframe
}
