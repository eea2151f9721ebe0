package passfile

import (
	"slices"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/views"
)

// bindReadExit gives the file the records of its read exit in place of its paths, if it has such an exit.
func (f *file) bindReadExit(eventBindings []views.Binding) []views.Binding {
	name := f.name.value
	switch {
	case !f.settings.Exits.Offer(name):
		return eventBindings
	case len(eventBindings) > 0:
		f.errorf(views.Position{}, "--exit %s: --dd gives that file a path too", name).Hint = "keep one of the two flags"
	case f.framing.Container == records.Parquet || f.framing.Container == records.Workbook:
		f.errorf(views.Position{}, "--exit %s: a Parquet file or a workbook is read from its end, so an exit cannot stream it", name).Hint = "have the exit write CSV, with format: csv"
	}
	f.hasExit = true
	return []views.Binding{{Name: name, Path: f.settings.Exits.Path(exit.Use{Name: name, DD: name})}}
}

// checkReadExits refuses a read exit that would never run, whichever views were to run.
func (r *reader) checkReadExits(searched map[*file]bool) {
	for _, f := range r.files.all {
		switch {
		case !f.hasExit || f.read || r.settings.Unbound || r.diagnostics.Failed():
		case !searched[f]:
			r.errorf(views.Position{}, "--exit %s: no view or lookup reads that file, so the run would not use this exit", f.name.value).Hint = "name the file that is meant, or leave the flag out"
		case len(f.bindings(r.settings.ReferenceBindings)) > 0:
			r.errorf(views.Position{}, "--exit %s: only lookups read that file, and --ref-dd gives them a path", f.name.value).Hint = "keep one of the two flags"
		}
	}
}

// bindWriteExits gives each output the exit that has its name. The name of a view
// with one output stands for that output, unless a file or a lookup has the name too.
func (v *view) bindWriteExits() {
	nameIsFree := v.files.get(v.Name) == nil && v.lookups.get(v.Name) == nil
	if len(v.Outputs) > 1 && nameIsFree && v.settings.Exits.Has(v.Name) {
		v.settings.Exits.Offer(v.Name)
		v.errorf(views.Position{}, "--exit %s: the view has several outputs", v.Name).Hint = "name one, as in --exit " + v.Outputs[0].Name + "=COMMAND"
	}
	for i := range v.Outputs {
		o, spec := &v.Outputs[i], &v.spec.Output[i]
		names := []string{o.Name}
		if len(v.Outputs) == 1 && nameIsFree {
			names = slices.Compact([]string{v.Name, o.Name})
		}
		bound := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !v.settings.Exits.Offer(name) })
		switch {
		case len(bound) > 1:
			v.errorf(views.Position{}, "--exit %s and --exit %s name one output", bound[0], bound[1]).Hint = "keep one of the two flags"
		case len(bound) == 1:
			o.Exit = bound[0]
		case spec.Exit.value:
			o.Exit = names[0]
			if v.settings.Unbound {
				d := v.warnf(spec.Exit.at, "output %s goes through an exit", o.Name)
				d.Hint, d.Needs = "run with --exit "+o.Exit+"=COMMAND", "exit "+o.Exit
			}
		}
		switch {
		case o.Exit == "":
		case o.Format != views.CSV && o.Format != views.JSONL && o.Format != views.Fixed:
			v.errorf(spec.at, "output %s is %s, so it cannot have an exit", o.Name, o.Format).Hint = "an exit takes the records of csv, jsonl or fixed"
		case o.Trailer != nil:
			v.errorf(spec.at, "output %s has an exit, whose records its trailer would not add up", o.Name).Hint = "leave the trailer out: the control report counts the exit's records"
		}
	}
}
