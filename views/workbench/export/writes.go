package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// Write is a WRITE with the physical file that it names, if any. In logic with a
// syntax error, each file whose name is there counts as written, by a bare WRITE.
type Write struct {
	*logictext.Write
	File *PhysicalFile
}

// Source returns what a WRITE of the view writes, with the default filled in.
func (v *View) Source(w *logictext.Write) logictext.WriteSource {
	if !v.Formatted() {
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
		fault.Message = "the write must say which physical file of " + logical.Name + " it means"
		fault.Hint = "write {LOGICAL.PHYSICAL}"
	default:
		var file *PhysicalFile
		file, fault.Hint = Named(logical.Files, w.PhysicalFile)
		if file != nil {
			return file, nil
		}
		fault.Message = fmt.Sprintf("logical file %s has no physical file %s", logical.Name, w.PhysicalFile)
	}
	return nil, fault
}

// WorkFileOf returns the n of the EXTRnnn that a WRITE of the view goes to, if it goes to one.
func (v *View) WorkFileOf(w *logictext.Write) int { return cmp.Or(w.Extract, v.WorkFile, 1) }

// WritesPipe reports whether the view writes to a pipe or token.
func (v *View) WritesPipe() bool { return slices.ContainsFunc(v.Writes, Write.ToPipe) }

// ToPipe reports whether the write is to a pipe or token.
func (w Write) ToPipe() bool { return w.File != nil && w.File.Pipe }

// linkWrites finds each view's writes, and with them the two ends of each pipe.
func (x *Export) linkWrites() {
	for _, v := range x.Views {
		for _, source := range v.Sources {
			x.addWrites(v, source.Filter, logictext.ExtractFilter)
			for _, column := range source.Columns {
				x.addWrites(v, column.Logic, logictext.ColumnLogic)
			}
			x.addWrites(v, source.Output, logictext.RecordLogic)
			addReader(v, source.File)
		}
		for _, w := range v.Writes {
			if w.ToPipe() {
				w.File.Writers = endingWith(w.File.Writers, v)
			}
		}
	}
}

func addReader(v *View, logical *LogicalFile) {
	if logical == nil {
		return
	}
	for _, file := range logical.Files {
		if file.Pipe {
			file.Readers = endingWith(file.Readers, v)
		}
	}
}

// endingWith appends a view to a list, unless it is already the last.
func endingWith(list []*View, v *View) []*View {
	if len(list) > 0 && list[len(list)-1] == v {
		return list
	}
	return append(list, v)
}

func (x *Export) addWrites(v *View, logic Logic, context logictext.Context) {
	if !logic.Mentions("WRITE") {
		return
	}
	program, fault := logic.Parse(context)
	for statement := range logictext.Statements(program) {
		if w, ok := statement.(*logictext.Write); ok {
			file, _ := x.Destination(v, w)
			v.Writes = append(v.Writes, Write{w, file})
		}
	}
	if fault == nil {
		return
	}
	// The view must not be left out of a pipe's writers, or its error would go unreported.
	text := strings.ToUpper(logic.Text)
	for _, logical := range x.LogicalFiles {
		for _, file := range logical.Files {
			if file == v.Output || strings.Contains(text, "."+strings.ToUpper(file.Name)) {
				v.Writes = append(v.Writes, Write{new(logictext.Write), file})
			}
		}
	}
}
