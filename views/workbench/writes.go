package workbench

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// entryNumberLength is that of the column number before each value of the calculated area.
const entryNumberLength = 2

func (s *scope) write(w *logictext.Write) []views.Statement {
	s.writes++
	at, source := w.Position(), s.exported.Source(w)
	file, fault := s.export.Destination(s.exported, w)
	switch {
	case fault != nil:
		s.report(*fault)
		return nil
	case file != nil && !s.sound(&file.Entity):
		return nil
	case w.Exit != nil:
		s.writeExit(w)
	case s.context == logictext.ExtractFilter && source != logictext.SourceInput:
		s.refuse(at, "write SOURCE=INPUT, or move the WRITE to the record logic", "no column has a value yet")
	case w.Extract > export.MaxWorkFile:
		s.refuse(at, "", "work files are numbered up to %d", export.MaxWorkFile)
	}
	workFile := cmp.Or(w.Extract, s.exported.WorkFile, 1)
	if source == logictext.SourceView && file == nil && s.view.Host != nil {
		return s.writeForFormat(workFile, at)
	}

	write := &views.Write{At: at, EmptiesCT: file == nil || !file.Token}
	record := s.record
	switch {
	case source == logictext.SourceData || file != nil && file.Token:
		record = joined(s.dataArea())
	case source == logictext.SourceView:
		record = s.extractRecord(at)
	default:
		write.Input = true
	}
	write.Values = []*views.Expr{record}
	switch {
	case file != nil && file.Pipe && s.hasReader(file):
		if write.Pipe = s.pipe(file); write.Pipe.Pipe[0] != bytesType(0) {
			write.Values = s.dataValues()
		}
	case file != nil:
		if file.Pipe && !s.settings.DummyOutputs && !s.settings.Unbound && bindingsOf(s.settings.Bindings, file.OutputDD) == nil {
			s.refuse(at, fmt.Sprintf("name the export with the view that does, or keep its records with --dd %s=PATH", file.OutputDD),
				"no view reads %s, which is a pipe or token", file.Name)
		}
		write.To = s.dataset(file.OutputDD, record.Type.Width, at)
	case w.Destination == logictext.ToDefault && source != logictext.SourceView:
		write.To = s.dataset(s.exported.DefaultDD(), record.Type.Width, at)
	default:
		write.To = s.dataset(fmt.Sprintf("EXTR%03d", workFile), record.Type.Width, at)
	}
	return []views.Statement{write}
}

// writeForFormat writes the view's columns for its own format phase.
func (s *scope) writeForFormat(workFile int, at views.Position) (logic []views.Statement) {
	if s.view.ExtractFile = cmp.Or(s.view.ExtractFile, workFile); s.view.ExtractFile != workFile {
		s.warn(at, "", "z/OS would format the records of work files %d and %d apart; here they make one output", s.view.ExtractFile, workFile)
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

// extractRecord is z/OS's extract record without its RDW, for a file that no format phase here will read.
func (s *scope) extractRecord(at views.Position) *views.Expr {
	var keys []*views.Expr
	for _, key := range s.exported.Keys {
		stored := s.columnOperand(key.Column.Number-1, at).bytes()
		if key.Descending {
			stored = views.Apply(inversion, stored.Type, stored)
		}
		keys = append(keys, stored)
	}
	data, entries := s.dataArea(), s.entries(at)
	var prefix []byte
	for _, n := range []int{joined(keys).Type.Width, 0, joined(data).Type.Width, len(entries) / 2} {
		prefix = binary.BigEndian.AppendUint16(prefix, uint16(n))
	}
	pieces := []*views.Expr{constant(binary.BigEndian.AppendUint32(prefix, uint32(2*s.exported.ID+1)))}
	return joined(append(append(append(pieces, keys...), data...), entries...))
}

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
