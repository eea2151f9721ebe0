package importer

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// input is what a view of the pass file reads: a file, or else another view.
type input struct {
	file   *file
	feeder *part
}

func (in input) name() string {
	if in.file != nil {
		return in.file.name
	}
	return in.feeder.name
}

// branch rewrites the logic of one source of a view, for one of that source's inputs. It goes through
// the statements in order, holding for each column the expression that it has by then.
type branch struct {
	*view
	source *export.Source
	input  input
	// columns has the value of each column so far, and current indexes the one whose logic is in hand.
	columns []term
	current int
	// byNumber is set if the pass file can say COL.n, because that has the value that the export's logic reads.
	// Otherwise each COL.n is replaced by the column's expression at that point.
	byNumber bool
	// row, if set, gives COL.n in the logic of the format phase.
	row func(column int) term
}

// inputs returns what a source reads: its physical files on disk, and every view that feeds its pipes.
func (v *view) inputs(source *export.Source) (inputs []input) {
	var onDisk []*export.PhysicalFile
	for _, physical := range source.File.Files {
		switch {
		case physical.Writers != nil:
			for _, writer := range physical.Writers {
				inputs = append(inputs, v.feeders(v.view(writer), physical)...)
			}
			continue
		case physical.Exit != nil:
			v.differs("%s is read by the exit %s; the pass file reads the records that the exit would deliver from a file", physical.Name, physical.Exit.Module)
		case physical.Access != "":
			v.note(Whole, "%s has the access method %s, and must be unloaded to a file", physical.Name, physical.Access)
		}
		onDisk = append(onDisk, physical)
	}
	if onDisk != nil {
		f := v.file(source.Record, source.File, onDisk, false)
		if !f.isSource || source.File.ID < f.logical.ID {
			f.isSource, f.logical = true, source.File
		}
		inputs = append(inputs, input{file: f})
	}
	return inputs
}

// feeders returns the parts of another view that write to a pipe.
func (v *view) feeders(writer *view, pipe *export.PhysicalFile) (inputs []input) {
	if !slices.Contains(v.writers, writer) {
		v.writers, writer.readers = append(v.writers, writer), append(writer.readers, v)
	}
	if !writer.done {
		v.fail("it reads what it has itself written to %s", pipe.Name)
		return nil
	}
	for _, p := range writer.parts {
		if p.pipe == pipe {
			inputs = append(inputs, input{feeder: p})
		}
	}
	return inputs
}

// rewrite goes through the filter, the columns and the record logic, in the order that they run.
func (b *branch) rewrite() {
	filter, output := b.parse(b.source.Filter, logictext.ExtractFilter), b.parse(b.source.Output, logictext.RecordLogic)
	programs := make([][]logictext.Statement, len(b.source.Columns))
	b.byNumber = true
	for i, column := range b.source.Columns {
		programs[i] = b.parse(column.Logic, logictext.ColumnLogic)
		b.byNumber = b.byNumber && !actsBeyond(programs[i], i+1)
		b.columns = append(b.columns, b.unassigned(i))
	}
	// The record logic's conditions go into a where, which cannot use COL.n.
	b.byNumber = b.byNumber && !b.source.Output.Mentions("COL.")
	selected := b.filter(filter, always, logictext.Selects(filter))
	for i, program := range programs {
		b.current, b.place = i, "column "+b.columnNames[i]
		b.statements(program, selected)
	}
	b.place = ""
	b.statements(output, selected)
}

// actsBeyond reports whether a column's logic writes, or assigns to another column.
func actsBeyond(program []logictext.Statement, own int) bool {
	for statement := range logictext.Statements(program) {
		_, writes := statement.(*logictext.Write)
		if assign, assigns := statement.(*logictext.Assign); writes || assigns && assign.Column != 0 && assign.Column != own {
			return true
		}
	}
	return false
}

// unassigned is a column's value before any logic has run. Only the calculated area starts afresh for each record.
func (b *branch) unassigned(column int) term {
	c := b.exported.Columns[column]
	if c.Area == views.CT {
		return b.calculated(numeral("0"))
	}
	nothing, f := numeral("0"), c.Stored()
	if f.Usage == value.Text {
		nothing = literal("")
	}
	x := b.store(nothing, f, b.cells(c))
	x.unset = true
	return x
}

// filter returns the condition under which a record passes some statements of an extract filter. reached is
// the condition for getting to those statements. If mustSelect is set, a path without a SELECT drops the record.
func (b *branch) filter(program []logictext.Statement, reached term, mustSelect bool) term {
	passes := always
	for _, statement := range program {
		switch s := statement.(type) {
		case *logictext.If:
			c, here, decides := b.condition(s.Condition), both(reached, passes), mustSelect && logictext.Selects([]logictext.Statement{s})
			then, otherwise := b.filter(s.Then, both(here, c), decides), b.filter(s.Else, both(here, not(c)), decides)
			switch {
			case then.text == always.text:
				passes = both(passes, either(c, otherwise))
			case otherwise.text == always.text:
				passes = both(passes, either(not(c), then))
			default:
				passes = both(passes, either(both(c, then), both(not(c), otherwise)))
			}
		case *logictext.Select:
			passes = both(passes, b.selection(s))
		case *logictext.Write:
			b.write(s, both(reached, passes))
		}
	}
	if mustSelect && !logictext.Selects(program) {
		return never
	}
	return passes
}

