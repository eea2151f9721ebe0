package logictable

import (
	"encoding/binary"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// interner keeps one *Expr for each distinct expression. Views share work just by holding the same pointer.
type interner struct {
	exprs map[exprKey]*views.Expr
	ids   map[*views.Expr]uint32
}

type exprKey struct {
	op                                                        views.Op
	typ                                                       value.Type
	args                                                      string
	name, text                                                string
	onFault                                                   views.Policy
	integer                                                   value.Int128
	input, column, offset, length, digits, joinID, tableValue int
	level                                                     int
	view                                                      views.ViewID
	filler                                                    byte
	unit                                                      value.Grain
	relation                                                  views.Relation
	rounding                                                  value.Rounding
	precision                                                 value.Precision
	format                                                    value.Format
	exit                                                      views.Exit
}

func newInterner() interner {
	return interner{exprs: map[exprKey]*views.Expr{}, ids: map[*views.Expr]uint32{}}
}

// identify spells out a list of interned expressions.
func (in interner) identify(exprs []*views.Expr) string {
	var ids []byte
	for _, e := range exprs {
		ids = binary.LittleEndian.AppendUint32(ids, in.ids[e])
	}
	return string(ids)
}

// spell returns a string that only equal lists of constants share. It interns their types
// alone: an interned expression takes a kilobyte, and an IN list may have 100,000 constants.
func (in interner) spell(constants []*views.Expr) string {
	var spelling []byte
	for _, c := range constants {
		typ := in.with(&views.Expr{Op: c.Op, Type: c.Type})
		for _, n := range []uint64{uint64(in.ids[typ]), uint64(c.Int.High), c.Int.Low, uint64(len(c.Text))} {
			spelling = binary.AppendUvarint(spelling, n)
		}
		spelling = append(spelling, c.Text...)
	}
	return string(spelling)
}

// with returns the one expression that is e with these interned arguments.
func (in interner) with(e *views.Expr, args ...*views.Expr) *views.Expr {
	key := exprKey{
		op: e.Op, typ: e.Type, args: in.identify(args), text: string(e.Text), onFault: e.OnFault, integer: e.Int,
		input: e.Input, column: e.Column, offset: e.Offset, length: e.Length, digits: e.Digits, joinID: e.JoinID, tableValue: e.TableValue,
		level: e.Level, view: e.View, filler: e.Filler, unit: e.Unit, relation: e.Relation, rounding: e.Rounding, precision: e.Precision, format: e.Format,
		exit: e.Exit,
	}
	switch e.Op {
	case views.OpDecode, views.OpSlice:
		key.name = e.Name // a message must name the field that the view read, not one that overlays it
	case views.OpApply:
		key.name = e.Routine.Key
	case views.OpCall:
		key.name, key.text = e.Function, in.spell(e.Settings)
	case views.OpUnmatched:
		key.name = e.Join.Lookup
	}
	if known := in.exprs[key]; known != nil {
		return known
	}
	interned := *e
	interned.Args = args
	in.exprs[key] = &interned
	in.ids[&interned] = uint32(len(in.ids) + 1)
	return &interned
}

// intern returns the one expression equal to e, which is built over interned ones.
func (in interner) intern(e *views.Expr) *views.Expr {
	if in.ids[e] != 0 {
		return e
	}
	args := make([]*views.Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = in.intern(arg)
	}
	return in.with(e, args...)
}

// both joins two conditions, either of which may be nil for true.
func (in interner) both(a, b *views.Expr) *views.Expr {
	switch {
	case a == nil || a == b:
		return b
	case b == nil:
		return a
	}
	return in.intern(views.And(a, b))
}
