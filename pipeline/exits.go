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
