package workbench

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// scope lowers the extract logic of one source of a view, for one file.
type scope struct {
	*viewReader
	source *export.Source
	// record is the event record's bytes.
	record  *views.Expr
	context logictext.Context
	// column indexes the column whose logic is being lowered; in record logic it is the last.
	column int
	// assigned marks the columns that the logic so far assigns for some records.
	// alwaysAssigned marks the columns that it assigns for every record.
	assigned, alwaysAssigned []bool
	// writes counts the WRITEs so far.
	writes int
	// unparsed is set once some logic has a syntax error, which may hide anything.
	unparsed bool
}

// logic lowers the filter, the columns and the record logic, in the order that they run.
func (s *scope) logic() []views.Statement {
	count := len(s.exported.Columns)
	s.assigned, s.alwaysAssigned = make([]bool, count), make([]bool, count)
	s.place, s.column = "extract filter", -1
	filter := s.program(s.source.Filter, logictext.ExtractFilter)
	var body []views.Statement
	for i, column := range s.source.Columns {
		s.place, s.column = fmt.Sprint("column ", i+1), i
		body = append(body, s.program(column.Logic, logictext.ColumnLogic)...)
		body = append(body, s.title(column)...)
	}
	s.place = "record logic"
	body = append(body, s.program(s.source.Output, logictext.RecordLogic)...)
	if s.writes == 0 && !s.unparsed {
		s.refuse(s.source.Output.At, "add one, such as WRITE(SOURCE=DATA,DEST=DEFAULT)", "the source has no WRITE")
	}
	return slices.Concat(filter, s.unassigned(), body)
}

func (s *scope) program(logic export.Logic, context logictext.Context) []views.Statement {
	program, parsed := s.parse(logic, context)
	s.context = context
	s.unparsed = s.unparsed || !parsed
	lowering := logictext.Lowering{Condition: s.condition, Assign: s.assign, Write: s.write}
	if context == logictext.ExtractFilter {
		return lowering.Program(program)
	}
	// Statements are lowered one at a time, because each needs alwaysAssigned as the earlier ones left it.
	var lowered []views.Statement
	for i := range program {
		statement := lowering.Program(program[i : i+1])
		for _, column := range assignedOnEveryPath(statement) {
			if column < len(s.alwaysAssigned) {
				s.alwaysAssigned[column] = true
			}
		}
		lowered = append(lowered, statement...)
	}
	return lowered
}

// assignedOnEveryPath lists the columns that every path through some logic assigns.
func assignedOnEveryPath(logic []views.Statement) (columns []int) {
	for _, statement := range logic {
		switch s := statement.(type) {
		case *views.Assign:
			columns = append(columns, s.Column)
		case *views.If:
			otherwise := assignedOnEveryPath(s.Else)
			columns = append(columns, slices.DeleteFunc(assignedOnEveryPath(s.Then), func(c int) bool { return !slices.Contains(otherwise, c) })...)
		}
	}
	return columns
}

// unassigned warns of each column that can keep its last value. A column that is never assigned
// always holds X'00'. The returned logic assigns that, so the column needs no state and threads can share the file.
func (s *scope) unassigned() (logic []views.Statement) {
	for i, c := range s.exported.Columns {
		s.place = fmt.Sprint("column ", c.Number)
		at := s.source.Columns[i].Logic.At
		if at.File == "" {
			at = c.At
		}
		switch {
		case s.unparsed || s.alwaysAssigned[i] || c.Area == views.CT:
		case s.assigned[i]:
			s.warn(at, "give each IF an ELSE, which also lets threads share a file", "a record for which the logic stores nothing keeps the value of the record before")
		default:
			s.warn(at, "", "the column is never assigned, and holds X'00'")
			logic = append(logic, &views.Assign{Column: i, Value: constant(make([]byte, s.stored[i].Length))})
		}
	}
	return logic
}

// title looks up the title of the current column's sort key, if it has one.
func (s *scope) title(source export.ColumnSource) []views.Statement {
	key := slices.Index(s.exported.Keys, s.exported.Columns[s.column].Key)
	if key < 0 || s.view.Host == nil || s.view.Host.Keys[key].Title == 0 {
		return nil
	}
	column, at := s.view.Host.Keys[key].Title, source.Logic.At
	length := s.view.Columns[column].Type.Width
	title := constant(padded(s.encode("NO TITLE FOUND", at), length))
	switch lookup := source.TitleLookup; {
	case lookup == nil:
		s.warn(at, "", "the sort key has a title, but this source has no lookup for it")
	case !s.checkValid(&lookup.Entity):
	case source.Title.Record != lookup.Target():
		s.refuse(at, "", "the sort key's title %s is not a field of what lookup %s finds", source.Title.Name, lookup.Name)
	default:
		if found := s.lookedUp(lookup, source.Title, &logictext.Name{}, at); found.form == item {
			title = views.Otherwise(found.fitted(length), title)
		}
	}
	return []views.Statement{&views.Assign{Column: column, Value: title}}
}
