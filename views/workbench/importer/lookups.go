package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// lookup is one step of an export's lookup, with one date and one set of symbols.
type lookup struct {
	name, definition string
	refused          bool
}

// path declares the steps of a lookup, and returns the name of the last, or "".
func (b *branch) path(path *export.Lookup, name *logictext.Name) string {
	if path.Faults != nil || path.Source != b.source.Record {
		b.fail("lookup %s has errors, or does not start from %s", path.Name, b.source.Record.Name)
		return ""
	}
	var steps []string
	for i, step := range path.Steps {
		if step.Record.Faults != nil || step.File.Faults != nil || len(step.File.Files) == 0 {
			b.fail("%s, which lookup %s searches, has errors", step.Record.Name, path.Name)
			return ""
		}
		e := entry{{"file", b.file(step.Record, step.File, step.File.Files).name}}
		e = append(e, b.match(path, step, steps, name.Symbols)...)
		if step.Record.Dated() {
			e.set("as_of", logic(b.asOf(name)))
		}
		title := path.Name
		if i < len(path.Steps)-1 {
			title = step.Record.Name
		}
		if i > 0 && !slices.ContainsFunc(step.Key, func(p export.KeyPart) bool { return p.Field != nil && p.Step == i-1 }) {
			b.differs("step %d of lookup %s is made even if the step before it fails", i+1, path.Name)
		}
		steps = append(steps, b.declare(title, e.flow()))
	}
	return steps[len(steps)-1]
}

func (b *branch) asOf(name *logictext.Name) string {
	if name.Date == nil {
		return "RUNDAY()"
	}
	return b.term(name.Date).text
}

// declare returns the name of the lookup that has a definition, adding one if need be.
func (m *importer) declare(title, definition string) string {
	if i := slices.IndexFunc(m.lookups, func(l *lookup) bool { return l.definition == definition }); i >= 0 {
		return m.lookups[i].name
	}
	l := &lookup{name: m.lookupNames.take(title, "lookup"), definition: definition}
	m.lookups = append(m.lookups, l)
	return l.name
}

// match pairs the parts of a step's key with the key fields of its record.
func (b *branch) match(path *export.Lookup, step *export.Step, earlier []string, symbols []logictext.Symbol) (keys entry) {
	parts, fields := step.Key, step.Record.Key
	if exit := step.Record.Exit; exit != nil {
		b.differs("lookup %s searches a file in place of the exit %s; for files sorted on one key, add merge: true", path.Name, exit.Module)
		if parts[0].Field == nil && len(parts) > 1 && len(fields) > 1 {
			parts, fields = parts[1:], fields[1:] // the exit's search type
		}
	}
	if len(parts) != len(fields) {
		b.fail("the key of lookup %s does not line up with the key fields of %s", path.Name, step.Record.Name)
		return nil
	}
	var match entry
	byNumber := false
	for i, part := range parts {
		held, x := termOf("", declared(fields[i])), b.keyPart(part, earlier, symbols)
		if f := fields[i].Format; part.Format.Usage != f.Usage || part.Format.Length != f.Length || part.Format.Decimals != f.Decimals {
			b.differs("lookup %s compares values, and z/OS the bytes of two different formats", path.Name)
		}
		switch {
		case held.kind == text && x.kind == number:
			byNumber = true
		case held.kind == text:
			x = x.undated().cut(held.length)
		case held.kind == number:
			x = b.numeric(x)
		}
		match.set(b.fieldName(fields[i]), logic(x.text))
	}
	keys.set("match", match.flow())
	if byNumber {
		keys.set("compare", "number")
	}
	return keys
}

func (b *branch) keyPart(part export.KeyPart, earlier []string, symbols []logictext.Symbol) term {
	switch i := slices.IndexFunc(symbols, func(s logictext.Symbol) bool { return s.Name == part.Symbol }); {
	case part.Field != nil && part.Step == export.EventRecord:
		return b.field(part.Field)
	case part.Field != nil:
		return b.fieldFound(earlier[part.Step], part.Field)
	case i >= 0 && part.Format.Usage == value.Text:
		return b.term(symbols[i].Value).quoted()
	case i >= 0:
		return b.term(symbols[i].Value)
	case part.Format.Usage == value.Text:
		return literal(part.Value)
	case strings.HasPrefix(part.Value, " "):
		return numeral("0")
	}
	return numeral(cmp.Or(strings.TrimSpace(part.Value), "0"))
}

func (b *branch) fieldFound(lookup string, field *export.Field) term {
	x := termOf(fmt.Sprint(lookup, ".", b.fieldName(field)), declared(field))
	x.code, x.lookedUp = field.Format.Date, true
	return x
}

// lookup declares the lookup that a name refers to, and returns nil if it cannot.
func (b *branch) lookup(name *logictext.Name) (path *export.Lookup, declared string) {
	path, _ = b.export.Lookup(name.Lookup, b.source.Record)
	if path == nil {
		b.fail("there is no lookup %s", name.Lookup)
	} else if declared = b.path(path, name); declared == "" {
		path = nil
	}
	return path, declared
}
