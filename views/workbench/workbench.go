// Package workbench turns GenevaERS Workbench exports into the model of a pass.
//
// GenevaERS works on stored bytes, and so does the model that this package
// builds: SK and DT columns and lookup keys are bytes that the routines of
// package zos make, and only CT columns are numbers. Strict and mainframe rules
// are settled here, by the choice of routines and of what their faults do;
// docs/genevaers.md lists where the two part.
//
// Three types do the work, each within the one before: a reader for the pass, a
// viewReader for each view, and a scope for each source's logic. Logic text becomes
// operands, and only the use of an operand says how it is converted. A function that
// meets an error reports it and returns nil, or a broken operand, so that one reading
// finds every error. Only the selected views, and what they use, must be sound.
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
	// page is the code page of the pass's data, and so of its constants. Paged is the first input that states one.
	page  value.Charset
	paged views.Binding

	// eventFiles holds the file that each physical file is read as, or as a partition of.
	eventFiles map[*export.PhysicalFile]*views.File
	// inputs and outputs are by DD name.
	inputs  map[string]bool
	outputs map[string]*destination

	tables map[tableID]*views.Table
	// cards is MERGPARM, once it has been read.
	cards *commonkey.Cards
	// longestKeys is the length of the longest sort key in each work file.
	longestKeys map[int]int

	// sites counts the calls of exits that are never shared.
	sites int

	diagnostics views.Diagnostics
}

// Read makes one pass of the views of some exports. Its error is views.Diagnostics.
func Read(documents []views.Document, settings views.Settings) (*views.Pass, error) {
	exported, err := export.Read(documents)
	if err != nil {
		return nil, err
	}
	// Which bindings are inputs, and so what page the constants need, shows only once the views have been read.
	r := read(exported, documents, settings, zos.Charset)
	if page := r.paged.Charset; page != nil && *page != r.page {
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
		eventFiles: map[*export.PhysicalFile]*views.File{}, tables: map[tableID]*views.Table{},
		inputs: map[string]bool{}, outputs: map[string]*destination{}, longestKeys: longestKeys(exported),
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
	r.checkOutputs()
	return r
}

func (r *reader) refuse(at views.Position, hint, format string, args ...any) {
	r.diagnostics = append(r.diagnostics, views.Diagnostic{At: at, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// need reports something that a run must be given, such as an exit or a table's rows. That stops only a command that reads data.
func (r *reader) need(what string, at views.Position, hint, format string, args ...any) {
	r.diagnostics = append(r.diagnostics, views.Diagnostic{At: at, Message: fmt.Sprintf(format, args...), Hint: hint, Needs: what, Warning: r.settings.Unbound})
}

// sound reports the faults of an entity that the pass uses, and whether it has none.
func (r *reader) sound(e *export.Entity) bool {
	r.diagnostics = append(r.diagnostics, e.Faults...)
	return len(e.Faults) == 0
}

// ruled gives an operation the policy for a fault with which z/OS goes on.
func (r *reader) ruled(e *views.Expr) *views.Expr {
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
	return r.ruled(views.Apply(adapted, routine.Type, args...))
}

func constant(stored []byte) *views.Expr { return views.Bytes(stored, zos.Charset) }

// joined is some bytes one after another.
func joined(pieces []*views.Expr) *views.Expr {
	switch len(pieces) {
	case 0:
		return constant(nil)
	case 1:
		return pieces[0]
	}
	return views.Concat(pieces...)
}
