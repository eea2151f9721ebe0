package passfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// fileOrView returns the file of that name, or else the rows of the view. It returns nil if there
// is neither, or if the view needs whatever is being lowered, which it reports.
func (r *reader) fileOrView(name text) *file {
	if f := r.files.get(name.value); f != nil {
		return f
	}
	feeder := r.views.get(name.value)
	if feeder == nil {
		return nil
	}
	if feeder.lowered.circular() {
		var names []string
		for _, v := range r.lowering[slices.Index(r.lowering, feeder):] {
			names = append(names, v.Name)
		}
		r.errorf(name.at, "views need each other in a circle: %s needs %s", strings.Join(names, " needs "), feeder.Name)
		return nil
	}
	feeder.lower()
	return feeder.asFile()
}

// findFileOrView is fileOrView, but reports a name that is unknown.
func (r *reader) findFileOrView(name text) *file {
	if r.files.get(name.value) == nil && r.views.get(name.value) == nil {
		r.errorf(name.at, "unknown file %s", name.value).Hint = cmp.Or(r.files.suggest(name.value), r.views.suggest(name.value), choices("file", r.files.names))
	}
	return r.fileOrView(name)
}

// asFile returns the view's rows as other views read them. The view has been lowered.
func (v *view) asFile() *file {
	if v.rows != nil {
		return v.rows
	}
	rows := v.Rows()
	f := &file{
		reader: v.reader, name: impliedText(v.At, v.Name), spec: &fileSpec{Effective: v.spec.Effective},
		feeder: v, events: rows, reference: rows, broken: len(v.branches) == 0,
	}
	v.rows = f
	f.scope = f.newScope(nil)
	if f.broken {
		return f
	}
	f.framing.Charset = v.sources[0].file.framing.Charset
	for i, c := range v.columns.all {
		format := c.Format
		if !v.IsPipe() {
			format.Mask = "" // the look of the feeder's own outputs
		}
		piped := v.RowValue(i)
		if !c.bad && c.IsPartOfDate() {
			piped, format = v.asRead(c, piped), value.Format{Usage: value.Text}
		}
		f.addComputed(&item{name: c.Name, at: c.spec.Name.at, format: format, piped: piped, bad: c.bad})
	}
	return f
}

// place lowers source_file or record_number. The rows of a pipe have those of the records that
// they came from, which the pipe passes on as hidden columns. Any other view numbers its own rows.
func (s *scope) place(name string) *views.Expr {
	pipe := s.file.feeder
	switch {
	case pipe != nil && pipe.IsPipe() && !s.file.broken:
	case name == "source_file":
		return views.SourceFile(s.collation)
	default:
		return views.RecordNumber()
	}
	added := pipe.Columns[len(pipe.columns.all):]
	column := len(pipe.columns.all) + slices.IndexFunc(added, func(c views.Column) bool { return c.Name == name })
	if column < len(pipe.columns.all) {
		column = len(pipe.Columns)
		var x *views.Expr
		for _, b := range pipe.branches {
			x = b.scope.place(name)
			b.logic = append(b.logic, &views.Assign{Column: column, Value: x})
		}
		pipe.Columns = append(pipe.Columns, views.Column{Name: name, Type: x.Type, Area: views.DT, Hidden: true})
	}
	return pipe.RowValue(column)
}
