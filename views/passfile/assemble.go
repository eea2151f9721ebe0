package passfile

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/onepass/onepass/views"
)

// selectViews returns the views that are to run, in order.
func (r *reader) selectViews() []*view {
	selected := map[*view]bool{}
	var add func(v *view)
	add = func(v *view) {
		if selected[v] {
			return
		}
		selected[v] = true
		for _, file := range views.FilesRead(v.View) {
			if file.View != nil {
				add(r.views.get(file.View.Name))
			}
		}
	}
	for _, name := range r.settings.Views {
		v := cmp.Or(r.views.get(name), r.viewWithID(name))
		if v == nil {
			r.errorf(views.Position{}, "--view %s: the pass has no such view", name).Hint = r.views.suggest(name)
			continue
		}
		add(v)
	}
	var running []*view
	for _, v := range r.views.all {
		if len(r.settings.Views) == 0 || selected[v] {
			running = append(running, v)
		} else {
			r.pass.LeftOut = append(r.pass.LeftOut, v.View)
		}
	}
	slices.SortFunc(running, func(a, b *view) int { return cmp.Compare(a.ID, b.ID) })
	return running
}

func (r *reader) viewWithID(digits string) *view {
	id, err := strconv.Atoi(digits)
	for _, v := range r.views.all {
		if err == nil && v.ID == views.ViewID(id) {
			return v
		}
	}
	return nil
}

// assemble puts the views that are to run, and the files that they need, into the pass.
func (r *reader) assemble() {
	sound := !r.diagnostics.Failed()
	for _, v := range r.views.all {
		if sound {
			v.keepLowValues()
			v.writeLogic()
		}
	}
	for _, v := range r.selectViews() {
		r.pass.Views = append(r.pass.Views, v.View)
	}
	if r.diagnostics.Failed() {
		return
	}
	used := views.FilesRead(r.pass.Views...)
	for _, f := range r.files.all {
		for _, file := range slices.Compact([]*views.File{f.events, f.reference}) {
			if !slices.Contains(used, file) && !r.settings.Unbound {
				r.leaveUnread(file)
				continue
			}
			r.pass.Files = append(r.pass.Files, file)
			if len(file.Partitions) == 0 && !r.settings.Unbound {
				r.errorf(f.name.at, "file %s has no paths", file.Name).Hint = "give it paths, or run with --dd " + file.Name + "=PATH or --exit " + file.Name + "=COMMAND"
			}
		}
	}
}
