package views

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Routine is a conversion or test that a reader has prepared for particular
// formats, such as one of z/OS's assignments. See Apply.
type Routine struct {
	// Key is the same for routines that do the same, so that views share the work.
	Key string
	// Label describes the routine in listings.
	Label string
	// Cuts is set if the routine gives a field's bytes out of its first argument, as Slice does.
	Cuts bool
	// New returns the routine for one thread.
	New func() RoutineFunc
	// Stops, if set, picks the faults whose policy is Fail whatever the expression's OnFault.
	Stops func(reason string) bool
}

// RoutineFunc works out the listed rows of dst from args. For a row that it
// finds fault with, it stores the value that z/OS would go on with, and calls
// fault with a reason that is the same for every such row.
type RoutineFunc func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(row int, reason string))

// Stops reports whether a fault of the operation stops the run whatever its OnFault.
func (e *Expr) Stops(reason string) bool {
	return e.Routine != nil && e.Routine.Stops != nil && e.Routine.Stops(reason)
}

// CutsField reports whether the value is the bytes of one field, out of its record's.
func (e *Expr) CutsField() bool { return e.Op == OpSlice || e.Routine != nil && e.Routine.Cuts }

// Apply runs a routine on its arguments, none of which it is given as codes. A
// routine that gives a condition stores 1 or 0 in Low.
func Apply(routine *Routine, t value.Type, args ...*Expr) *Expr {
	return &Expr{Op: OpApply, Type: t, Args: args, Routine: routine}
}

// Call runs the kernel of a function of package function, which alone builds one. It is empty where an argument is.
func Call(function string, t value.Type, args, settings []*Expr) *Expr {
	e := derive(OpCall, t, args...)
	e.Function, e.Settings = function, settings
	e.Type.Optional = e.Type.Optional && t.Kind != value.KindCondition
	return e
}
