// Package passfile reads pass files into the views model.
//
// Reading has three steps. The YAML is bound to the specs of keys.go, which
// also give the JSON Schema. Files, lookups and views are then declared by name,
// across all documents. Last, each is lowered, when it is first needed or else in
// the order written, so that every error is found whichever views are to run.
//
// To lower is to turn a spec, or logic text, into its part of the model. A scope
// says what names mean, a reading is a field as one expression reaches it, and a
// formula is the value or logic of a column or a derived field.
//
// A function that lowers something returns nil once it has reported an error.
// Its callers pass that on in silence, so that one mistake gives one message.
package passfile

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// The limits of docs/limits.md. Fields and values are those of the whole pass.
const (
	maxFileBytes     = 4 << 20
	maxExpandedBytes = 32 << 20
	maxAliasDepth    = 20
	maxViews         = 10_000
	maxFiles         = 1_000
	maxLookups       = 1_000
	maxColumns       = 10_000
	maxKeys          = 254
	maxFields        = 200_000
	maxValues        = 250_000
	maxNameLength    = 128
	maxTextLength    = 32_760
)

// reader is the state of one Read. Files, lookups, views and scopes embed it, to report errors and find one another.
type reader struct {
	settings  views.Settings
	pass      *views.Pass
	collation value.Collation

	params  index[param]
	files   index[file]
	lookups index[lookup]
	views   index[view]
	// lowering has the views that are being lowered, each after the one that needs it.
	lowering []*view
	// tables holds each table under its lookup's tableIdentity.
	tables map[string]*views.Table
	// parts remembers what partsOf has worked out.
	parts map[*views.Expr]int
	// allFound tests that a value's lookups find a record, and requiredFound that all but the
	// optional ones do. demanded is requiredFound, but stops the run where it does not hold.
	allFound, requiredFound, demanded *views.Needs

	// tested has the reference fields whose class the pass tests. testedLate is set if one was used before its test was met.
	tested     map[fieldIdentity]bool
	testedLate bool

	diagnostics views.Diagnostics
	// trying is set while errors are only counted, and then dropped.
	trying bool
	// expanded, fields and values count towards the limits.
	expanded, fields, values int
}

// Read reads the documents as one pass. It reads the copybooks that they name,
// but no data. Its error is views.Diagnostics, with all that is wrong.
func Read(documents []views.Document, settings views.Settings) (*views.Pass, error) {
	r := readKnowing(documents, settings, map[fieldIdentity]bool{})
	if r.testedLate { // Every use of such a field must be lowered alike, whichever was written first.
		r = readKnowing(documents, settings, r.tested)
	}
	diagnostics := r.diagnostics.Sorted()
	if diagnostics.Failed() {
		return nil, diagnostics
	}
	r.pass.Warnings = diagnostics
	return r.pass, nil
}

// readKnowing reads the documents once, given the fields that are known to be tested.
func readKnowing(documents []views.Document, settings views.Settings, tested map[fieldIdentity]bool) *reader {
	r := &reader{
		settings: settings,
		pass:     &views.Pass{Documents: slices.Clone(documents), Parameters: map[string]string{}, RunDate: settings.RunDate},
		tables:   map[string]*views.Table{},
		parts:    map[*views.Expr]int{},
		tested:   tested,
	}
	r.allFound = views.NewNeeds()
	r.requiredFound = r.allFound.Asking(r.unlessOptional(views.Found))
	r.demanded = r.allFound.Asking(r.unlessOptional(mustFind))
	r.params = newIndex[param](r, "parameter")
	r.files = newIndex[file](r, "file")
	r.lookups = newIndex[lookup](r, "lookup")
	r.views = newIndex[view](r, "view")
	if specs, readable := r.bindAll(documents); readable && r.declare(specs) {
		r.lower()
	}
	return r
}

