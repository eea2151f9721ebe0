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
		for _, feeder := range v.needs() {
			add(feeder)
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
			r.pass.LeftOut = append(r.pass.LeftOut, &v.View)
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

// needs returns the views whose pipes this one reads.
func (v *view) needs() []*view {
	feeders := slices.Clone(v.feeders)
	for _, s := range v.sources {
		if s.unmatched == nil {
			continue
		}
		for _, u := range s.unmatched.eventUses() {
			if feeder := u.scope.file.feeder; feeder != nil {
				feeders = append(feeders, feeder)
			}
		}
	}
	return feeders
}

// assemble puts the views, and the files that they need, into the pass.
func (r *reader) assemble(running []*view) {
	if r.diagnostics.Failed() {
		return
	}
	piped := map[*view]bool{}
	for _, v := range running {
		for _, feeder := range v.needs() {
			piped[feeder] = true
		}
	}
	used := fileFinder{files: map[*views.File]bool{}, seen: map[*views.Expr]bool{}}
	for _, v := range running {
		v.writeLogic(piped[v])
		r.pass.Views = append(r.pass.Views, &v.View)
		for _, source := range v.Sources {
			used.files[source.File] = true
			used.statements(source.Logic)
		}
	}
	for _, f := range r.files.all {
		for _, file := range slices.Compact([]*views.File{f.events, f.reference}) {
			if !used.files[file] && !r.settings.Unbound {
				r.leaveUnread(file)
				continue
			}
			r.pass.Files = append(r.pass.Files, file)
			if len(file.Partitions) == 0 && !r.settings.Unbound {
				r.errorf(f.name.at, "file %s has no paths", file.Name).Hint = "give it paths, or run with --dd " + file.Name + "=PATH"
			}
		}
	}
	for _, v := range running {
		if piped[v] {
			r.pass.Files = append(r.pass.Files, v.pipe.events)
		}
	}
}

// fileFinder finds the reference files that logic needs.
type fileFinder struct {
	files map[*views.File]bool
	seen  map[*views.Expr]bool
}

func (u fileFinder) statements(statements []views.Statement) {
	for _, statement := range statements {
		switch s := statement.(type) {
		case *views.If:
			u.exprs(s.Condition)
			u.statements(s.Then)
			u.statements(s.Else)
		case *views.Assign:
			u.exprs(s.Value)
		}
	}
}

func (u fileFinder) exprs(exprs ...*views.Expr) {
	for _, e := range exprs {
		if e == nil || u.seen[e] {
			continue
		}
		u.seen[e] = true
		u.exprs(e.Args...)
		if join := e.Join; join != nil {
			u.files[join.Table.File] = true
			u.exprs(slices.Concat(join.Keys, join.Table.Keys, []*views.Expr{join.AsOf, join.Within, join.Table.Where})...)
			for _, b := range []*views.Bounds{join.Table.Dates, join.Table.Range} {
				if b != nil {
					u.exprs(b.From, b.To)
				}
			}
		}
	}
}
