// Package function defines the functions of pass files, each in one place: its
// parameters, its type, its kernel and its line in the manual. The reader, the
// listing, the JSON Schema, the check of manifests and the evaluator all go by that.
//
// A function is either rewritten into operations that package views has, or
// becomes a views.OpCall and runs its Kernel. To add one, add a Function to the
// list in text.go, numbers.go, dates.go or the like, and run the tests with
// -update, which rewrites the table in docs/logic-text.md. Test its edges in
// views/passfile/expressions_test.go; pipeline/oracle tests functions on random
// passes. Manifests name functions, so a name must keep its meaning.
package function

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// Function is an entry of the catalogue.
type Function struct {
	Name   string
	Params []Param
	// Gives is the function's line in the manual. Those without one are not called
	// by name: they are operators, or steps that the reader adds.
	Gives string

	// rewrite returns the call as other operations, or nil to leave it to the kernel. It may change the call.
	rewrite func(c *Call) (*views.Expr, *Mistake)
	// result is the type of what the kernel gives, empty values aside.
	result func(c *Call) value.Type
	// kernel returns the routine for one thread. It is given no row in which an argument is empty.
	kernel func(c *Call) views.RoutineFunc
}

var catalogue = slices.Concat(choiceFunctions, numberFunctions, textFunctions, patternFunctions, conversionFunctions, dateFunctions)

// Named returns the function of that name, which is in capitals, or nil.
func Named(name string) *Function {
	if i := slices.IndexFunc(catalogue, func(f *Function) bool { return f.Name == name }); i >= 0 {
		return catalogue[i]
	}
	return nil
}

// Callable returns the functions that users call by name, in the order of the manual.
func Callable() []*Function {
	return slices.DeleteFunc(slices.Clone(catalogue), func(f *Function) bool { return f.Gives == "" })
}

// Usage spells a call with the names of its parameters.
func (f *Function) Usage() string {
	var b strings.Builder
	for i, p := range f.Params {
		name := p.Name
		if i > 0 {
			name = ", " + name
		}
		switch {
		case p.Optional:
			name = "[" + name + "]"
		case p.Repeats:
			name += "..."
		}
		b.WriteString(name)
	}
	return f.Name + "(" + b.String() + ")"
}

// Takes reports whether a call may have so many arguments.
func (f *Function) Takes(arguments int) bool {
	last := f.Params[len(f.Params)-1]
	return arguments == len(f.Params) || last.Optional && arguments == len(f.Params)-1 || last.Repeats && arguments > len(f.Params)
}

// Param returns the parameter that an argument is for.
func (f *Function) Param(argument int) Param { return f.Params[min(argument, len(f.Params)-1)] }

// CallSite is what the place of a call adds to its arguments.
type CallSite struct {
	At        views.Position
	Collation value.Collation
	// Point, Thousands and Invalid are how the record's file writes numbers, and what it does with unreadable values.
	Point, Thousands rune
	Invalid          views.Policy
}

// Call is a function with its arguments.
type Call struct {
	CallSite
	// Args are worked out for each row. Settings follow them, and are the constants that the kernel is prepared with.
	Args, Settings []*views.Expr
}

// Mistake is what is wrong with one argument of a call.
type Mistake struct {
	Argument int
	// Wanted says what the argument should have been, such as "a whole number". If it is empty, Hint is the whole message.
	Wanted, Hint string
}

func mistakef(argument int, format string, args ...any) *Mistake {
	return &Mistake{Argument: argument, Hint: fmt.Sprintf(format, args...)}
}

// Build checks a call that has as many arguments as the function Takes, and returns its expression.
func (f *Function) Build(site CallSite, args ...*views.Expr) (*views.Expr, *Mistake) {
	c := &Call{CallSite: site}
	for i, arg := range args {
		p := f.Param(i)
		if wanted, hint := p.refuse(arg); wanted != "" {
			return nil, &Mistake{i, wanted, hint}
		}
		if p.Kind.isSetting() {
			c.Settings = append(c.Settings, arg)
		} else {
			c.Args = append(c.Args, p.prepare(arg))
		}
	}
	if f.rewrite != nil {
		if e, mistake := f.rewrite(c); e != nil || mistake != nil {
			return e, mistake
		}
	}
	c.shareCharset()
	for i, arg := range c.Args {
		c.Args[i] = stored(arg)
	}
	return views.Call(f.Name, f.result(c), c.Args, c.Settings).Placed(site.At), nil
}

// stored makes a fault of arithmetic that has outgrown the 128 bits of a vector, which is all that a kernel sees.
func stored(x *views.Expr) *views.Expr {
	if t := x.Type; t.Kind == value.KindNumber && t.Digits == value.MaxDigits && x.Op != views.OpRound && len(x.Args) > 0 {
		return views.Round(x, t.Scale, value.MaxDigits, value.HalfAway)
	}
	return x
}

// Kernel returns the routine of a views.OpCall, for one thread.
func Kernel(e *views.Expr) views.RoutineFunc {
	kernel := Named(e.Function).kernel(&Call{Args: e.Args, Settings: e.Settings})
	if dependsOnDayAlone(e) {
		return onceForEachDay(kernel)
	}
	return kernel
}

// WellFormed reports whether a views.OpCall that was read from a file is one that Build makes.
func WellFormed(e *views.Expr) bool {
	f, args := Named(e.Function), slices.Concat(e.Args, e.Settings)
	if f == nil || !f.Takes(len(args)) {
		return false
	}
	built, _ := f.Build(CallSite{}, args...)
	sameForm := func(a, b *views.Expr) bool {
		x, y := a.Type, b.Type
		return x.Kind == y.Kind && x.Scale == y.Scale && x.Grain == y.Grain && x.Charset == y.Charset
	}
	return built != nil && built.Function == e.Function && sameForm(built, e) && slices.EqualFunc(built.Args, e.Args, sameForm)
}
