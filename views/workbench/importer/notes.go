package importer

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench/export"
)

// noteAt names something in a place that is not carried over, once.
func (v *view) noteAt(place string, fate Fate, format string, args ...any) {
	note := Note{fate, fmt.Sprintf(format, args...)}
	if place != "" {
		note.Text = place + ": " + note.Text
	}
	if !slices.Contains(v.Notes, note) {
		v.Notes = append(v.Notes, note)
	}
}

func (v *view) note(fate Fate, format string, args ...any) { v.noteAt(v.place, fate, format, args...) }

func (v *view) differs(format string, args ...any) { v.note(Differs, format, args...) }

// fail leaves the view out, and returns a term to go on with.
func (v *view) fail(format string, args ...any) term {
	v.note(LeftOut, format, args...)
	return term{text: "?"}
}

// inherit gives a view the worst fate among the views that feed it, directly or not.
func (v *view) inherit() {
	seen := map[*view]bool{}
	for queue := slices.Clone(v.writers); len(queue) > 0; queue = queue[1:] {
		writer := queue[0]
		if seen[writer] {
			continue
		}
		seen[writer] = true
		if writer.Fate() > v.Fate() {
			v.note(writer.Fate(), "it is fed by %s; see there", writer.Name)
		}
		queue = append(queue, writer.writers...)
	}
}

func (v *view) noteSettings() {
	exported := v.exported
	if exported.ExtractLimit > 0 && !v.keepsExtractLimit() {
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
	for _, p := range v.parts {
		for _, key := range exported.Keys {
			if p.formatted {
				v.noteKey(key, p.values[key.Column.Number-1])
			}
		}
	}
}

// noteKey notes where z/OS orders or shows a sort key otherwise than by its value.
func (v *view) noteKey(key *export.SortKey, x term) {
	name, stored, shown := v.columnNames[key.Column.Number-1], x.format, key.Column.Format
	byBytes := slices.Contains([]value.Usage{value.Zoned, value.Packed, value.Binary, value.Edited}, stored.Usage)
	v.forbidSign(x)
	v.ordersText = v.ordersText || x.kind == text
	if x.kind == number && stored.Signed && byBytes {
		v.differs("sort key %s is ordered by its value, and on z/OS by its bytes", name)
	}
	inColumn := !key.Column.Hidden && (key.Host.AsData || !v.exported.IsReport())
	respelled := stored.Date != "" && shown.Date != "" && stored.Date != shown.Date
	cut := stored.Usage == value.Text && (shown.Usage != value.Text || shown.Length < stored.Length) ||
		stored.Usage != value.Text && decimalsShown(v.exported.Host.Media.Cells().Pictured(shown)) < stored.Decimals
	if inColumn && (respelled || cut) {
		v.differs("sort key %s is shown as it is sorted, and z/OS gives it the format of its column", name)
	}
	if key.Host.Heading == views.NoHeading && key == v.exported.Keys[len(v.exported.Keys)-1] &&
		v.exported.Kind == views.Summary && v.exported.IsReport() {
		v.differs("each value of sort key %s has a row, and z/OS sums over them", name)
	}
}

// noteOrder notes where an output can get its records in another order than on z/OS. It needs all the views' files.
func (v *view) noteOrder() {
	if page := v.page(); v.ordersText && page != zos.Charset {
		v.differs("accented letters and some symbols are ordered as in %s, and on z/OS as in %s", zos.Charset.Name(), page.Name())
	}
	for _, o := range v.outputs {
		if !v.showsOrder(o) {
			continue
		}
		var files []*file
		seen := map[*part]bool{}
		for queue := slices.Clone(o.parts); len(queue) > 0; queue = queue[1:] {
			for _, in := range queue[0].inputs {
				if in.file != nil && !slices.Contains(files, in.file) {
					files = append(files, in.file)
				} else if in.file == nil && !seen[in.feeder] {
					queue, seen[in.feeder] = append(queue, in.feeder), true
				}
			}
		}
		for _, f := range files {
			if reason := v.whyOrderDiffers(f, files); reason != "" {
				v.differs("its records can come in another order, since %s", reason)
			}
		}
	}
}

// showsOrder reports whether an output depends on the order of its records. Only a summary of totals does not.
func (v *view) showsOrder(o *output) bool {
	return !o.formatted || v.exported.Kind != views.Summary || slices.ContainsFunc(o.columns, func(c column) bool {
		return slices.Contains(c.keys, pair{"aggregate", "first"}) || slices.Contains(c.keys, pair{"aggregate", "last"})
	})
}

// whyOrderDiffers says why a file's records can reach an output in another order than on z/OS, or returns "". among lists all the output's files.
func (m *importer) whyOrderDiffers(f *file, among []*file) string {
	if listed := len(f.physicals) == 1 && m.concatenates(f); !listed && !m.inNameOrder(f) {
		return fmt.Sprintf("the paths of %s are read in the order of their names", f.name)
	}
	for _, other := range m.files {
		shares := other != f && other.isSource && slices.ContainsFunc(f.physicals, func(p *export.PhysicalFile) bool { return slices.Contains(other.physicals, p) })
		regrouped := !slices.Equal(f.physicals, other.physicals) && (len(f.physicals) > 1 || len(among) > 1)
		if shares && (regrouped || slices.Contains(among, other)) {
			return fmt.Sprintf("z/OS reads %s and %s as one where they share a data set", min(f.name, other.name), max(f.name, other.name))
		}
	}
	return ""
}
