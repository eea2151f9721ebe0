package workbench

import (
	"maps"
	"slices"
	"strings"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench/export"
)

// passingExits are GenevaERS's sample read exits, which pass their DD's records through unchanged.
var passingExits = []string{"GVBXR6", "GVBXR7", "GVBXR8", "GVBXR9"}

// readModule returns the module of a physical file's read exit, or "" if the file needs no program of the user's.
func readModule(physical *export.PhysicalFile) string {
	if physical.Exit == nil || Merged(physical) || slices.Contains(passingExits, physical.Exit.Module) {
		return ""
	}
	return physical.Exit.Module
}

// offerReadExits lets an exit be bound to each physical file, by its DD name or by its read exit's module.
func (r *reader) offerReadExits() {
	for _, logical := range r.export.LogicalFiles {
		for _, physical := range logical.Files {
			if physical.Pipe || Merged(physical) {
				continue
			}
			r.settings.Exits.Offer(physical.InputDD)
			if physical.Exit != nil {
				r.settings.Exits.Offer(physical.Exit.Module)
			}
		}
	}
}

// withReadExit returns the bindings of a physical file's DD, with the file's read exit among them if one is bound.
// An exit that is bound to the DD comes first, then a path that --dd gives, and last an exit that is bound to the module.
func (r *reader) withReadExit(physical *export.PhysicalFile, bindings []views.Binding) []views.Binding {
	exits, dd := r.settings.Exits, physical.InputDD
	use := exit.Use{DD: dd, Thread: r.threadOf(physical), Startup: strings.TrimRight(physical.ExitParameter, " ")}
	switch {
	case exits.Offer(dd):
		use.Name = dd
	case physical.Exit != nil && exits.Has(physical.Exit.Module):
		use.Name = physical.Exit.Module
	}
	if use.Name != "" && bindings == nil {
		bindings = []views.Binding{{Name: dd, Path: views.ExitPath, RecordFormat: "VB"}}
	}
	i := slices.IndexFunc(bindings, func(b views.Binding) bool { return b.Path == views.ExitPath })
	switch {
	case i >= 0 && use.Name != "":
		bindings[i].Path = exits.Path(use)
		r.readByExit[dd] = true
	case use.Name == dd: // checkReadExits refuses this, unless the exit serves the DD's other use.
	case bindings != nil && readModule(physical) != "":
		r.diagnostics = append(r.diagnostics, views.Diagnostic{
			At: physical.At, Warning: true, Message: "the file that is bound to DD " + dd + " stands in for the exit " + readModule(physical),
			Hint: "it must hold the records that the exit gives, and not those that the exit reads",
		})
	}
	return bindings
}

// checkReadExits refuses an exit that is bound to a DD, if paths serve that DD's events and its lookups alike.
func (r *reader) checkReadExits() {
	for _, dd := range slices.Sorted(maps.Keys(r.inputs)) {
		if r.settings.Exits.Has(dd) && !r.readByExit[dd] {
			r.refuse(views.Position{}, "keep one of the two, or make that path "+views.ExitPath, "--exit %s: a binding gives that DD a path too", dd)
		}
	}
}

// threadOf numbers a physical file from 1, within the first logical file that has it.
func (r *reader) threadOf(physical *export.PhysicalFile) int {
	for _, logical := range r.export.LogicalFiles {
		if i := slices.Index(logical.Files, physical); i >= 0 {
			return i + 1
		}
	}
	return 0
}
