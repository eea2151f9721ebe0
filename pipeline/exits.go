package pipeline

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/control"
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
//		// Dir is the folder that the program runs in; the default is the current one.
//		Dir string
//		// Open stands in for a Command, for a lookup, write or format exit. Several threads may call it at once.
//		Open func(context.Context, ExitUse) (ExitHandler, error)
//		// Read stands in for a Command, for a read exit. It writes the file in the file's declared format.
//		Read func(context.Context, ExitUse, io.Writer) error
//	}
type Exit = exit.Exit

const noUseForExit = "nothing in the definitions takes an exit of that name"

func exitFault(name, message string) string { return "--exit " + name + ": " + message }

// checkExitsBound refuses an exit whose name was not offered. The hint is for a name that is like no other.
func checkExitsBound(exits *runner.Set, message, hint string) error {
	unbound, offered := exits.Unbound()
	var faults views.Diagnostics
	for _, name := range unbound {
		faults = append(faults, views.Diagnostic{
			Message: exitFault(name, message),
			Hint:    cmp.Or(views.DidYouMean(name, offered), hint),
		})
	}
	if faults == nil {
		return nil
	}
	return faults
}

// offerStoredExits refuses an exit that none of the outputs in the extract files goes through.
func (j *job) offerStoredExits() error {
	for _, s := range j.streams {
		for _, output := range s.view.Outputs {
			if output.Exit != "" {
				j.exits.Offer(output.Exit)
			}
		}
	}
	return checkExitsBound(j.exits, "no output in the extract files has an exit of that name", "give extract the same --exit, or give the output exit: true")
}

// checkOutputExits refuses to write an output without the exit that it must go through.
func (j *job) checkOutputExits() error {
	var faults views.Diagnostics
	for _, s := range j.streams {
		for _, output := range s.view.Outputs {
			if output.Exit != "" && !j.exits.Has(output.Exit) && s.outputs && !output.Discard {
				faults = append(faults, views.Diagnostic{
					Message: "output " + output.Name + " goes through an exit", Hint: "give --exit " + output.Exit + "=COMMAND", Needs: "exit " + output.Exit,
				})
			}
		}
	}
	if faults == nil {
		return nil
	}
	return refused(faults)
}

// enterExits adds to the report what the exits have done since it was last called.
func (j *job) enterExits() {
	read := map[string]int64{} // by the exit's name
	counted := map[string]bool{}
	for _, source := range slices.Concat(j.report.Sources, j.report.References) {
		if use, isExit := j.exits.UseAt(source.Path); isExit && !counted[source.Path] {
			counted[source.Path] = true
			read[use.Name] += source.Records
		}
	}
	for _, c := range j.exits.TakeCounts() {
		if c.Kind == exit.Read {
			c.Records = read[c.Name]
		}
		j.report.AddExits([]control.Exit{{
			Name: c.Name, Kind: string(c.Kind), Opens: c.Opens, Calls: c.Calls, Empty: c.Empty, Records: c.Records, Bytes: c.Bytes,
		}})
	}
}
