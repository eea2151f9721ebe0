package workbench

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// entryNumberLength is the length of the column number that precedes each value in the calculated area.
const entryNumberLength = 2

func (s *scope) write(w *logictext.Write) []views.Statement {
	s.writes++
	file, fault := s.export.Destination(s.exported, w)
	if fault != nil {
		s.report(*fault)
		return nil
	}
	if file != nil && !s.checkValid(&file.Entity) {
		return nil
	}
	s.checkWrite(w)
	at, source, token := w.Position(), s.exported.Source(w), file != nil && file.Token
	if source == logictext.SourceView && file == nil && s.view.Host != nil {
		return s.writeForFormat(w)
	}

	record, input := s.record, false
	switch {
	case source == logictext.SourceData || token:
		record = joined(s.dataArea())
	case source == logictext.SourceView:
		record = joined(s.extractPieces(at))
	default:
		input = w.Exit == nil
	}
	store := func(record *views.Expr) *views.Write {
		return s.writeTo(w, file, &views.Write{At: at, EmptiesCT: !token, Input: input, Values: []*views.Expr{record}})
	}
	if w.Exit != nil {
		return s.writeThroughExit(w, record, store)
	}
	return []views.Statement{store(record)}
}

// writeTo gives the write of a record its dataset or its pipe.
func (s *scope) writeTo(w *logictext.Write, file *export.PhysicalFile, write *views.Write) *views.Write {
	at, source, record := w.Position(), s.exported.Source(w), write.Values[0]
	if file == nil || file.Readers == nil {
		write.To = s.dataset(s.outputDD(w, file), record.Type.Width, at)
		s.checkRecoded(write.To.Outputs[0], s.writesBinary(source), at)
	} else if write.Pipe = s.pipe(file); write.Pipe.Pipe[0] != zos.Bytes(0) {
		write.Values = s.dataValues()
	}
	return write
}

// writesBinary reports whether the records of a write have packed or binary bytes.
func (s *scope) writesBinary(source logictext.WriteSource) bool {
	switch source {
	case logictext.SourceInput:
		return layoutOf(s.source.Record).Binary
	case logictext.SourceData:
		return slices.ContainsFunc(s.exported.Columns, func(c *export.Column) bool { return c.Area == views.DT && !c.Format.InCharacters() })
	}
	return true // An extract record starts with binary lengths.
}

func (s *scope) checkWrite(w *logictext.Write) {
	switch at := w.Position(); {
	case s.context == logictext.ExtractFilter && s.exported.Source(w) != logictext.SourceInput:
		s.refuse(at, "write SOURCE=INPUT, or move the WRITE to the record logic", "no column has a value yet")
	case w.Extract > export.MaxWorkFile:
		s.refuse(at, "", "work files are numbered up to %d", export.MaxWorkFile)
	}
}

// outputDD names the DD of a write whose records no view reads.
func (s *scope) outputDD(w *logictext.Write, file *export.PhysicalFile) string {
	switch {
	case file == nil && w.Destination == logictext.ToDefault && s.exported.Source(w) != logictext.SourceView:
		return s.exported.DefaultDD()
	case file == nil:
		return views.ExtractFileName(s.exported.WorkFileOf(w))
	case file.Pipe && !s.bound(file.OutputDD) && !s.settings.DummyOutputs && !s.settings.Unbound:
		s.refuse(w.Position(), fmt.Sprintf("name the export with the view that does, or keep its records with --dd %s=PATH", file.OutputDD),
			"no view reads %s, which is a pipe or token", file.Name)
	}
	return file.OutputDD
}

// writeForFormat writes the view's columns for its own format phase.
func (s *scope) writeForFormat(w *logictext.Write) (logic []views.Statement) {
	workFile, at := s.exported.WorkFileOf(w), w.Position()
	s.view.ExtractFile = cmp.Or(s.view.ExtractFile, workFile)
	if s.view.ExtractFile != workFile {
		s.warn(at, "", "z/OS would format the records of work files %d and %d apart; here they make one output", s.view.ExtractFile, workFile)
	}
	if w.Exit != nil {
		return s.writeThroughExit(w, joined(s.extractPieces(at)), func(record *views.Expr) *views.Write { return s.writeExtracted(record, at) })
	}
	if s.ties != 0 {
		following := joined(append(s.dataArea(), s.entries(at)...))
		logic = append(logic, &views.Assign{Column: s.ties, Value: views.Substring(following, 0, s.view.Columns[s.ties].Type.Width)})
	}
	return append(logic, &views.Write{To: s.view, EmptiesCT: true, At: at})
}

// dataValues returns what the DT columns hold.
func (s *scope) dataValues() (columns []*views.Expr) {
	for i, c := range s.exported.Columns {
		if c.Area == views.DT {
			columns = append(columns, s.held(i))
		}
	}
	return columns
}

// dataArea returns the bytes of the DT columns.
func (s *scope) dataArea() []*views.Expr {
	columns := s.dataValues()
	for i, held := range columns {
		columns[i] = s.packed(held)
	}
	return columns
}

// entries returns the bytes of the calculated area, two pieces for each column.
func (s *scope) entries(at views.Position) (pieces []*views.Expr) {
	for i, c := range s.exported.Columns {
		if c.Area == views.CT {
			pieces = append(pieces, constant(binary.BigEndian.AppendUint16(nil, uint16(c.Number))), s.columnOperand(i, at).bytes())
		}
	}
	return pieces
}

// extractPieces make up z/OS's extract record without its RDW, for an exit or for a file that no format phase here will read.
func (s *scope) extractPieces(at views.Position) []*views.Expr {
	var keys []*views.Expr
	for _, key := range s.exported.Keys {
		keys = append(keys, inverted(s.columnOperand(key.Column.Number-1, at).bytes(), key.Descending))
	}
	data, entries := s.dataArea(), s.entries(at)
	// The prefix has the lengths of the key, title and data areas, the count of entries, and the view.
	var prefix []byte
	for _, n := range []int{joined(keys).Type.Width, 0, joined(data).Type.Width, len(entries) / 2} {
		prefix = binary.BigEndian.AppendUint16(prefix, uint16(n))
	}
	prefix = binary.BigEndian.AppendUint32(prefix, uint32(2*s.exported.ID+1))
	return slices.Concat([]*views.Expr{constant(prefix)}, keys, data, entries)
}

// inverted inverts every bit of a descending key, as z/OS stores it. Inverting again gives the key back.
func inverted(key *views.Expr, descending bool) *views.Expr {
	if !descending {
		return key
	}
	return views.Apply(inversion, key.Type, key)
}

// inversion is how z/OS stores a descending key.
var inversion = &views.Routine{Key: "invert", Label: "with every bit inverted", New: func() views.RoutineFunc {
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
		for _, row := range rows {
			stored := args[0].Bytes(int(row))
			inverted := dst.Room(int(row), len(stored))
			for i, b := range stored {
				inverted[i] = ^b
			}
		}
	}
}}
