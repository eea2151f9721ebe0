package workbench

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// selectViews returns the sound views among those asked for and those that feed them, in
// order of ID. To ask for some of a pipe's writers is to leave out the others.
func (r *reader) selectViews() []*export.View {
	all := r.export.Views
	if len(all) == 0 {
		r.refuse(views.Position{File: r.pass.Documents[0].Path}, "export a view or a view folder", "the export has no views")
	}
	var queue []*export.View
	if len(r.settings.Views) == 0 {
		queue = slices.Clone(all)
	}
	for _, name := range r.settings.Views {
		id, _ := strconv.Atoi(name)
		before := len(queue)
		for _, view := range all {
			if view.ID == id || view.Is(name) {
				queue = append(queue, view)
			}
		}
		if len(queue) == before {
			_, hint := export.Named(all, name)
			r.refuse(views.Position{}, cmp.Or(hint, "give a view's ID or name"), "--view %s: the export has no such view", name)
		}
	}
	var selected []*export.View
	asked := slices.Clone(queue)
	seen := map[*export.View]bool{}
	for i := 0; i < len(queue); i++ {
		if view := queue[i]; !seen[view] && r.sound(&view.Entity) {
			seen[view], selected = true, append(selected, view)
			for _, source := range view.Sources {
				for _, file := range source.File.Files {
					if writers := r.writersOf(file); !slices.ContainsFunc(writers, func(w *export.View) bool { return slices.Contains(asked, w) }) {
						queue = append(queue, writers...)
					}
				}
			}
		}
	}
	slices.SortFunc(selected, func(a, b *export.View) int { return cmp.Compare(a.ID, b.ID) })
	return selected
}

// writersOf returns the views of the export that write to a pipe or token.
func (r *reader) writersOf(file *export.PhysicalFile) []*export.View {
	if !file.Pipe {
		return nil
	}
	if r.writers == nil {
		r.writers, r.unshaped = map[*export.PhysicalFile][]*export.View{}, map[*export.PhysicalFile]bool{}
		for _, view := range r.export.Views {
			for _, w := range r.export.Writes(view) {
				if w.File != nil && !slices.Contains(r.writers[w.File], view) {
					r.writers[w.File] = append(r.writers[w.File], view)
				}
				if w.File != nil && !w.File.Token && view.Source(w.Write) != logictext.SourceData {
					r.unshaped[w.File] = true
				}
			}
		}
	}
	return r.writers[file]
}

// columnsWritten returns the types of the DT columns that every write to a pipe has, or nil.
func (r *reader) columnsWritten(file *export.PhysicalFile) (types []value.Type) {
	for i, view := range r.writersOf(file) {
		var own []value.Type
		for _, c := range view.Columns {
			if c.Area == views.DT {
				own = append(own, r.dataType(view, c))
			}
		}
		if r.unshaped[file] || i > 0 && !slices.Equal(own, types) {
			return nil
		}
		types = own
	}
	return types
}

// hasReader reports whether any view of the export, selected or not, reads a file.
func (r *reader) hasReader(file *export.PhysicalFile) bool {
	return slices.ContainsFunc(r.export.Views, func(view *export.View) bool {
		return slices.ContainsFunc(view.Sources, func(s *export.Source) bool { return s.File != nil && slices.Contains(s.File.Files, file) })
	})
}