func (b *branch) selection(s *logictext.Select) term {
	switch {
	case s.Condition == nil && s.Skip:
		return never
	case s.Condition == nil:
		return always
	case s.Skip:
		return not(b.condition(s.Condition))
	}
	return b.condition(s.Condition)
}

// statements rewrites column or record logic, which records reach under a condition.
func (b *branch) statements(program []logictext.Statement, reached term) {
	for _, statement := range program {
		switch s := statement.(type) {
		case *logictext.If:
			c, before := b.condition(s.Condition), slices.Clone(b.columns)
			b.statements(s.Then, both(reached, c))
			then := b.columns
			b.columns = before
			b.statements(s.Else, both(reached, not(c)))
			for i := range then {
				b.columns[i] = b.bounded(choose(c, then[i], b.columns[i]))
			}
		case *logictext.Assign:
			b.assign(s)
		case *logictext.Write:
			b.write(s, reached)
		}
	}
}

func (b *branch) assign(a *logictext.Assign) {
	column := b.current
	if a.Column != 0 {
		column = a.Column - 1
	}
	switch x := b.term(a.Value); {
	case column > b.current || column >= len(b.columns):
		b.fail("COL.%d cannot be assigned here", column+1)
	case b.exported.Columns[column].Area == views.CT:
		y := b.calculated(x)
		if x.form != result && !b.isTotalledOrCalculated(column) {
			y = y.orElse(numeral("0"))
		}
		b.columns[column] = y.withoutFallback()
	default:
		b.columns[column] = b.cell(x, column, a.Casts).withoutFallback()
	}
}

// withoutFallback returns the term with no fallback for its lookups, so that a failed lookup stops the run.
// Strict rules do the same where the zero would go into arithmetic or a total.
func (x term) withoutFallback() term {
	x.lookups = nil
	return x
}

// cell is what a value gives a sort key or a data column. A failed lookup gives blanks or zero, except in arithmetic.
func (b *branch) cell(x term, column int, casts logictext.Casts) term {
	c := b.exported.Columns[column]
	to := c.Stored()
	if b.dates[column] {
		// z/OS copies a field of the column's own format unread, so it may hold what is no date, such as 99999999.
		copied := x.isField && !zos.IsDateAssignment(x.format, to)
		if x.kind == date && x.form == item && !copied && x.lookups == nil && sameParts(x.format.Date, to.Date) && casts == (logictext.Casts{}) {
			to.Mask = ""
			return x.asItem(to)
		}
		b.dates[column], b.stale = false, true
	}
	if casts.NoDate {
		to.Date = ""
	}
	if casts.Usage != nil {
		to.Usage = *casts.Usage
	}
	if x.pieces != nil && to.Usage == value.Text {
		pieces := slices.Clone(x.pieces)
		for i := range pieces {
			pieces[i] = pieces[i].orElse(literal(""))
		}
		x = joined(pieces...)
		x.pieces = pieces
	}
	y := b.store(x, to, b.cells(c))
	if to.Usage != c.Stored().Usage {
		y = b.read([]term{y}, 0, c.Stored())
	}
	y.format.Date = c.Stored().Date
	switch {
	case x.form == result:
		return y
	case y.kind == number:
		return y.orElse(numeral("0"))
	case x.isText() || x.format.Date != "" && to.Date != "":
		return y.orElse(literal(""))
	}
	return y.orElse(term{form: filler, value: "0", format: value.Format{Length: 1}}.filled(to.Length))
}

// cells says which of z/OS's rules for masks and justification a column has.
func (v *view) cells(c *export.Column) zos.Output {
	if c.Area == views.SK {
		return zos.Key
	}
	return v.exported.Host.Media.Cells()
}

// readColumn is COL.n.
func (b *branch) readColumn(n int) term {
	if n > len(b.columns) {
		return b.fail("there is no COL.%d", n)
	}
	if b.row != nil {
		return b.row(n - 1)
	}
	x := b.columns[n-1]
	switch {
	case x.unset && n > b.current:
		return b.fail("COL.%d is read before it has its value, and so has the record before's", n)
	case x.unset:
		b.differs("COL.%d is blank or zero where its logic assigns nothing, and z/OS keeps the record before's value", n)
	}
	if b.byNumber && n <= b.current && !b.isFormattedNumber(n-1) {
		x = x.named(fmt.Sprint("COL.", n))
	}
	if x.unset = false; x.kind == number && b.exported.Columns[n-1].Area != views.CT {
		// The expression may have fewer decimals than the column. Reading the column as text needs them all.
		x.decimals = max(x.decimals, decimalsShown(x.format))
	}
	return x
}
