// Package importer rewrites a Workbench export as a pass file.
//
// Each view has one of three fates. A whole view gives the values that the export does under strict
// rules. A view that differs has notes on where its values can differ. A view that a pass file cannot
// express is left out, as a comment to finish by hand. The importer reads its own result back, so it
// always returns a pass file that can run.
//
// A view is rewritten in these steps, after the views that feed it:
//
//  1. Each input of each source is a branch (branch.go). It goes through the logic once,
//     and holds for each column one expression, a term, in which an IF has become a CASE.
//  2. A term has the format that the value has on z/OS. That picks the functions which spell
//     out z/OS's rules of assignment (store.go), of comparison (conditions.go) and for dates (dates.go).
//  3. Each WRITE becomes a part (writes.go): a view of the pass file, with the condition under
//     which records reach the WRITE and the columns as they then stand.
//  4. A part that writes to a pipe is an input of the pipe's readers, which work out each field
//     of their own layout from its columns (records.go). The other parts make an output for each
//     DD, which sorts and totals if the view has a format phase (formatphase.go).
//
// Then definition.go and files.go write the YAML, and draft.go reads it back.
package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/starter"
	"github.com/onepass/onepass/views/workbench/export"
)

// Fate says how much of a view was carried over.
type Fate uint8

// The fates, from the best to the worst.
const (
	// Whole views give the same values, although perhaps not in the same layout.
	Whole Fate = iota
	// Differs views run, but some of their values or their order can differ.
	Differs
	// LeftOut views are there only as comments.
	LeftOut
)

// String says what a note with this fate is about.
func (f Fate) String() string { return [...]string{"layout", "differs", "left out"}[f] }

// Note names one thing that was not carried over, and what that makes of its view.
type Note struct {
	Fate Fate
	Text string
}

// View is what became of one of the export's views.
type View struct {
	ID int
	// Name is the view's name in the pass file.
	Name  string
	At    views.Position
	Notes []Note
	// Outputs has one for each file that the view writes. A view that only feeds others has none.
	Outputs []Output
}

// Output is the view of the pass file that stands for one of the export's output files.
type Output struct {
	DD, Name string
}

// Fate is the worst of the view's notes.
func (v *View) Fate() (worst Fate) {
	for _, note := range v.Notes {
		worst = max(worst, note.Fate)
	}
	return worst
}

// Request says what to import.
type Request struct {
	Documents []views.Document
	// Bindings give the paths and record formats, which an export lacks. ReferenceBindings override them for lookups.
	Bindings, ReferenceBindings []views.Binding
	// Folder is where the pass file will be, which its paths start from.
	Folder string
}

// Result is a pass file, and the export's views in order of ID.
type Result struct {
	PassFile []byte
	Views    []*View
}

type importer struct {
	Request
	export *export.Export

	files   []*file
	lookups []*lookup
	views   map[*export.View]*view
	// sourceNames has the names of files and views, which share one namespace.
	sourceNames, lookupNames names
	fieldNames               map[*export.Field]string
	// mustBeUnsigned marks the zoned and packed fields that get "signed: false" in the pass file. See forbidSign.
	mustBeUnsigned map[*export.Field]bool
}

// Import rewrites exports. Its error is views.Diagnostics.
func Import(request Request) (Result, error) {
	exported, err := export.Read(request.Documents)
	if err != nil {
		return Result{}, err
	}
	m := &importer{
		Request: request, export: exported, views: map[*export.View]*view{},
		sourceNames: names{}, lookupNames: names{}, fieldNames: map[*export.Field]string{}, mustBeUnsigned: map[*export.Field]bool{},
	}
	var result Result
	for _, v := range exported.Views {
		result.Views = append(result.Views, &m.view(v).View)
	}
	slices.SortStableFunc(m.files, func(a, b *file) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, v := range exported.Views {
		m.views[v].noteOrder()
	}
	result.PassFile, err = m.write()
	return result, err
}

// names hands out identifiers, each once.
type names map[string]bool

// reserved are the words that a pass file would not take for a name.
var reserved = strings.Fields("if then else endif and or not of column all filler null true false source_file record_number entry_number")

func (n names) take(text, fallback string) string {
	name := starter.Identifier(text)
	if name == "" || slices.Contains(reserved, name) {
		name = strings.TrimPrefix(name+"_"+fallback, "_")
	}
	for stem, i := name, 2; n[name]; i++ {
		name = fmt.Sprintf("%s_%d", stem, i)
	}
	n[name] = true
	return name
}

// fieldName is the name that a field has in the pass file.
func (m *importer) fieldName(f *export.Field) string {
	if m.fieldNames[f] == "" {
		taken := names{}
		for _, sibling := range f.Record.Fields {
			m.fieldNames[sibling] = taken.take(sibling.Name, "field")
		}
	}
	return m.fieldNames[f]
}
