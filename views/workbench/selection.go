package workbench

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench/export"
)

// selectViews returns the valid views to run, in order of ID: the views asked for, and the views that feed them.
// If --view names some of a pipe's writers, the pipe's other writers do not run.
func (r *reader) selectViews() []*export.View {
	queue := r.askedViews()
	asked, seen := map[*export.View]bool{}, map[*export.View]bool{}
	for _, view := range queue {
		asked[view] = true
	}
	followed := map[*export.PhysicalFile]bool{}
	var selected []*export.View
	for ; len(queue) > 0; queue = queue[1:] {
		view := queue[0]
		if seen[view] || !r.checkValid(&view.Entity) {
			continue
		}
		seen[view] = true
		selected = append(selected, view)
		for _, source := range view.Sources {
			for _, file := range source.File.Files {
				if !followed[file] && !slices.ContainsFunc(file.Writers, func(w *export.View) bool { return asked[w] }) {
					queue = append(queue, file.Writers...)
				}
				followed[file] = true
			}
		}
	}
	for _, view := range r.export.Views {
		if len(r.settings.Views) > 0 && !slices.Contains(selected, view) {
			r.pass.LeftOut = append(r.pass.LeftOut, &views.View{Name: view.Name})
		}
	}
	slices.SortFunc(selected, func(a, b *export.View) int { return cmp.Compare(a.ID, b.ID) })
	return selected
}

// askedViews returns the views that --view names, or else all views.
func (r *reader) askedViews() (asked []*export.View) {
	all := r.export.Views
	if len(all) == 0 {
		r.refuse(views.Position{File: r.pass.Documents[0].Path}, "export a view or a view folder", "the export has no views")
	}
	if len(r.settings.Views) == 0 {
		return slices.Clone(all)
	}
	for _, name := range r.settings.Views {
		id, err := strconv.Atoi(name)
		before := len(asked)
		for _, view := range all {
			if err == nil && view.ID == id || view.Is(name) {
				asked = append(asked, view)
			}
		}
		if len(asked) == before {
			_, hint := export.Named(all, name)
			r.refuse(views.Position{}, cmp.Or(hint, "give a view's ID or name"), "--view %s: the export has no such view", name)
		}
	}
	return asked
}
