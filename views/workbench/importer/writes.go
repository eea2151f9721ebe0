package importer

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// target is where a WRITE sends its records, and what they are.
type target struct {
	dd string
	// pipe is set if other views read the records.
	pipe   *export.PhysicalFile
	writes logictext.WriteSource
	// formatted is set if the records go through the view's format phase.
	formatted bool
}

// copies reports whether the records are the input's own.
func (t target) copies() bool { return t.writes == logictext.SourceInput }

// part is a view of the pass file that stands for one WRITE. Several branches share a part if their WRITEs do the same.
type part struct {
	// branch is the first of the branches that share the part.
	*branch
	target
	name   string
	inputs []input
	where  term
	// values has a value for each of the export's columns, and then the titles of any sort keys.
	// If the part copies input records, values has instead the fields that its readers use.
	values []term
	// wanted lists those fields, if the part copies input records.
	wanted []*export.Field
}

// write adds a WRITE that records reach under a condition.
func (b *branch) write(w *logictext.Write, reached term) {
	p := &part{branch: b, target: b.target(w), inputs: []input{b.input}, where: reached}
	if !p.copies() {
		p.values = slices.Clone(b.columns)
		p.noteUnassigned()
	}
	if p.formatted {
		p.values = append(b.calculatedForEachRecord(p.values), b.titles()...)
	}
	b.addPart(p)
	if p.pipe != nil && p.pipe.Token {
		return
	}
	for i, c := range b.exported.Columns { // A write empties the calculated area.
		if c.Area == views.CT {
			b.columns[i] = b.unassigned(i)
		}
	}
}

func (b *branch) target(w *logictext.Write) target {
	exported := b.exported
	file, fault := b.export.Destination(exported, w)
	if fault != nil {
		b.fail("%s", fault.Message)
	}
	if w.Exit != nil {
		b.differs("its records do not pass through the write exit %s", w.Exit.Name)
	}
	t := target{dd: exported.DefaultDD(), writes: exported.Source(w)}
	switch {
	case file != nil:
		if t.dd = file.OutputDD; file.Pipe && file.Readers != nil {
			t.pipe = file
		}
		if file.Token {
			t.writes = logictext.SourceData
		}
	case t.writes == logictext.SourceView && exported.Formatted():
		t.formatted = true
	case w.Destination != logictext.ToDefault || t.writes == logictext.SourceView:
		t.dd = views.ExtractFileName(exported.WorkFileOf(w))
	}
	switch {
	case t.writes == logictext.SourceView && t.pipe != nil:
		b.fail("it writes extract records, with their binary prefix, to %s", t.pipe.Name)
	case t.writes == logictext.SourceView && !t.formatted:
		b.note(Whole, "%s gets the columns, in place of z/OS's extract records", t.dd)
	case t.copies() && t.pipe == nil:
		b.differs("%s lists the fields of the source, and z/OS copies the records as they are", t.dd)
	}
	return t
}

func (p *part) noteUnassigned() {
	for i, x := range p.values {
		if x.unset && (p.writes == logictext.SourceView || p.exported.Columns[i].Area == views.DT) {
			p.noteAt("column "+p.columnNames[i], Differs, "where its logic assigns nothing it is blank or zero, and z/OS keeps the record before's value, at first X'00'")
		}
	}
}

// addPart adds a part to the view. If an earlier part does the same, that part gains the input instead,
// unless that would change the order in which a record's WRITEs happen.
func (v *view) addPart(p *part) {
	in := p.inputs[0]
	sameValue := func(x, y term) bool {
		return x.text == y.text && x.format == y.format && x.digitsUnknown == y.digitsUnknown
	}
	for _, earlier := range slices.Backward(v.parts) {
		if slices.Contains(earlier.inputs, in) {
			break
		}
		if earlier.target == p.target && !p.copies() && (earlier.input.file == nil) == (in.file == nil) &&
			earlier.where.text == p.where.text && slices.EqualFunc(earlier.values, p.values, sameValue) {
			earlier.inputs = append(earlier.inputs, in)
			for i, x := range p.values {
				held := &earlier.values[i]
				held.unsigned, held.decimals = slices.Concat(held.unsigned, x.unsigned), max(held.decimals, x.decimals)
			}
			return
		}
	}
	v.parts = append(v.parts, p)
}

// dataColumns indexes the columns that WRITE(SOURCE=DATA) writes.
func (v *view) dataColumns() (columns []int) {
	for i, c := range v.exported.Columns {
		if c.Area == views.DT {
			columns = append(columns, i)
		}
	}
	return columns
}

// copied is a field of the input records that a part copies to a pipe. The part gains a column for it.
func (p *part) copied(f *export.Field) term {
	i := slices.Index(p.wanted, f)
	if i < 0 {
		x := p.field(f)
		if x.isField && f.Format.Usage == value.Zoned && f.Format.Signed {
			x.digitsUnknown = "z/OS has its sign in the last digit"
		}
		i, p.wanted, p.values = len(p.wanted), append(p.wanted, f), append(p.values, x)
	}
	x := p.values[i].named(p.wantedName(i))
	if f.Format.Usage == value.Edited {
		x.format.Mask, x.digitsUnknown = value.EditedMask(f.Format.Decimals, true), "a view's rows do not say how an edited number was spelled"
	}
	return x
}

// wantedName names a column of a part that copies input records. The part's readers may use different
// layouts, so two fields can have one name. The later field then gets its ID as a suffix.
func (p *part) wantedName(i int) string {
	name := p.fieldName(p.wanted[i])
	if slices.ContainsFunc(p.wanted[:i], func(f *export.Field) bool { return p.fieldName(f) == name }) {
		return fmt.Sprint(name, "_", p.wanted[i].ID)
	}
	return name
}
