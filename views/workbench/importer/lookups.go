package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// lookup is one step of an export's lookup, with one date and one set of symbols.
type lookup struct {
	name, definition string
	file             *file
	refused          bool
}

// lookup declares the lookup that a name refers to, and returns its last step, or nil if it cannot.
func (b *branch) lookup(name *logictext.Name) *lookup {
	path, _ := b.export.Lookup(name.Lookup, b.source.Record)
	if path == nil {
		b.fail("there is no lookup %s", name.Lookup)
		return nil
	}
	return b.path(path, name)
}

// path declares the steps of a lookup, and returns the last, or nil.
func (b *branch) path(path *export.Lookup, name *logictext.Name) *lookup {
	if path.Faults != nil {
		b.fail("lookup %s has errors", path.Name)
		return nil
	}
	defer func(byNumber bool) { b.byNumber = byNumber }(b.byNumber)
	b.byNumber = false // A lookup is declared apart from any view.
	var steps []*lookup
	for i, step := range path.Steps {
		invalid := func(f *export.Field) bool { return f != nil && f.Faults != nil }
		if step.Record.Faults != nil || step.File.Faults != nil || len(step.File.Files) == 0 || len(step.Record.Key) == 0 || len(step.Key) == 0 ||
			slices.ContainsFunc(step.Record.Key, invalid) || slices.ContainsFunc(step.Key, func(p export.KeyPart) bool { return invalid(p.Field) }) {
			b.fail("%s, which lookup %s searches, has errors", step.Record.Name, path.Name)
			return nil
		}
		boundApart := slices.ContainsFunc(step.File.Files, func(p *export.PhysicalFile) bool { return len(views.BindingsOf(b.ReferenceBindings, p.InputDD)) > 0 })
		f := b.file(step.Record, step.File, step.File.Files, boundApart)
		e := entry{{"file", f.name}, {"match", b.match(path, step, steps, name.Symbols).flow()}}
		if step.Record.Dated() {
			e.set("as_of", logic(b.asOf(step.Record, name)))
		}
		title := path.Name
		if i < len(path.Steps)-1 {
			title = step.Record.Name
		}
		if i > 0 && !slices.ContainsFunc(step.Key, func(p export.KeyPart) bool { return p.Field != nil && p.Step == i-1 }) {
			b.differs("step %d of lookup %s is made even if the step before it fails", i+1, path.Name)
		}
		steps = append(steps, b.declare(title, f, e.flow()))
	}
	return steps[len(steps)-1]
}

func (b *branch) asOf(record *export.Record, name *logictext.Name) string {
	if record.To != nil {
		if grain, _ := cmp.Or(record.To.Format.Date, dayLayout).Grain(); grain == value.Month || grain == value.Year {
			b.differs("a record of %s is in force to the last day of its %s, and on z/OS to the first", record.Name, record.To.Name)
		}
	}
	if name.Date == nil {
		return "RUNDAY()"
	}
	return b.day(b.term(name.Date)).text
}

// declare returns the lookup that has a definition, adding one if need be.
func (m *importer) declare(title string, f *file, definition string) *lookup {
	if i := slices.IndexFunc(m.lookups, func(l *lookup) bool { return l.definition == definition }); i >= 0 {
		return m.lookups[i]
	}
	l := &lookup{name: m.lookupNames.take(title, "lookup"), definition: definition, file: f}
	m.lookups = append(m.lookups, l)
	return l
}

// match gives each key field of a step's record its share of the search key, which z/OS compares with them as bytes.
func (b *branch) match(path *export.Lookup, step *export.Step, earlier []*lookup, symbols []logictext.Symbol) (match entry) {
	parts, fields := step.Key, step.Record.Key
	if exit := step.Record.Exit; exit != nil {
		b.differs("lookup %s searches a file in place of the exit %s; for files sorted on one key, add merge: true", path.Name, exit.Module)
		if parts[0].Field == nil && len(parts) > 1 && len(fields) > 1 {
			parts, fields = parts[1:], fields[1:] // the exit's search type
		}
	}
	var key []term
	for _, part := range parts {
		key = append(key, b.keyPart(part, earlier, symbols))
	}
	offset := 0
	for i, field := range fields {
		f := declared(field)
		var x term
		if len(parts) == len(fields) && f.Usage != value.Text && !sameBytes(parts[i].Format, f) {
			b.differs("lookup %s compares values, and z/OS the bytes of two different formats", path.Name)
			x = b.numeric(key[i])
		} else if x = b.read(key, offset, f); f.Usage == value.Text {
			x = b.characters(x)
		}
		b.forbidSign(x)
		b.mustBeUnsigned[field] = true
		match.set(b.fieldName(field), logic(x.text))
		offset += f.Length
	}
	return match
}

// sameBytes reports whether a part of a search key stores a number as a key field does, so that equal bytes are equal digits.
func sameBytes(part, field value.Format) bool {
	hasSign := field.Usage == value.Zoned || field.Usage == value.Packed
	return digitsOf(part.Usage) == field.Usage && part.Length == field.Length && (part.Signed == field.Signed || !hasSign)
}

func (b *branch) keyPart(part export.KeyPart, earlier []*lookup, symbols []logictext.Symbol) term {
	to, x := part.Format, literal(part.Value)
	switch i := slices.IndexFunc(symbols, func(s logictext.Symbol) bool { return s.Name == part.Symbol }); {
	case part.Field != nil && part.Step == export.EventRecord:
		return b.store(b.field(part.Field), to, zos.File)
	case part.Field != nil:
		return b.store(b.fieldFound(earlier[part.Step], part.Field), to, zos.File)
	case i >= 0:
		x = b.term(symbols[i].Value)
	case to.Usage != value.Text && strings.HasPrefix(part.Value, " "):
		x = numeral("0")
	}
	if to.Date = ""; to.Usage != value.Text {
		x = b.numeric(x)
	}
	return b.store(x, to, zos.File)
}

func (b *branch) fieldFound(l *lookup, field *export.Field) term {
	x := b.fieldOf(l.file, field)
	x.text, x.lookups = l.name+"."+x.text, []string{l.name}
	return x
}
