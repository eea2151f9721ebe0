// Package workbench turns GenevaERS Workbench exports into the model of a pass.
//
// GenevaERS works on stored bytes, and so does the model that this package
// builds. Sort key (SK) and data (DT) columns, and lookup keys, are bytes that the routines
// of package zos make. Only calculated (CT) columns are numbers. Strict and mainframe rules
// are settled here, by the choice of routines and of what their faults do;
// docs/genevaers.md lists where they differ.
//
// Reading goes in these steps:
//
//  1. Package export parses the XML. A reader selects the views to run, and plans their input files.
//  2. A viewReader lowers each view: it turns the view's columns, keys and format phase into the model's.
//  3. A scope lowers the logic text of each of the view's sources. Each value becomes an operand,
//     which is converted only when its use is known: an assignment, a comparison or arithmetic.
//
// A function that meets an error reports it, and returns nil or a broken operand. Reading then goes
// on, so that one run lists every error. Only the selected views, and what they use, must be valid.
package workbench

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/records/commonkey"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench/export"
)

// reader holds what the views of a pass share.
type reader struct {
	export   *export.Export
	settings views.Settings
	rules    zos.Rules
	pass     *views.Pass
	// page is the code page of the pass's data and constants. pageBinding is the first input whose binding states a page.
	page        value.Charset
	pageBinding views.Binding

	// eventFiles maps each physical file to the model's file that reads it. Several may be partitions of one file.
	eventFiles map[*export.PhysicalFile]*views.File
	// inputs and outputs are by DD name.
	inputs  map[string]bool
	outputs map[string]*destination
	// readByExit has the DDs whose records come from a read exit.
	readByExit map[string]bool

	tables map[tableID]*views.Table
	needs  *views.Needs
	// cards is MERGPARM, once it has been read.
	cards *commonkey.Cards
	// longestKeys is the length of the longest sort key in each work file.
	longestKeys map[int]int

	// callSites counts the calls of exits that are never shared.
	callSites int

	diagnostics views.Diagnostics
}

// Read makes one pass of the views of some exports. Its error is views.Diagnostics.
func Read(documents []views.Document, settings views.Settings) (*views.Pass, error) {
	exported, err := export.Read(documents)
	if err != nil {
		return nil, err
	}
	// The constants need the inputs' code page, but only reading the views shows which bindings are inputs.
	// So the views are read again if the first guess at the page was wrong.
	r := read(exported, documents, settings, zos.Charset)
	if page := r.pageBinding.Charset; page != nil && *page != r.page {
		r = read(exported, documents, settings, *page)
	}
	if r.diagnostics.Failed() {
		return nil, r.diagnostics.Sorted()
	}
	r.pass.Warnings = r.diagnostics.Sorted()
	return r.pass, nil
}

func read(exported *export.Export, documents []views.Document, settings views.Settings, page value.Charset) *reader {
	r := &reader{
		export: exported, settings: settings, page: page, diagnostics: slices.Clone(exported.Warnings),
		rules:      zos.Rules{Defects: settings.Mainframe, SurviveOverflow: settings.IgnoreOverflow, NoPackedCopy: settings.RewriteSigns, LargeNumbers: settings.LargeNumbers},
		pass:       &views.Pass{Documents: documents, RunDate: settings.RunDate},
		eventFiles: map[*export.PhysicalFile]*views.File{}, tables: map[tableID]*views.Table{}, needs: views.NewNeeds(),
		inputs: map[string]bool{}, readByExit: map[string]bool{}, outputs: map[string]*destination{}, longestKeys: longestKeys(exported),
	}
	for name := range settings.Params {
		r.refuse(views.Position{}, "GVBMR95's parameters are given with --parm", "--set %s: a Workbench export has no params", name)
	}
	r.offerExits()
	selected := r.selectViews()
	r.offerReadExits()
	r.planEventFiles(selected)
	for _, view := range selected {
		r.pass.Views = append(r.pass.Views, r.lowerView(view))
	}
	r.checkReadExits()
	r.checkConcatenations()
	r.checkOutputs()
	return r
}

func (r *reader) refuse(at views.Position, hint, format string, args ...any) {
	r.diagnostics = append(r.diagnostics, views.Diagnostic{At: at, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// need reports that the run lacks something, such as an exit or a table's rows.
// That is an error for a command that reads data, and a warning for any other.
func (r *reader) need(what string, at views.Position, hint, format string, args ...any) {
	r.diagnostics = append(r.diagnostics, views.Diagnostic{At: at, Message: fmt.Sprintf(format, args...), Hint: hint, Needs: what, Warning: r.settings.Unbound})
}

// checkValid reports the errors of an entity that the pass uses. It returns true if there are none.
func (r *reader) checkValid(e *export.Entity) bool {
	r.diagnostics = append(r.diagnostics, e.Faults...)
	return len(e.Faults) == 0
}

// withFaultRule says what happens when an operation meets a fault that z/OS would carry on from.
// Strict rules stop the run, and mainframe rules count the fault and carry on.
func (r *reader) withFaultRule(e *views.Expr) *views.Expr {
	if r.settings.Mainframe {
		return e.Faulting(views.Tolerate)
	}
	e = e.Faulting(views.Fail)
	e.Advice = "--rules mainframe goes on as z/OS does"
	return e
}

// apply runs one of z/OS's routines, under the rules in force.
func (r *reader) apply(routine zos.Routine, args ...*views.Expr) *views.Expr {
	adapted := &views.Routine{Key: routine.Key, Label: routine.Label, Stops: zos.Stops, New: func() views.RoutineFunc { return routine.New() }}
	return r.withFaultRule(views.Apply(adapted, routine.Type, args...))
}

func constant(stored []byte) *views.Expr { return views.Bytes(stored, zos.Charset) }

// joined concatenates byte values.
func joined(pieces []*views.Expr) *views.Expr {
	switch len(pieces) {
	case 0:
		return constant(nil)
	case 1:
		return pieces[0]
	}
	return views.Concat(pieces...)
}
