package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Position is a place in a definition file. Lines and columns count from 1; 0 is unknown.
type Position struct {
	File         string
	Line, Column int
}

// NoLine is the Line of what stands on a command line. The File then names the flag.
const NoLine = -1

func (p Position) String() string {
	switch {
	case p.Line <= 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Diagnostic is an error or a warning about the definitions.
type Diagnostic struct {
	At      Position
	Message string
	// Hint suggests what to do, such as "did you mean amount?".
	Hint    string
	Warning bool
	// Needs is set if the definitions are sound here, but a run needs something that it was not given, such as "exit RISK".
	Needs string
}

func (d Diagnostic) String() string {
	text := d.Message
	if d.Warning {
		text = "warning: " + text
	}
	if d.Hint != "" {
		text += " (" + d.Hint + ")"
	}
	if d.At.File == "" {
		return text
	}
	return d.At.String() + ": " + text
}

// Diagnostics is the error of definitions that cannot run: every fault that was found.
type Diagnostics []Diagnostic

func (ds Diagnostics) Error() string {
	lines := make([]string, len(ds))
	for i, d := range ds {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}

// Sorted returns the diagnostics in order of position, each once.
func (ds Diagnostics) Sorted() Diagnostics {
	sorted := slices.Clone(ds)
	slices.SortStableFunc(sorted, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line),
			cmp.Compare(a.At.Column, b.At.Column), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(sorted)
}

// Failed reports whether there is an error among the diagnostics.
func (ds Diagnostics) Failed() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return !d.Warning })
}
