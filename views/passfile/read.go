// Package passfile reads pass files into the views model.
//
// Reading has three steps. The YAML is bound to the specs of keys.go, which
// also give the JSON Schema. Files, lookups and views are then declared by name,
// across all documents. Last, each is lowered, when it is first needed or else in
// the order written, so that every error is found whichever views are to run.
//
// A function that lowers something returns nil once it has reported an error.
// Its callers pass that on in silence, so that one mistake gives one message.
package passfile

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/onepass/onepass/internal/value"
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

type reader struct {
	settings  views.Settings
	pass      *views.Pass
	collation value.Collation

	params  index[*param]
	files   index[*file]
	lookups index[*lookup]
	views   index[*view]
	tables  map[string]*views.Table
	// joinsIn remembers what failingJoins has worked out.
	joinsIn map[*views.Expr][]*views.Join

	diagnostics views.Diagnostics
	// expanded, fields and values count towards the limits.
	expanded, fields, values int
}

// Read reads the documents as one pass. It reads the copybooks that they name,
// but no data. Its error is views.Diagnostics, with all that is wrong.
func Read(documents []views.Document, settings views.Settings) (*views.Pass, error) {
	r := &reader{
		settings: settings,
		pass:     &views.Pass{Documents: slices.Clone(documents), Parameters: map[string]string{}, RunDate: settings.RunDate},
		tables:   map[string]*views.Table{},
		joinsIn:  map[*views.Expr][]*views.Join{},
	}
	if specs, readable := r.bindAll(documents); readable && r.declare(specs, documents) {
		r.lower()
	}
	diagnostics := r.diagnostics.Sorted()
	if diagnostics.Failed() {
		return nil, diagnostics
	}
	r.pass.Warnings = diagnostics
	return r.pass, nil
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
			specs, readable = append(specs, spec), readable && !spec.bad
		}
	}
	return specs, readable
}

func (r *reader) declare(specs []*passSpec, documents []views.Document) bool {
	var collation text
	for _, spec := range specs {
		if spec.Collation.given() && collation.given() && spec.Collation.value != collation.value {
			r.errorf(spec.Collation.at, "a pass has one collation, and %s says %s", collation.at, collation.value)
		}
		collation = cmp.Or(collation, spec.Collation)
		declareAll(r, &r.params, "parameter", spec.Params, func(name text, s *paramSpec) *param { return &param{name: name, spec: s} })
		declareAll(r, &r.files, "file", spec.Files, func(name text, s *fileSpec) *file { return &file{reader: r, name: name, spec: s} })
		declareAll(r, &r.lookups, "lookup", spec.Lookups, func(name text, s *lookupSpec) *lookup { return &lookup{reader: r, name: name, spec: s} })
		declareAll(r, &r.views, "view", spec.Views, func(name text, s *viewSpec) *view { return &view{reader: r, name: name, spec: s} })
	}
	if collation.value == "ebcdic" {
		r.collation = value.ByEBCDIC
	}
	switch all := r.views.all; {
	case len(all) > maxViews:
		r.errorf(all[maxViews].name.at, "a pass has at most %d views", maxViews)
		return false
	case len(r.files.all) > maxFiles:
		r.errorf(r.files.places[maxFiles], "a pass declares at most %d files", maxFiles).Hint = "files with one layout are the paths of one"
		return false
	case len(r.lookups.all) > maxLookups:
		r.errorf(r.lookups.places[maxLookups], "a pass has at most %d lookups", maxLookups)
		return false
	case len(all) == 0 && len(r.diagnostics) == 0:
		var at views.Position
		if len(documents) > 0 {
			at.File = documents[0].Path
		}
		r.errorf(at, "the pass has no views").Hint = "gvbmr95 init writes a pass file to start from"
	}
	return true
}

func (r *reader) lower() {
	r.setParams()
	for _, f := range r.files.all {
		f.declare()
	}
	for _, f := range r.files.all {
		f.lower()
	}
	for _, l := range r.lookups.all {
		l.lowerTable()
	}
	r.numberViews()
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
	r.bindOutputs()
	r.assemble(r.selectViews())
}

// errorf reports an error. The caller may give the diagnostic a Hint, before the next is reported.
func (r *reader) errorf(at views.Position, format string, args ...any) *views.Diagnostic {
	r.diagnostics = append(r.diagnostics, views.Diagnostic{At: at, Message: fmt.Sprintf(format, args...)})
	return &r.diagnostics[len(r.diagnostics)-1]
}

// suggest is views.DidYouMean, until there are so many errors that searching for each would be slow.
func (r *reader) suggest(name string, candidates []string) string {
	const mostHints = 200
	if len(r.diagnostics) > mostHints || len(name) > maxNameLength {
		return ""
	}
	return views.DidYouMean(name, candidates)
}

// misplaced reports a key that was given where it means nothing.
func (r *reader) misplaced(p place, key, belongs string) {
	if p.given() && !p.bad {
		r.errorf(p.at, "%s is only for %s", key, belongs)
	}
}

// foldName returns the form in which names are compared: without case, and with _ for a hyphen or a blank.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == ' ' {
			return '_'
		}
		return unicode.ToLower(r)
	}, strings.TrimSpace(name))
}

// index holds things of one kind by name, in the order written.
type index[T comparable] struct {
	all    []T
	names  []string
	places []views.Position
	byName map[string]int
}

// get returns the thing of that name, or nil.
func (x *index[T]) get(name string) (found T) {
	if i, known := x.byName[foldName(name)]; known {
		return x.all[i]
	}
	return found
}

// find is get, but reports a name that is unknown.
func (x *index[T]) find(r *reader, kind, name string, at views.Position) (found T) {
	if i, known := x.byName[foldName(name)]; known {
		return x.all[i]
	}
	r.errorf(at, "unknown %s %s", kind, name).Hint = r.suggest(name, x.names)
	return found
}

func (x *index[T]) add(r *reader, kind string, name text, thing T) {
	if !r.checkName(kind, name) {
		return
	}
	if i, taken := x.byName[foldName(name.value)]; taken {
		r.errorf(name.at, "there is already a %s named %s, at %s", kind, x.names[i], x.places[i])
		return
	}
	if x.byName == nil {
		x.byName = map[string]int{}
	}
	x.byName[foldName(name.value)] = len(x.all)
	x.all, x.names, x.places = append(x.all, thing), append(x.names, name.value), append(x.places, name.at)
}

func (r *reader) checkName(kind string, name text) bool {
	switch {
	case name.bad || !name.given():
	case strings.TrimSpace(name.value) == "" || len(name.value) > maxNameLength || strings.ContainsFunc(name.value, unicode.IsControl):
		r.errorf(name.at, "the name of a %s has 1 to %d bytes, on one line", kind, maxNameLength)
	default:
		return true
	}
	return false
}

func declareAll[S any, T comparable](r *reader, x *index[T], kind string, specs named[S], build func(text, *S) T) {
	for i := range specs {
		x.add(r, kind, specs[i].Name, build(specs[i].Name, &specs[i].Spec))
	}
}

// lazy is a value that is worked out when it is first needed, and may turn out to need itself.
type lazy[T any] struct {
	value         T
	started, done bool
}

// get returns the value, or the zero value if working it out is what led here.
func (l *lazy[T]) get(work func() T) T {
	if !l.started {
		l.started = true
		l.value = work()
		l.done = true
	}
	return l.value
}

// circular reports whether the value is being worked out.
func (l *lazy[T]) circular() bool { return l.started && !l.done }
