package workbench

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// Lookup exits and write exits are bound by their module names. As on z/OS, each has a state for
// every partition and gets the event record, so each is called in record order and no answer is kept.

// offerExits lets --exit name the lookup, write and format exits of the export, whichever views run.
func (r *reader) offerExits() {
	for _, x := range r.export.Exits {
		if x.Module != mergeExit && x.Module != searchExit {
			r.settings.Exits.Offer(x.Module)
		}
	}
}

// needExit reports an exit that is not bound, once.
func (r *reader) needExit(kind exit.Kind, module string, at views.Position) {
	what := "exit " + module
	if !r.settings.Exits.Has(module) && !slices.ContainsFunc(r.diagnostics, func(d views.Diagnostic) bool { return d.Needs == what }) {
		r.need(what, at, "add --exit "+module+"=COMMAND, naming a program that does what the module does on z/OS", "nothing is bound to the %s exit %s", kind, module)
	}
}

// callExit is the answer of an exit to some data and the event record. Calls with equal call sites and data are made once for a record.
func (s *scope) callExit(kind exit.Kind, module, startup, callSite string, data *views.Expr, at views.Position) *views.Expr {
	s.needExit(kind, module, at)
	x := views.Exit{Name: module, Startup: strings.TrimRight(startup, " "), Kind: kind, CallSite: callSite, KeepsState: true, Host: true, Mainframe: s.settings.Mainframe}
	return views.CallExit(x, zos.Charset, data, s.record).Placed(at)
}

// newCallSite returns a call site that no other call has.
func (r *reader) newCallSite() string {
	r.callSites++
	return fmt.Sprint(r.callSites)
}

// askExit completes a join that a lookup exit answers. The exit's key is the ID of the logical record, the key's parts and any date.
func (s *scope) askExit(join *views.Join, lookup *export.Lookup, step *export.Step, at views.Position) {
	record := step.Record
	key := []*views.Expr{constant(binary.BigEndian.AppendUint32(nil, uint32(record.ID))), join.Keys[0]}
	if join.AsOf != nil {
		date := views.Retype(join.AsOf, value.Type{Kind: value.KindNumber, Digits: len(dayLayout)})
		key = append(key, s.storeResult(date, value.Format{Usage: value.Binary, Length: 4, Charset: zos.Charset}, zos.File, at))
	}
	callSite := "lookup " + join.Lookup
	if last := lookup.Target().Exit; last != nil && !last.Optimisable {
		callSite = s.newCallSite()
	}
	join.Record = s.callExit(exit.Lookup, record.Exit.Module, record.ExitParameter, callSite, joined(key), at)
}

// writeExit returns the module of the exit that a write names.
func (s *scope) writeExit(w *logictext.Write) string {
	named, hint := export.Named(s.export.Exits, w.Exit.Name)
	if w.Exit.ByModule {
		named, hint = nil, ""
		if i := slices.IndexFunc(s.export.Exits, func(x *export.Exit) bool { return strings.EqualFold(x.Module, w.Exit.Name) }); i >= 0 {
			named = s.export.Exits[i]
		}
	}
	if named != nil {
		return named.Module
	}
	// An export lists only the exits that its rows refer to, so one that logic alone names may be missing.
	if !w.Exit.ByModule && hint != "" {
		s.warn(w.Position(), hint, "the export does not describe the exit %s, so its name is taken for its module", w.Exit.Name)
	}
	s.settings.Exits.Offer(w.Exit.Name)
	return w.Exit.Name
}

// writeThroughExit passes a record through a write's exit, and has store write each record that comes back.
func (s *scope) writeThroughExit(w *logictext.Write, record *views.Expr, store func(*views.Expr) *views.Write) []views.Statement {
	module, at := s.writeExit(w), w.Position()
	if strings.EqualFold(module, unprefixExit) && !s.settings.Exits.Has(module) {
		return []views.Statement{store(views.Apply(unprefixing, zos.Bytes(0), s.record).Placed(at))}
	}
	repeat := &views.Repeat{Call: s.callExit(exit.Write, module, w.Exit.Parameter, s.newCallSite(), record, at)}
	repeat.Logic = []views.Statement{store(repeat.Record())}
	return []views.Statement{repeat}
}

// unprefixExit is the stock write exit that writes the event record without the prefix that the common-key merge gave it.
const (
	unprefixExit = "GVBXWCK"
	mergePrefix  = 11
)

var unprefixing = &views.Routine{Key: unprefixExit, Label: unprefixExit, New: func() views.RoutineFunc {
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		for _, row := range rows {
			event := args[0].Bytes(int(row))
			if len(event) < mergePrefix {
				fault(int(row), "the record is shorter than the merge's prefix, which "+unprefixExit+" removes")
			}
			dst.SetBytes(int(row), event[min(mergePrefix, len(event)):])
		}
	}
}}

// writeExtracted writes, for the format phase, the columns of an extract record that an exit has given.
// The titles of sort keys are not in that record, and stay those of the event.
func (s *scope) writeExtracted(given *views.Expr, at views.Position) *views.Write {
	write := &views.Write{To: s.view, EmptiesCT: true, At: at}
	for i := range s.view.Columns {
		write.Values = append(write.Values, s.held(i))
	}
	// The constant pieces are the prefix and the numbers of the CT columns.
	pieces := s.extractPieces(at)
	record := views.Apply(layoutCheck(pieces), zos.Bytes(joined(pieces).Type.Width), given).Placed(at)
	offset := 0
	next := func() *views.Expr {
		length := pieces[0].Type.Width
		pieces, offset = pieces[1:], offset+length
		return views.Slice(record, offset-length, length, nil)
	}
	next()
	for _, key := range s.exported.Keys {
		write.Values[key.Column.Number-1] = inverted(next(), key.Descending)
	}
	if s.ties != 0 {
		write.Values[s.ties] = views.Slice(record, offset, s.view.Columns[s.ties].Type.Width, nil)
	}
	for _, area := range []views.Area{views.DT, views.CT} {
		for i, c := range s.exported.Columns {
			switch {
			case c.Area != area:
			case area == views.DT:
				write.Values[i] = next()
			default:
				next()
				write.Values[i] = s.calculated(itemOf(next(), s.stored[i], at), i)
			}
		}
	}
	return write
}

// layoutCheck returns a routine that passes on a record which has the length of some pieces, and the bytes of those that are constant.
func layoutCheck(pieces []*views.Expr) *views.Routine {
	type mark struct {
		offset int
		bytes  []byte
	}
	var marks []mark
	length := 0
	for _, piece := range pieces {
		if piece.Op == views.OpConstant {
			marks = append(marks, mark{length, piece.Text})
		}
		length += piece.Type.Width
	}
	reason := fmt.Sprintf("a write exit gave a record that the format phase cannot read: it must keep the extract record's %d bytes, its prefix and its column numbers", length)
	return &views.Routine{Key: fmt.Sprint("layout ", length, marks), Label: "as an extract record", New: func() views.RoutineFunc {
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
			for _, row := range rows {
				record := args[0].Bytes(int(row))
				if len(record) != length || slices.ContainsFunc(marks, func(m mark) bool { return !bytes.HasPrefix(record[m.offset:], m.bytes) }) {
					fault(int(row), reason)
				}
				copy(dst.Room(int(row), length), record)
			}
		}
	}}
}
