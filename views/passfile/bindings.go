package passfile

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/views"
)

// A binding may state any of a file's keys of framing, as in --dd journal=jan.dat,recfm=VB,bdw=true.
// Its options become a YAML mapping, which is bound over the file's own spec. From there on they are
// checked and used as if the pass file had them. An export has no spec, so BoundFraming starts from an empty one.

// boundAt is the position of a binding's options.
func boundAt(b views.Binding) views.Position {
	return views.Position{File: "--dd " + b.Name, Line: views.NoLine}
}

// takeFraming lets the framing that a file's bindings state override that of its spec.
func (f *file) takeFraming(inputs []views.BoundInput) {
	i := slices.IndexFunc(inputs, func(b views.BoundInput) bool { return b.Framing != "" })
	if i < 0 {
		return
	}
	stated := inputs[i].Binding
	for _, other := range inputs {
		if other.Path != "" && !other.FramedLike(stated) {
			f.errorf(boundAt(stated), "%s holds for the whole file, but %s is bound otherwise", stated.Framing, other.Path).Hint = "give each binding of the file the same options"
		}
	}
	f.override(stated)
}

// override puts a binding's framing, its recfm and lrecl included, in place of the spec's.
func (f *file) override(b views.Binding) {
	options, err := b.FramingOptions()
	if err != nil {
		f.errorf(boundAt(b), "%v", err)
	}
	states := func(keys ...string) bool {
		return slices.ContainsFunc(options, func(o views.Option) bool { return slices.Contains(keys, strings.Split(o.Key, ".")[0]) })
	}
	if b.RecordFormat != "" && states("format") || b.RecordLength > 0 && states("record_length") {
		f.errorf(boundAt(b), "recfm and lrecl say the same as format and record_length").Hint = "keep one of each"
		return
	}
	spec := *f.spec // Through an alias, other files may have the same.
	f.spec, f.overridden = &spec, true
	format, restated := spec.Format.value, b.RecordFormat != "" || states("format")
	switch {
	case states("format"):
	case strings.HasPrefix(b.RecordFormat, "F"):
		options = append(options, views.Option{Key: "format", Value: "fixed"})
	case b.RecordFormat != "", states("rdw", "bdw") && format != "variable":
		options, restated = append(options, views.Option{Key: "format", Value: "variable"}), true
	}
	if b.RecordLength > 0 && !strings.HasPrefix(b.RecordFormat, "V") && !states("rdw", "bdw") {
		options = append(options, views.Option{Key: "record_length", Value: strconv.Itoa(b.RecordLength)})
	}
	(&binder{reader: f.reader, doc: &document{path: boundAt(b).File}}).keys(mappingOf(options), reflect.ValueOf(f.spec).Elem())
	if !restated {
		return
	}
	// What the pass file says of its own format does not hold for the binding's.
	own := func(p place) bool { return p.at.Line > 0 }
	if own(spec.RecordLength.place) && (spec.Format.value != "fixed" || format != "fixed" && format != "") {
		spec.RecordLength = text{}
	}
	if own(spec.RDW.mapping) && (spec.Format.value != "variable" || spec.RDW.absent()) {
		spec.RDW = lengthWordSpec{}
	}
	if own(spec.BDW.mapping) {
		spec.BDW = lengthWordSpec{}
	}
}

// mappingOf writes options as a pass file would have them.
func mappingOf(options []views.Option) *yaml.Node {
	node := func(kind yaml.Kind, value string) *yaml.Node {
		return &yaml.Node{Kind: kind, Value: value, Line: views.NoLine}
	}
	mapping, nested := node(yaml.MappingNode, ""), map[string]*yaml.Node{}
	within := func(key string, kind yaml.Kind, content ...*yaml.Node) {
		if nested[key] == nil {
			nested[key] = node(kind, "")
			mapping.Content = append(mapping.Content, node(yaml.ScalarNode, key), nested[key])
		}
		nested[key].Content = append(nested[key].Content, content...)
	}
	for _, option := range options {
		value := node(yaml.ScalarNode, option.Value)
		switch key, inner, dotted := strings.Cut(option.Key, "."); {
		case key == "skip" && !dotted && option.Value == "[]":
			within(key, yaml.SequenceNode)
		case key == "skip" && !dotted:
			within(key, yaml.SequenceNode, value)
		case dotted:
			within(key, yaml.MappingNode, node(yaml.ScalarNode, inner), value)
		case key == "rdw", key == "bdw":
			within(key, yaml.MappingNode, node(yaml.ScalarNode, "present"), value)
		default:
			mapping.Content = append(mapping.Content, node(yaml.ScalarNode, key), value)
		}
	}
	return mapping
}

// BoundFraming returns the framing that a binding alone gives a file of fields at fixed places, such as an
// export's. Its Length is 0 if the binding does not give one. Its Charset is left to the caller.
func BoundFraming(b views.Binding) (records.Framing, views.Diagnostics) {
	f := &file{reader: &reader{}, spec: &fileSpec{}}
	f.override(b)
	f.frame(nil)
	switch spec := f.spec; {
	case f.framing.Kind == records.CSV:
		f.errorf(spec.Format.at, "the fields of an export lie at fixed places, so its format is fixed, variable or lines")
	case spec.Positions.given():
		f.errorf(spec.Positions.at, "the positions of an export always count bytes")
	case spec.RDW.absent():
		f.errorf(spec.RDW.at, "an export does not say how long a record is, so its variable records need their RDWs").Hint =
			"transfer the data set again, keeping them"
	case f.framing.Kind == records.Fixed:
		f.framing.Length = f.fixedLength()
	case f.framing.Kind == records.Variable:
		f.frameLengthWords()
	}
	for i := range f.diagnostics {
		f.diagnostics[i].Message = strings.NewReplacer("format: ", "format=", ", or rdw: none", "").Replace(f.diagnostics[i].Message)
	}
	return f.framing, f.diagnostics
}
