package workbench

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// checkHasWriter refuses a source that is nothing but pipes that no view writes.
func (r *reader) checkHasWriter(source *export.Source) {
	fed := func(f *export.PhysicalFile) bool { return r.eventFiles[f].Pipe == nil || f.Writers != nil }
	if first := source.File.Files[0]; !slices.ContainsFunc(source.File.Files, fed) && !r.settings.Unbound {
		r.refuse(source.At, fmt.Sprintf("name the export with the view that does, or bind its records with --dd %s=PATH", first.InputDD),
			"no view writes to %s, a pipe or token that this source reads", first.Name)
	}
}

// pipe returns the model's file for a pipe or token. If all its writers have the same column types, each column
// is a separate input of the file, so no record has to be built. Otherwise the whole record is its one input.
func (r *reader) pipe(physical *export.PhysicalFile) *views.File {
	if r.eventFiles[physical] == nil {
		file := &views.File{Name: physical.Name, Token: physical.Token, Pipe: r.columnsWritten(physical)}
		if file.Pipe == nil {
			file.Pipe = []value.Type{zos.Bytes(0)}
		}
		r.eventFiles[physical] = file
		r.pass.Files = append(r.pass.Files, file)
	}
	return r.eventFiles[physical]
}

// columnsWritten returns the types of the DT columns that every write to a pipe has, or nil.
func (r *reader) columnsWritten(pipe *export.PhysicalFile) (types []value.Type) {
	for i, view := range pipe.Writers {
		// A token takes the DT columns whatever the write says, unless an exit gives its record.
		givesOtherBytes := func(w export.Write) bool {
			return w.File == pipe && (w.Exit != nil || !pipe.Token && view.Source(w.Write) != logictext.SourceData)
		}
		own := r.dataTypes(view)
		if slices.ContainsFunc(view.Writes, givesOtherBytes) || i > 0 && !slices.Equal(own, types) {
			return nil
		}
		types = own
	}
	return types
}

// pipeRecord is the bytes of a pipe's record.
func (r *reader) pipeRecord(file *views.File) *views.Expr {
	var inputs []*views.Expr
	for i, t := range file.Pipe {
		inputs = append(inputs, r.packed(views.Input(i, t)))
	}
	return joined(inputs)
}

// columnContaining returns the column of a piped record that contains a range of bytes, and the range's offset in it.
// If no one column contains the range, it returns the record and the offset unchanged.
func columnContaining(record *views.Expr, offset, length int) (*views.Expr, int) {
	if record.Op == views.OpConcat {
		at := offset
		for _, piece := range record.Args {
			if at >= 0 && at+length <= piece.Type.Width {
				return piece, at
			}
			at -= piece.Type.Width
		}
	}
	return record, offset
}
