package passfile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

func (v *view) lowerOutputs() {
	if strings.Contains(v.Name, "/") || unportable(v.Name) != "" {
		v.errorf(v.At, "%s cannot be the name of a view, because its outputs are named after it", v.Name).Hint = "use letters, digits, _ and -"
		return
	}
	if len(v.spec.Output) == 0 {
		v.spec.Output = []outputSpec{{mapping: place{at: v.At}}}
	}
	for i := range v.spec.Output {
		v.Outputs = append(v.Outputs, v.lowerOutput(&v.spec.Output[i]))
	}
	v.bindWriteExits()
	if len(v.Columns) > 0 && !slices.ContainsFunc(v.Columns, func(c views.Column) bool { return !c.Hidden }) {
		v.errorf(v.At, "every column of view %s is hidden", v.Name).Hint = "output: none writes no file"
	}
}

func (v *view) lowerOutput(spec *outputSpec) views.Output {
	o := views.Output{
		Format:  cmp.Or(views.OutputFormat(spec.Format.value), formatOfPath(spec.Path.value), views.CSV),
		Charset: v.charset(spec.Encoding), Delimiter: v.mark(spec.Delimiter, "delimiter"),
		KeepFormulas: spec.Formulas.value == "keep", PageLength: spec.PageLength.value,
	}
	if o.Format == "none" || spec.bad {
		o.Format, o.Discard = views.CSV, true
	}
	o.Name = v.Name + extensions[o.Format]
	if spec.Path.usable() {
		o.Name = path.Clean(strings.ReplaceAll(v.interpolate(spec.Path), `\`, "/"))
		if reason := unportable(o.Name); reason != "" {
			v.errorf(spec.Path.at, "the path %s %s", spec.Path.value, reason).Hint = "a path stays within --out; --dd " + v.Name + "=PATH sends an output elsewhere"
			o.Discard = true
		}
	}
	v.checkFormatKeys(spec, o)
	if len(v.branches) == 0 {
		return o
	}
	if o.Format == views.Fixed && !spec.Encoding.given() {
		o.Charset = v.sources[0].file.framing.Charset
	}
	if spec.SplitBy.usable() {
		if c := v.columns.find(spec.SplitBy.value, spec.SplitBy.at); c != nil {
			o.SplitBy = &c.index
		}
	}
	v.lowerAcross(spec, &o)
	v.lowerSheet(spec, &o)
	for _, total := range spec.Trailer {
		o.Trailer = append(o.Trailer, v.trailerItem(total))
	}
	return o
}

// checkFormatKeys refuses the keys that belong to other formats.
func (v *view) checkFormatKeys(spec *outputSpec, o views.Output) {
	if o.Format != views.CSV {
		v.misplaced(spec.Delimiter.place, "delimiter", "format: csv")
		v.misplaced(spec.Formulas.place, "formulas", "format: csv")
	}
	if o.Format != views.CSV && o.Format != views.Fixed && o.Charset != value.UTF8 {
		v.misplaced(spec.Encoding.place, "encoding", "the formats csv and fixed")
	}
	if !o.Charset.Positional() {
		v.errorf(spec.Encoding.at, "%s can be read, but not written", o.Charset).Hint = "utf-8 has every character"
	}
	if o.Format != views.Report {
		v.misplaced(spec.PageLength.place, "page_length", "format: report")
	}
}

// trailerItem reads count or sum(COLUMN).
func (v *view) trailerItem(total text) views.TrailerItem {
	function, rest, _ := strings.Cut(total.value, "(")
	name, closed := strings.CutSuffix(strings.TrimSpace(rest), ")")
	function = foldName(function)
	switch {
	case total.bad || function == "count" && (name == "" || name == "*"):
	case function != "sum" || !closed:
		v.errorf(total.at, "a trailer has count and sum(COLUMN), not %s", total.value)
	default:
		c := v.columns.find(strings.Trim(name, "{ }"), total.at)
		if c == nil || c.bad {
			break
		}
		if c.Type.Kind != value.KindNumber {
			v.errorf(total.at, "%s is %s, so it has no sum", c.Name, kindName(c.Type))
		}
		return views.TrailerItem{Aggregate: views.Sum, Column: c.index}
	}
	return views.TrailerItem{Aggregate: views.Count}
}

// bindOutputs applies each --dd that names no file.
func (r *reader) bindOutputs() {
	var all []*views.View
	for _, v := range r.views.all {
		all = append(all, v.View)
	}
	for _, b := range r.settings.Bindings {
		if r.files.get(b.Name) != nil {
			continue
		}
		if v := r.views.get(b.Name); v != nil {
			b.Name = v.Name
		}
		if found, err := b.BindOutput(all); err != nil {
			r.errorf(views.Position{}, "--dd %s: %v", b.Name, err)
		} else if !found {
			r.errorf(views.Position{}, "--dd %s: the pass has no such file, view or output", b.Name).Hint = r.suggest(b.Name, slices.Concat(r.files.names, r.views.names))
		}
	}
}
