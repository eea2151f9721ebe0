package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// branch rewrites the logic of one source of a view.
type branch struct {
	*view
	source *export.Source
	// inputs name the file and the views that the source reads.
	// It reads a file if onDisk is set, and a pipe if it has writers.
	inputs  []string
	onDisk  bool
	writers []*view
	where   term
	// formulas go with the export's columns, as far as those have been rewritten.
	formulas []formula
	// byName makes COL.n the name of a column, as calculate and having need.
	byName bool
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
	if onDisk != nil {
		b.onDisk = true
		b.inputs = append(b.inputs, v.file(source.Record, source.File, onDisk).name)
	}
	filter := b.parse(source.Filter, logictext.ExtractFilter)
	b.where = both(b.filter(filter, logictext.Selects(filter)), b.writeCondition())
	for i, column := range source.Columns {
		b.formulas = append(b.formulas, b.formula(i, column.Logic))
	}
	return b
}

func (b *branch) addFeeders(pipe *export.PhysicalFile) {
	for _, exported := range pipe.Writers {
		feeder := b.importer.view(exported)
		if slices.Contains(b.writers, feeder) {
			continue
		}
		b.writers = append(b.writers, feeder)
		b.inputs = append(b.inputs, feeder.Name)
		b.feeders = append(b.feeders, feeder)
		feeder.readers = append(feeder.readers, b.view)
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
	for _, feeder := range b.writers {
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
	offset := f.Offset // from the start of the column in hand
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
			pieces = append(pieces, x.text)
			if offset+wanted.Length <= c.Format.Length {
				return joined(pieces, wanted)
			}
		}
		offset -= c.Format.Length
	}
	return term{}
}

// joined is a text field that is made of parts of columns.
func joined(pieces []string, f value.Format) term {
	x := term{text: strings.Join(pieces, " & "), kind: text, length: f.Length, code: f.Date}
	if len(pieces) > 1 {
		x.looseness = sum
	}
	return x
}

func (b *branch) columnRef(n int) term {
	if n > len(b.formulas) {
		return b.fail("COL.%d is read before it has its value", n)
	}
	held, c := b.formulas[n-1].term, b.exported.Columns[n-1]
	x := term{text: fmt.Sprint("COL.", n), kind: held.kind, length: held.length, decimals: held.decimals, code: held.code}
	switch calculated := strings.TrimSpace(c.Calculation.Text) != "" && b.exported.Formatted(); {
	case b.byName:
		x.text = b.columnNames[n-1]
	case calculated && !b.calculating:
		b.differs("COL.%d is read after its calculation, and on z/OS before it", n)
	}
	return x
}
