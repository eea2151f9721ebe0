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

// note names something that is not carried over, once.
func (v *view) note(fate Fate, format string, args ...any) {
	note := Note{fate, fmt.Sprintf(format, args...)}
	if v.place != "" {
		note.Text = v.place + ": " + note.Text
	}
	if !slices.Contains(v.Notes, note) {
		v.Notes = append(v.Notes, note)
	}
}

func (v *view) differs(format string, args ...any) { v.note(Differs, format, args...) }

// fail leaves the view out, and returns a term to go on with.
func (v *view) fail(format string, args ...any) term {
	v.note(LeftOut, format, args...)
	return term{text: "?"}
}

// inherit passes on to a view what became of those that feed it, however far back.
func (v *view) inherit() {
	seen := map[*view]bool{}
	for queue := slices.Clone(v.feeders); len(queue) > 0; queue = queue[1:] {
		feeder := queue[0]
		if seen[feeder] {
			continue
		}
		seen[feeder] = true
		if feeder.Fate() > v.Fate() {
			v.note(feeder.Fate(), "it is fed by %s; see there", feeder.Name)
		}
		queue = append(queue, feeder.feeders...)
	}
}

// noteWrites finds where the view writes, which must be one place.
func (v *view) noteWrites() {
	writes := v.exported.Writes
	for _, w := range writes {
		source := v.exported.Source(w.Write)
		switch {
		case w.Exit != nil:
			v.differs("its records do not pass through the write exit %s", w.Exit.Name)
		case w.File != writes[0].File || w.Extract != writes[0].Extract || source != v.exported.Source(writes[0].Write):
			v.fail("it writes to several places: make a view for each")
		case (source == logictext.SourceView) != v.exported.Formatted() || source == logictext.SourceView && w.File != nil:
			v.fail("WRITE(SOURCE=%s) does not suit its type", source)
		}
		v.copies = source == logictext.SourceInput
		if w.ToPipe() {
			v.pipe = w.File
		}
	}
}

func (v *view) noteSettings() {
	exported := v.exported
	if exported.ExtractLimit > 0 {
		v.differs("it does not stop after %d extract records", exported.ExtractLimit)
	}
	if exported.FormatExit != nil {
		v.differs("its rows do not pass through the format exit %s", exported.FormatExit.Module)
	}
	if exported.Host.InheritBlanks {
		v.differs("a blank cell does not inherit from the record before")
	}
	if exported.Host.ZeroSuppress {
		v.differs("lines whose numbers are all zero are printed; a having can drop them")
	}
	if exported.Host.Header != nil || exported.Host.Footer != nil {
		v.note(Whole, "the report has a title in place of the export's page header and footer")
	}
	labelled := func(k *export.SortKey) bool { return k.Host.Label != "" || k.Host.SubtotalLabel != "" }
	if exported.IsReport() && slices.ContainsFunc(exported.Keys, labelled) {
		v.note(Whole, "sort keys are columns, without their labels and break headings")
	}
	if exported.Formatted() && !v.copies {
		v.noteOrder()
	}
}

// noteOrder notes the sort keys whose bytes z/OS orders otherwise than their values.
func (v *view) noteOrder() {
	for _, key := range v.exported.Keys {
		i, f := key.Column.Number-1, key.Host.Format
		byBytes := slices.Contains([]value.Usage{value.Zoned, value.Packed, value.Binary, value.Edited}, f.Usage)
		if v.kinds[i].kind == date && !zos.StoredInOrder(f.Date) || v.kinds[i].kind == number && f.Signed && byBytes {
			v.note(Differs, "sort key %s is ordered by its value, and on z/OS by its bytes", v.columnNames[i])
		}
		if key.Host.Heading == views.NoHeading && key == v.exported.Keys[len(v.exported.Keys)-1] &&
			v.exported.Kind == views.Summary && v.exported.IsReport() {
			v.note(Differs, "each value of sort key %s has a row, and z/OS sums over them", v.columnNames[i])
		}
	}
}
