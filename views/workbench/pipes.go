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

// checkFed refuses a source that is nothing but pipes that no view writes.
func (r *reader) checkFed(source *export.Source) {
	fed := func(f *export.PhysicalFile) bool { return r.eventFiles[f].Pipe == nil || f.Writers != nil }
	if first := source.File.Files[0]; !slices.ContainsFunc(source.File.Files, fed) && !r.settings.Unbound {
		r.refuse(source.At, fmt.Sprintf("name the export with the view that does, or bind its records with --dd %s=PATH", first.InputDD),
			"no view writes to %s, a pipe or token that this source reads", first.Name)
	}
}

// pipe returns the file of a pipe or token. If all its writers agree on their
// columns, each is an input, which spares joining them; otherwise the record is.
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
			return w.File == pipe && (w.Write.Exit != nil || !pipe.Token && view.Source(w.Write) != logictext.SourceData)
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

// pieceWith narrows a piped record down to the one column that has some bytes, if one does.
func pieceWith(record *views.Expr, offset, length int) (*views.Expr, int) {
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