// bindAll reports false if a document could not be read at all, since the others may rest on it.
func (r *reader) bindAll(documents []views.Document) (specs []*passSpec, readable bool) {
	readable = true
	for _, file := range documents {
		before := len(r.diagnostics)
		doc, roots := r.parseYAML(file)
		readable = readable && len(r.diagnostics) == before
		for _, root := range slices.DeleteFunc(roots, isNothing) {
			spec := &passSpec{}
			(&binder{reader: r, doc: doc}).bind(root, reflect.ValueOf(spec).Elem(), key{name: "a pass file"})
			specs = append(specs, spec)
			readable = readable && !spec.bad
		}
	}
	return specs, readable
}

// declare gives everything its name. It reports false if the pass is too large to go on with.
func (r *reader) declare(specs []*passSpec) bool {
	r.setCollation(specs)
	for _, spec := range specs {
		declareAll(&r.params, spec.Params, func(name text, s *paramSpec) *param { return &param{name: name, spec: s} })
		declareAll(&r.files, spec.Files, func(name text, s *fileSpec) *file { return &file{reader: r, name: name, spec: s} })
		declareAll(&r.lookups, spec.Lookups, func(name text, s *lookupSpec) *lookup { return &lookup{reader: r, name: name, spec: s} })
		declareAll(&r.views, spec.Views, r.newView)
	}
	if len(r.views.all) == 0 && len(r.diagnostics) == 0 {
		var at views.Position
		if len(r.pass.Documents) > 0 {
			at.File = r.pass.Documents[0].Path
		}
		r.errorf(at, "the pass has no views").Hint = "gvbmr95 init writes a pass file to start from"
	}
	return r.views.within(maxViews, "") && r.lookups.within(maxLookups, "") &&
		r.files.within(maxFiles, "files with one layout are the paths of one")
}

func (r *reader) setCollation(specs []*passSpec) {
	var first text
	for _, spec := range specs {
		if spec.Collation.given() && first.given() && spec.Collation.value != first.value {
			r.errorf(spec.Collation.at, "a pass has one collation, and %s says %s", first.at, first.value)
		}
		first = cmp.Or(first, spec.Collation)
	}
	if first.value == "ebcdic" {
		r.collation = value.ByEBCDIC
	}
}

func (r *reader) lower() {
	r.setParams()
	for _, f := range r.files.all {
		f.declare()
	}
	r.numberViews()
	// Views that are looked up come first, so that a circle through a lookup is found as one of views.
	for _, l := range r.lookups.all {
		l.file()
	}
	for _, f := range r.files.all {
		f.lower()
	}
	for _, l := range r.lookups.all {
		l.lowerTable()
	}
	for _, v := range r.views.all {
		v.lower()
	}
	for _, l := range r.lookups.all {
		l.check()
	}
	for _, v := range r.views.all {
		v.findUnmatched()
	}
	r.checkOutputPaths()
	r.checkInputBindings()
	r.bindOutputs()
	r.assemble()
}

// errorf reports an error. The caller may give the diagnostic a Hint, before the next is reported.
func (r *reader) errorf(at views.Position, format string, args ...any) *views.Diagnostic {
	r.diagnostics = append(r.diagnostics, views.Diagnostic{At: at, Message: fmt.Sprintf(format, args...)})
	return &r.diagnostics[len(r.diagnostics)-1]
}

// warnf is errorf for a warning.
func (r *reader) warnf(at views.Position, format string, args ...any) *views.Diagnostic {
	d := r.errorf(at, format, args...)
	d.Warning = true
	return d
}

// hinting reports false once there are so many errors that searching for a hint to each would be slow,
// and for errors that nobody will see.
func (r *reader) hinting() bool {
	const mostHints = 200
	return !r.trying && len(r.diagnostics) <= mostHints
}

// suggest is views.DidYouMean, while the reader is hinting.
func (r *reader) suggest(name string, candidates []string) string {
	if !r.hinting() || len(name) > maxNameLength {
		return ""
	}
	return views.DidYouMean(name, candidates)
}

// misplaced reports a key that was given where it means nothing.
func (r *reader) misplaced(p place, key, belongs string) {
	if p.usable() {
		r.errorf(p.at, "%s is only for %s", key, belongs)
	}
}
