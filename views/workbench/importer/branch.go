package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// branch rewrites the logic of one source of a view.
type branch struct {
	*view
	source *export.Source
	// inputs name the file and the views that the source reads.
	inputs  []string
	onDisk  bool
	feeders []*view
	where   term
	// formulas go with the export's columns, as far as those have been rewritten.
	formulas []formula
	// byName makes COL.n the name of a column, as calculate and having need.
	byName bool
}

// formula is how a column gets its value.
type formula struct {
	// term is the value, or for logic of several statements just its kind.
	term
	// keys are value or logic, and any default.
	keys entry
}

func (v *view) branch(source *export.Source) *branch {
	b := &branch{view: v, source: source}
	var onDisk []*export.PhysicalFile
	for _, physical := range source.File.Files {
		switch {
		case physical.Writers != nil:
			b.addFeeders(physical)
			continue
		case physical.Exit != nil:
			b.differs("%s is read by the exit %s; the pass file reads the records that the exit would deliver from a file", physical.Name, physical.Exit.Module)
		case physical.Access != "":
			b.note(Whole, "%s has the access method %s, and must be unloaded to a file", physical.Name, physical.Access)
		}
		onDisk = append(onDisk, physical)
	}
	if b.onDisk = onDisk != nil; b.onDisk {
		b.inputs = append(b.inputs, v.file(source.Record, source.File, onDisk).name)
	}
	filter := b.parse(source.Filter, logictext.ExtractFilter)
	b.where = both(b.filter(filter, selects(filter)), b.writeCondition())
	for i, column := range source.Columns {
		b.formulas = append(b.formulas, b.formula(i, column.Logic))
	}
	return b
}

func (b *branch) addFeeders(pipe *export.PhysicalFile) {
	for _, exported := range pipe.Writers {
		if feeder := b.importer.view(exported); !slices.Contains(b.feeders, feeder) {
			b.feeders, b.inputs = append(b.feeders, feeder), append(b.inputs, feeder.Name)
			feeder.readers, b.view.feeders = append(feeder.readers, b.view), append(b.view.feeders, feeder)
		}
	}
}

// writeCondition is the condition of the source's one WRITE, if that has one.
func (b *branch) writeCondition() term {
	program, condition := b.parse(b.source.Output, logictext.RecordLogic), always
	for len(program) == 1 {
		s, ok := program[0].(*logictext.If)
		if !ok {
			return condition
		}
		if s.Else != nil {
			break
		}
		program, condition = s.Then, both(condition, b.condition(s.Condition))
	}
	b.fail("its record logic is not one WRITE: make a view of each, with the condition as its where")
	return always
}

// field reads a field of the source's layout. From a pipe, that is a column of each feeder.
func (b *branch) field(f *export.Field) term {
	var found []term
	if b.onDisk {
		x := termOf(b.fieldName(f), declared(f))
		x.code = f.Format.Date
		found = append(found, x)
	}
	for _, feeder := range b.feeders {
		x := feeder.piped(f)
		if x.looseness == sum {
			b.differs("field %s spans columns, which & joins without their trailing blanks", f.Name)
		}
		found = append(found, x)
	}
	if len(found) == 0 || slices.ContainsFunc(found, func(x term) bool { return x.kind == unknown || x.kind != found[0].kind || x.text != found[0].text }) {
		b.fail("field %s is not a like column of each view that feeds %s", f.Name, b.source.File.Name)
		return term{text: b.fieldName(f)}
	}
	x := found[0]
	for _, other := range found {
		x.decimals = max(x.decimals, other.decimals)
	}
	return x
}

// piped is a field of the records that the view writes to a pipe. Its kind is unknown if no column holds it as it is.
func (v *view) piped(f *export.Field) term {
	offset := f.Offset
	var pieces []string
	for i, c := range v.exported.Columns {
		if c.Area != views.DT || len(v.kinds) <= i {
			continue
		}
		x, wanted := v.kinds[i], f.Format
		x.text, x.code = v.columnNames[i], wanted.Date
		whole := offset == 0 && wanted.Length == c.Format.Length && wanted.Usage == c.Format.Usage
		switch {
		case whole && x.kind == date && wanted.Date == c.Format.Date, whole && x.kind == text:
			return x
		case whole && x.kind == number && wanted.Usage != value.Text && wanted.Usage != value.Masked && wanted.Decimals == c.Format.Decimals && wanted.Date == "":
			return x
		case offset >= c.Format.Length:
		case x.kind != text || wanted.Usage != value.Text:
			return term{}
		default:
			if start, end := max(offset, 0), min(offset+wanted.Length, c.Format.Length); end-start < c.Format.Length {
				x = x.part(start+1, end-start)
			}
			if pieces = append(pieces, x.text); offset+wanted.Length <= c.Format.Length {
				return term{text: strings.Join(pieces, " & "), kind: text, length: wanted.Length, code: wanted.Date, looseness: sum * min(len(pieces)-1, 1)}
			}
		}
		offset -= c.Format.Length
	}
	return term{}
}

