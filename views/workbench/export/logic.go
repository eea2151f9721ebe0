package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// Logic is a piece of logic text, and where its first character stands.
type Logic struct {
	Text string
	At   views.Position
}

// Parse parses the text, with positions in the export.
func (l Logic) Parse(context logictext.Context) ([]logictext.Statement, *views.Diagnostic) {
	return logictext.Parse(logictext.Source{Text: l.Text, Locate: logictext.StartingAt(l.At, l.Text)}, context)
}

// Mentions reports whether the text has a word, given in capitals, anywhere: even in a string or a comment.
func (l Logic) Mentions(word string) bool { return strings.Contains(strings.ToUpper(l.Text), word) }

// Named returns the first entity that has a name, or else a hint about those that are there.
func Named[E interface{ entity() *Entity }](entities []E, name string) (found E, hint string) {
	if i := slices.IndexFunc(entities, func(e E) bool { return e.entity().Is(name) }); i >= 0 {
		return entities[i], ""
	}
	var names []string
	for _, e := range entities {
		names = append(names, e.entity().Name)
	}
	return found, views.DidYouMean(name, names)
}

func (e *Entity) entity() *Entity { return e }

// Lookup finds a lookup by name. Of several, it prefers one that starts from the record.
func (x *Export) Lookup(name string, from *Record) (_ *Lookup, hint string) {
	if i := slices.IndexFunc(x.Lookups, func(l *Lookup) bool { return l.Source == from && l.Is(name) }); i >= 0 {
		return x.Lookups[i], ""
	}
	return Named(x.Lookups, name)
}

// Source returns what a WRITE of the view writes, with the default filled in.
func (v *View) Source(w *logictext.Write) logictext.WriteSource {
	if v.Kind == views.ExtractOnly {
		return cmp.Or(w.Source, logictext.SourceData)
	}
	return cmp.Or(w.Source, logictext.SourceView)
}

// DefaultDD is the name of the view's own output.
func (v *View) DefaultDD() string {
	if v.Output != nil {
		return v.Output.OutputDD
	}
	return fmt.Sprintf("F%07d", v.ID)
}

// Destination returns the physical file that a WRITE of a view names. It is nil
// for a work file, for a DD with the default name, and with a fault.
func (x *Export) Destination(v *View, w *logictext.Write) (*PhysicalFile, *views.Diagnostic) {
	switch {
	case w.Destination == logictext.ToDefault && v.Source(w) != logictext.SourceView:
		return v.Output, nil
	case w.Destination != logictext.ToFile:
		return nil, nil
	}
	fault := &views.Diagnostic{At: w.Position()}
	logical, hint := Named(x.LogicalFiles, w.LogicalFile)
	switch {
	case logical == nil:
		fault.Message, fault.Hint = "unknown logical file "+w.LogicalFile, hint
	case w.PhysicalFile == "" && len(logical.Files) == 1:
		return logical.Files[0], nil
	case w.PhysicalFile == "":
		fault.Message, fault.Hint = "the write must say which physical file of "+logical.Name+" it means", "write {LOGICAL.PHYSICAL}"
	default:
		var file *PhysicalFile
		if file, fault.Hint = Named(logical.Files, w.PhysicalFile); file != nil {
			return file, nil
		}
		fault.Message = fmt.Sprintf("logical file %s has no physical file %s", logical.Name, w.PhysicalFile)
	}
	return nil, fault
}

// Write is a WRITE with the physical file that it names, if any. In logic with a
// syntax error, each file whose name is there counts as written, by a bare WRITE.
type Write struct {
	*logictext.Write
	File *PhysicalFile
}

// Writes returns all the writes of a view.
func (x *Export) Writes(v *View) (writes []Write) {
	for _, source := range v.Sources {
		writes = append(writes, x.writesIn(v, source.Filter, logictext.ExtractFilter)...)
		for _, column := range source.Columns {
			writes = append(writes, x.writesIn(v, column.Logic, logictext.ColumnLogic)...)
		}
		writes = append(writes, x.writesIn(v, source.Output, logictext.RecordLogic)...)
	}
	return writes
}

func (x *Export) writesIn(v *View, logic Logic, context logictext.Context) (writes []Write) {
	if !logic.Mentions("WRITE") {
		return nil
	}
	program, fault := logic.Parse(context)
	for statement := range logictext.Statements(program) {
		if w, ok := statement.(*logictext.Write); ok {
			file, _ := x.Destination(v, w)
			writes = append(writes, Write{w, file})
		}
	}
	if fault == nil {
		return writes
	}
	for _, logical := range x.LogicalFiles {
		for _, file := range logical.Files {
			if logic.Mentions("."+strings.ToUpper(file.Name)) || file == v.Output {
				writes = append(writes, Write{new(logictext.Write), file})
			}
		}
	}
	return writes
}
