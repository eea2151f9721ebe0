package passfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
)

// supply returns the bindings of the file's events: those given or, if a Go program supplies the
// rows, one for their stream. Whatever the file declares, that stream has JSON lines or bare fixed records.
func (f *file) supply(root *copybook.Item, events, references []views.Binding) []views.Binding {
	names := slices.DeleteFunc(slices.Clone(f.settings.Supplied), func(name string) bool { return f.files.get(name) != f })
	if len(names) == 0 {
		return events
	}
	if len(names)+len(events)+len(references) > 1 {
		f.errorf(views.Position{}, "source %s: the file has a binding, an exit or another source too", names[0]).Hint = "keep one of them"
	}
	if f.framing.Kind == records.CSV {
		f.supplyTable(root)
	} else {
		f.framing = records.Framing{Kind: records.Fixed, Charset: f.framing.Charset, Length: cmp.Or(f.framing.Length, root.Format.Length)}
		f.positions = nil
	}
	return []views.Binding{{Name: names[0], Path: views.SuppliedFolder + names[0]}}
}

func (f *file) supplyTable(root *copybook.Item) {
	f.framing = records.Framing{Kind: records.CSV, Container: records.JSONLines, Charset: value.UTF8, Delimiter: ',', Fields: f.framing.Fields, Skip: new(records.Skip)}
	for i := range f.framing.Fields {
		field := &f.framing.Fields[i]
		field.Format.Charset = value.UTF8
		if field.Column > 0 {
			field.Header, field.Column = fmt.Sprint("column ", field.Column), 0
		}
	}
	for it := range root.All() {
		it.Format.Charset = value.UTF8
	}
}

// checkSupplied refuses a Go source that would go unread, whichever views were to run.
func (r *reader) checkSupplied(searched map[*file]bool) {
	for _, name := range r.settings.Supplied {
		if f := r.files.get(name); f == nil {
			r.errorf(views.Position{}, "source %s: the pass has no such file", name).Hint = r.files.suggest(name)
		} else if !f.read && !searched[f] && !r.diagnostics.Failed() {
			r.errorf(views.Position{}, "source %s: no view or lookup reads that file", name)
		}
	}
}
