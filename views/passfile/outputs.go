package passfile

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
)

var extensions = map[views.OutputFormat]string{
	views.CSV: ".csv", views.Report: ".txt", views.Fixed: ".dat", views.JSONL: ".jsonl",
	views.Parquet: ".parquet", views.XLSX: ".xlsx", views.HTML: ".html",
}

// formatOfPath returns the format that a file's extension suggests, or "".
func formatOfPath(name string) views.OutputFormat {
	for format, extension := range extensions {
		if views.Extension(name) == extension {
			return format
		}
	}
	return ""
}

func (v *view) lowerOutputs() {
	if strings.Contains(v.Name, "/") || unportable(v.Name) != "" {
		v.errorf(v.At, "%s cannot be the name of a view, because its outputs are named after it", v.Name).Hint = "use letters, digits, _ and -"
		return
	}
	if len(v.spec.Output) == 0 {
		v.spec.Output = []outputSpec{{mapping: v.name.place}}
	}
	for i := range v.spec.Output {
		v.Outputs = append(v.Outputs, v.lowerOutput(&v.spec.Output[i]))
	}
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
	if o.Name = v.Name + extensions[o.Format]; spec.Path.given() && !spec.Path.bad {
		o.Name = path.Clean(strings.ReplaceAll(v.interpolate(spec.Path), `\`, "/"))
		if reason := unportable(o.Name); reason != "" {
			v.errorf(spec.Path.at, "the path %s %s", spec.Path.value, reason).Hint = "a path stays within --out; --dd " + v.Name + "=PATH sends an output elsewhere"
			o.Discard = true
		}
	}
	if o.Format != views.CSV {
		v.misplaced(spec.Delimiter.place, "delimiter", "format: csv")
		v.misplaced(spec.Formulas.place, "formulas", "format: csv")
	}
	if o.Format != views.CSV && o.Format != views.Fixed && o.Charset != value.UTF8 {
		v.misplaced(spec.Encoding.place, "encoding", "the formats csv and fixed")
	}
	if o.Format != views.Report {
		v.misplaced(spec.PageLength.place, "page_length", "format: report")
	}
	if len(v.branches) == 0 {
		return o
	}
	if o.Format == views.Fixed && !spec.Encoding.given() {
		o.Charset = v.sources[0].file.framing.Charset
	}
	if spec.SplitBy.given() && !spec.SplitBy.bad {
		if c := v.columns.find(v.reader, "column", spec.SplitBy.value, spec.SplitBy.at); c != nil {
			o.SplitBy = &c.index
		}
	}
	for _, total := range spec.Trailer {
		o.Trailer = append(o.Trailer, v.trailerItem(total))
	}
	return o
}

func (v *view) trailerItem(total text) views.TrailerItem {
	function, rest, _ := strings.Cut(total.value, "(")
	name, closed := strings.CutSuffix(strings.TrimSpace(rest), ")")
	switch function = foldName(function); {
	case total.bad || function == "count" && (name == "" || name == "*"):
	case function != "sum" || !closed:
		v.errorf(total.at, "a trailer has count and sum(COLUMN), not %s", total.value)
	default:
		c := v.columns.find(v.reader, "column", strings.Trim(name, "{ }"), total.at)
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

var (
	deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
	// ownName matches what a run itself keeps in the output folder.
	ownName = regexp.MustCompile(`(?i)^(control-report(\.failed)?\.(txt|json|html)|extr\d{3}(\.manifest\.json)?|rejects)(/|$)`)
)

// unportable says why a clean path is not a plain file within the output folder on every system, or returns "".
func unportable(name string) string {
	for part := range strings.SplitSeq(name, "/") {
		switch {
		case part == "" || part == ".." || strings.ContainsAny(part, `:\`):
			return "leads out of the output folder"
		case strings.HasPrefix(part, "."):
			return "has a name that starts with a dot"
		case strings.ContainsAny(part, `<>"|?*`) || strings.ContainsFunc(part, func(r rune) bool { return r < ' ' }) ||
			strings.TrimRight(part, ". ") != part || deviceName.MatchString(part) || len(part) > 200:
			return "has a name that not every system allows"
		}
	}
	return ""
}

// checkOutputPaths refuses outputs that would be one file, even where letter case does not count.
func (r *reader) checkOutputPaths() {
	files, folders := map[string]*view{}, map[string]*view{}
	for _, v := range r.views.all {
		for i, o := range v.Outputs {
			if o.Discard {
				continue
			}
			name, at := strings.ToLower(o.Name), cmp.Or(v.spec.Output[i].Path.at, v.spec.Output[i].at)
			other := cmp.Or(files[name], folders[name])
			for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
				other, folders[folder] = cmp.Or(other, files[folder]), v
			}
			if files[name] = v; ownName.MatchString(name) {
				r.errorf(at, "the run itself writes %s", o.Name).Hint = "give the output another path"
			} else if other != nil {
				r.errorf(at, "%s collides with an output of view %s", o.Name, other.Name).Hint = "give one of them another path"
			}
		}
	}
}

// bindOutputs applies each --dd that names no file.
func (r *reader) bindOutputs() {
	for _, b := range r.settings.ReferenceBindings {
		if r.files.get(b.Name) == nil {
			r.errorf(views.Position{}, "--ref-dd %s: the pass has no such file", b.Name).Hint = r.suggest(b.Name, r.files.names)
		}
	}
	var all []*views.View
	for _, v := range r.views.all {
		all = append(all, &v.View)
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
