package workbench

import (
	"fmt"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// operand lowers a value of logic text.
func (s *scope) operand(e logictext.Expr) operand {
	switch e := e.(type) {
	case *logictext.Number:
		return operand{form: numeral, at: e.Position(), number: s.numeral(e)}
	case *logictext.String:
		return s.literal(e)
	case *logictext.Name:
		if e.Lookup != "" {
			return s.lookupField(e)
		}
		return s.field(e, s.record)
	case *logictext.ColumnRef:
		return s.columnRef(e)
	case *logictext.Cast:
		x := s.operand(e.X)
		x.format = cast(x.format, e.Casts)
		if e.Usage != nil {
			x.number = nil // the bytes now mean something else
		}
		return x
	case *logictext.Date:
		return s.parseDate(e.Text, e.Layout, e.Position())
	case *logictext.Clock:
		return s.clock(e)
	case *logictext.Unary:
		return s.signed(e)
	case *logictext.Call:
		return s.call(e)
	}
	operation := e.(*logictext.Binary)
	if operation.Op == logictext.Concatenate {
		return s.concatenation(operation)
	}
	return s.arithmetic(operation)
}

func cast(format value.Format, casts logictext.Casts) value.Format {
	if casts.Usage != nil {
		format.Usage = *casts.Usage
	}
	if casts.NoDate {
		format.Date = ""
	}
	return format
}

// field reads a field of the source's layout from a record.
func (s *scope) field(name *logictext.Name, record *views.Expr) operand {
	f := s.fieldOf(s.source.Record, name)
	if f == nil {
		return operand{}
	}
	x := s.fieldIn(record, f, name.Position())
	x.number = pipedNumber(record, f)
	return x
}

// fieldOf returns nil unless the record has a valid field of that name.
func (s *scope) fieldOf(record *export.Record, name *logictext.Name) *export.Field {
	f := record.Field(name.Field)
	if f == nil {
		_, hint := export.Named(record.Fields, name.Field)
		s.refuse(name.Position(), hint, "logical record %s has no field %s", record.Name, name.Field)
		return nil
	}
	if !s.checkValid(&f.Entity) {
		return nil
	}
	return f
}

// fieldIn is a field of a record's bytes.
func (r *reader) fieldIn(record *views.Expr, f *export.Field, at views.Position) operand {
	return operand{form: item, at: at, format: f.Format, read: func(offset, length int) *views.Expr {
		whole, offset := columnContaining(record, f.Offset+offset, length)
		if whole.Op == views.OpInput && offset == 0 && length == whole.Type.Width {
			return whole.Named(f.Name)
		}
		return r.withFaultRule(views.Slice(whole, offset, length, nil)).Named(f.Name).Placed(at)
	}}
}

func (s *scope) columnRef(e *logictext.ColumnRef) operand {
	column := e.Number - 1
	switch {
	case column >= len(s.exported.Columns):
		s.refuse(e.Position(), "", "there is no COL.%d: the view has %d columns", e.Number, len(s.exported.Columns))
		return operand{}
	case s.context == logictext.ExtractFilter:
		s.refuse(e.Position(), "test the field that the column comes from", "COL.%d has no value yet", e.Number)
		return operand{}
	case s.assigned[column]:
	case s.exported.Columns[column].Area == views.CT:
		s.warn(e.Position(), "", "COL.%d is read before it is assigned, and so is zero", e.Number)
	default:
		s.warn(e.Position(), "", "COL.%d is read before it is assigned, and so has the value of the record before", e.Number)
	}
	return s.columnOperand(column, e.Position())
}

// held returns a column's current value, in the column's own type.
func (s *scope) held(column int) *views.Expr {
	return views.ColumnValue(column, s.view.Columns[column].Type).Named(fmt.Sprint("COL.", column+1))
}

// columnOperand is what a column has stored so far.
func (s *scope) columnOperand(column int, at views.Position) operand {
	c, format := s.view.Columns[column], s.stored[column]
	held := s.held(column)
	if c.Area != views.CT {
		return itemOf(s.packed(held), format, at)
	}
	if _, read := s.readAs[column]; !read {
		s.readAs[column] = c.Type
	}
	if c.Type.Optional {
		held = views.Default(held, views.Integer(0))
	}
	o := itemOf(s.storeResult(held, format, zos.File, at), format, at)
	o.number = held
	return o
}

func (s *scope) call(e *logictext.Call) operand {
	switch e.Function {
	case logictext.Current:
		return s.operand(e.Args[0])
	case logictext.Prior:
		return s.field(e.Args[0].(*logictext.Name), views.Prior(s.record))
	case logictext.All, logictext.Repeat:
		return s.repetition(e)
	case logictext.Left, logictext.Right, logictext.Substring:
		return s.substring(e)
	}
	return s.span(e)
}
