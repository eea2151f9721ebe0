package pipeline

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onepass/onepass/pipeline/internal/definition"
	"github.com/onepass/onepass/views"
)

// Checked is what Check has to say of one export.
type Checked struct {
	Path string
	// Needs names what a run must be given besides ordinary files, such as "exit RISK" or "DB2SQ unload".
	Needs []string
	// Errors are the faults of the export itself, and Warnings the other things to know of it.
	Errors, Warnings views.Diagnostics
}

// CheckEach checks each export of a folder on its own, with the pass's bindings and parameters.
// It returns nothing unless the pass's definitions are one folder that holds several exports.
func CheckEach(pass Pass) (all []Checked) {
	if len(pass.Definitions) != 1 {
		return nil
	}
	folder := pass.Definitions[0]
	for _, path := range definition.ExportsIn(pass.mount(), pass.definitionPaths()[0]) {
		one := pass
		one.Definitions = []string{filepath.Join(folder, filepath.Base(path))}
		warnings, err := Check(one)
		// The exits are those of the whole folder.
		faults, _ := errors.AsType[views.Diagnostics](err)
		one.Exits = slices.DeleteFunc(slices.Clone(pass.Exits), func(e Exit) bool {
			return slices.ContainsFunc(faults, func(d views.Diagnostic) bool { return strings.EqualFold(d.Message, exitFault(e.Name, noUseForExit)) })
		})
		if len(one.Exits) < len(pass.Exits) {
			warnings, err = Check(one)
		}
		all = append(all, NewChecked(one.Definitions[0], warnings, err))
	}
	if len(all) < 2 {
		return nil
	}
	return all
}

// NewChecked sorts out the results of Check.
func NewChecked(path string, warnings views.Diagnostics, err error) Checked {
	found, diagnosed := errors.AsType[views.Diagnostics](err)
	if err != nil && !diagnosed {
		found = views.Diagnostics{{Message: err.Error()}}
	}
	c := Checked{Path: path}
	for _, d := range slices.Concat(found, warnings) {
		switch {
		case d.Needs != "":
			c.Needs = append(c.Needs, d.Needs)
		case d.Warning:
			c.Warnings = append(c.Warnings, d)
		default:
			c.Errors = append(c.Errors, d)
		}
	}
	slices.Sort(c.Needs)
	c.Needs = slices.Compact(c.Needs)
	return c
}