func (b *branch) columnRef(n int) term {
	if n > len(b.formulas) {
		return b.fail("COL.%d is read before it has its value", n)
	}
	x, c := b.formulas[n-1].term, b.exported.Columns[n-1]
	x.text, x.looseness, x.stored, x.constant, x.lookedUp = fmt.Sprint("COL.", n), tight, nil, false, false
	switch calculated := strings.TrimSpace(c.Calculation.Text) != "" && b.exported.Kind != views.ExtractOnly; {
	case b.byName:
		x.text = b.columnNames[n-1]
	case calculated && !b.calculating:
		b.differs("COL.%d is read after its calculation, and on z/OS before it", n)
	}
	return x
}

// formula rewrites a column's logic, or its calculation if it has one.
func (b *branch) formula(i int, extract export.Logic) formula {
	c := b.exported.Columns[i]
	b.place = "column " + b.columnNames[i]
	defer func() { b.place, b.byName, b.calculating = "", false, false }()
	program, key := b.parse(extract, logictext.ColumnLogic), "value"
	if calculation := b.calculation(c); calculation != nil {
		if program, b.calculating = calculation, true; b.onFinishedRows(c) {
			b.byName, key = true, "calculate"
		}
		if !logictext.AlwaysAssigns(program) {
			b.fail("its calculation can leave the extracted value in place")
		}
	}
	if program == nil {
		b.differs("it is never assigned, and is blank or zero in place of X'00'")
		program, _ = export.Logic{Text: map[bool]string{true: `COLUMN = ""`, false: "COLUMN = 0"}[c.Format.Usage == value.Text]}.Parse(logictext.ColumnLogic)
	}
	var values []term
	lines := b.statements(program, c, &values)
	f := formula{term: b.unify(values, c)}
	switch {
	case len(program) == 1 && len(lines) == 1 && len(values) == 1:
		f.keys.set(key, logic(values[0].text))
	case key == "value":
		key = "logic"
		fallthrough
	default:
		f.keys.set(key, logic(strings.Join(lines, "\n")))
	}
	partial := !logictext.AlwaysAssigns(program)
	if partial && c.Area != views.CT {
		b.differs("where its logic assigns nothing it is blank or zero, and z/OS keeps the record before's value")
	}
	// As under strict rules, a failed lookup gives a blank or zero cell, but never a zero to reckon with.
	lookedUp := slices.ContainsFunc(values, func(x term) bool { return x.lookedUp })
	needed := lookedUp && c.Area == views.CT || slices.ContainsFunc(values, func(x term) bool { return x.lookedUp && x.reckoned })
	if partial && needed {
		b.differs("its default also stands in for a failed lookup, where strict rules stop")
	}
	if partial || lookedUp && !needed {
		f.keys.set("default", map[kind]string{text: `""`, number: "0", date: "null"}[f.kind])
	}
	b.round(&f, c)
	return f
}

func (v *view) calculation(c *export.Column) []logictext.Statement {
	if v.exported.Kind == views.ExtractOnly {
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
			lines = append(append(lines, "IF "+b.condition(s.Condition).text+" THEN"), indented("  ", b.statements(s.Then, c, values))...)
			if s.Else != nil {
				lines = append(append(lines, "ELSE"), indented("  ", b.statements(s.Else, c, values))...)
			}
			lines = append(lines, "ENDIF")
		case *logictext.Assign:
			x, target := b.stored(b.term(s.Value), c), "COLUMN"
			if s.Column != 0 && s.Column != c.Number || s.Casts != (logictext.Casts{}) {
				target = fmt.Sprint("COL.", cmp.Or(s.Column, c.Number))
				b.fail("a column's logic can give a value only to that column, and without a cast")
			}
			lines, *values = append(lines, target+" = "+x.text), append(*values, x)
		default:
			lines = append(lines, "WRITE(...)")
			b.fail("a pass file cannot WRITE from a column")
		}
	}
	return lines
}
