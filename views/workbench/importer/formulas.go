package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// formula is how a column gets its value.
type formula struct {
	// term is the value, or for logic of several statements just its kind.
	term
	// keys are value or logic, and any default.
	keys entry
}

// formula rewrites a column's logic, or its calculation if it has one.
func (b *branch) formula(i int, extract export.Logic) formula {
	c := b.exported.Columns[i]
	b.place = "column " + b.columnNames[i]
	defer func() { b.place, b.byName, b.calculating = "", false, false }()
	program := b.program(c, extract)
	var values []term
	lines := b.statements(program, c, &values)
	f := formula{term: b.unify(values, c)}
	key, spelled := "logic", strings.Join(lines, "\n")
	if len(lines) == 1 && len(values) == 1 {
		key, spelled = "value", values[0].text
	}
	if b.byName {
		key = "calculate"
	}
	f.keys.set(key, logic(spelled))
	if b.needsDefault(c, program, values) {
		f.keys.set("default", defaults[f.kind])
	}
	b.round(&f, c)
	return f
}

var defaults = map[kind]string{text: `""`, number: "0", date: "null"}

// program returns the logic that gives a column its value in the end, and readies the branch to rewrite it.
func (b *branch) program(c *export.Column, extract export.Logic) []logictext.Statement {
	program := b.parse(extract, logictext.ColumnLogic)
	if calculation := b.calculation(c); calculation != nil {
		b.calculating, b.byName = true, b.onFinishedRows(c)
		if !logictext.AlwaysAssigns(calculation) {
			b.fail("its calculation can leave the extracted value in place")
		}
		return calculation
	}
	if program != nil {
		return program
	}
	b.differs("it is never assigned, and is blank or zero in place of X'00'")
	var nothing logictext.Expr = &logictext.Number{Text: "0"}
	if c.Format.Usage == value.Text {
		nothing = &logictext.String{}
	}
	return []logictext.Statement{logictext.NewAssign(nothing)}
}

// needsDefault reports whether a column can go without a value where strict rules would not stop.
// Under them a failed lookup gives a blank or zero cell, but never a zero to reckon with.
func (b *branch) needsDefault(c *export.Column, program []logictext.Statement, values []term) bool {
	lookedUp := slices.ContainsFunc(values, func(x term) bool { return x.lookedUp })
	mustBeFound := lookedUp && c.Area == views.CT || slices.ContainsFunc(values, func(x term) bool { return x.lookedUp && x.reckoned })
	if logictext.AlwaysAssigns(program) {
		return lookedUp && !mustBeFound
	}
	if c.Area != views.CT {
		b.differs("where its logic assigns nothing it is blank or zero, and z/OS keeps the record before's value")
	}
	if mustBeFound {
		b.differs("its default also stands in for a failed lookup, where strict rules stop")
	}
	return true
}

func (v *view) calculation(c *export.Column) []logictext.Statement {
	if !v.exported.Formatted() {
		return nil
	}
	return v.parse(c.Calculation, logictext.FormatCalculation)
}

// onFinishedRows reports whether a column's calculation is a pass file's calculate.
// The others are made for each record, and then summed.
func (v *view) onFinishedRows(c *export.Column) bool {
	return v.exported.Kind == views.Detail || c.Host.Subtotal == views.HostBreakCalc
}

// statements rewrites a column's logic, and gathers the values that it assigns.
func (b *branch) statements(program []logictext.Statement, c *export.Column, values *[]term) (lines []string) {
	for _, statement := range program {
		switch s := statement.(type) {
		case *logictext.If:
			lines = append(lines, nested("IF "+b.condition(s.Condition).text+" THEN", b.statements(s.Then, c, values))...)
			if s.Else != nil {
				lines = append(lines, nested("ELSE", b.statements(s.Else, c, values))...)
			}
			lines = append(lines, "ENDIF")
		case *logictext.Assign:
			x, target := b.stored(b.term(s.Value), c), "COLUMN"
			if s.Column != 0 && s.Column != c.Number || s.Casts != (logictext.Casts{}) {
				target = fmt.Sprint("COL.", cmp.Or(s.Column, c.Number))
				b.fail("a column's logic can give a value only to that column, and without a cast")
			}
			lines = append(lines, target+" = "+x.text)
			*values = append(*values, x)
		default:
			lines = append(lines, "WRITE(...)")
			b.fail("a pass file cannot WRITE from a column")
		}
	}
	return lines
}

// stored is a value as a column would hold it.
func (b *branch) stored(x term, c *export.Column) term {
	to := c.Stored()
	switch {
	case c.Area == views.CT:
		return b.numeric(x)
	case to.Date != "" && x.kind == date:
		from, _ := x.code.Grain()
		if grain, whole := to.Date.Grain(); !whole || to.Date.Parts()&value.PartLongMonth != 0 {
			b.differs("a pass file has no date such as %s, so it is the whole date", to.Date)
		} else if grain != from && c.Area != views.SK && b.pipe != nil {
			b.differs("it is shown as %s, but keeps the precision of %s", to.Date, x.code)
		}
		return x
	case to.Date != "" && x.code != "" && x.code != to.Date:
		b.differs("a pass file cannot turn %s into %s, so it stays as it is", x.code, to.Date)
	case x.kind == date && x.stored == nil:
		b.differs("it is a date, and z/OS stores its digits")
		return x
	}
	x = x.undated()
	if to.Usage != value.Text {
		return b.numeric(x)
	}
	x = x.quoted()
	if x.kind == number {
		b.differs("it is a number, and z/OS stores its digits as text, with leading zeros")
	} else if to.Justify != value.Left && c.Area == views.DT && !x.constant {
		b.differs("its text is not justified")
	}
	return x.cut(to.Length)
}

// unify describes a column that is given all these values.
func (v *view) unify(values []term, c *export.Column) term {
	x := term{length: c.Stored().Length, code: c.Stored().Date}
	for _, y := range values {
		if x.kind != unknown && y.kind != unknown && x.kind != y.kind {
			v.fail("its logic gives it values of different kinds")
		}
		x.kind, x.decimals = cmp.Or(x.kind, y.kind), max(x.decimals, y.decimals)
	}
	return x
}

// round gives a number the decimals that z/OS shows, and notes where it would round otherwise.
func (b *branch) round(f *formula, c *export.Column) {
	if f.kind != number {
		return
	}
	shown, mask := c.Stored().Decimals, b.mask(c)
	if mask != "" && c.Area != views.SK {
		shown = mask.Decimals()
	}
	switch natural := f.decimals; {
	case natural == shown:
		return
	case natural < shown:
	case c.Area == views.CT && !b.byName:
		// Totals are of the unrounded values.
		shown = min(natural, zos.CalculatedDecimals)
		b.differs("it has %d decimals, and z/OS rounds them off as it writes the row", shown)
	case mask == "" || c.Area != views.DT || c.Format.Usage != value.Masked && c.Format.Usage != value.Edited:
		b.differs("it is rounded half away from zero, and z/OS rounds half to even or cuts")
	}
	f.decimals = shown
	f.keys.set("decimals", strconv.Itoa(shown))
}
