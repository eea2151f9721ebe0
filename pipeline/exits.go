package pipeline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/exit/runner"
	"github.com/onepass/onepass/views"
)

// Exit binds a Name to a program, by its Command, or to Go functions. Package exit has the contract.
//
//	type Exit struct {
//		// Name is a file, a lookup or an output of a pass file, or an exit's module name in an export. Case does not matter.
//		Name string
//		// Command is a program and its arguments, quoted as for a shell. No shell runs.
//		Command string
//		// Open stands in for a Command, for a lookup, write or format exit. Several threads may call it at once.
//		Open func(context.Context, ExitUse) (ExitHandler, error)
//		// Read stands in for a Command, for a read exit. It writes the file in the file's declared format.
//		Read func(context.Context, ExitUse, io.Writer) error
//	}
type Exit = exit.Exit

// checkExitsBound refuses an exit whose name the definitions did not offer.
func checkExitsBound(exits *runner.Set) error {
	unbound, offered := exits.Unbound()
	slices.Sort(offered)
	offered = slices.Compact(offered)
	hint := "they have none"
	if len(offered) > 0 {
		hint = "they have " + strings.Join(offered, ", ")
	}
	var faults views.Diagnostics
	for _, name := range unbound {
		faults = append(faults, views.Diagnostic{
			Message: "--exit " + name + ": the definitions have no place for an exit of that name",
			Hint:    cmp.Or(views.DidYouMean(name, offered), hint),
		})
	}
	if faults == nil {
		return nil
	}
	return faults
}
