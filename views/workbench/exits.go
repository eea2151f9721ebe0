package workbench

import (
	"cmp"

	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// An exit is a z/OS load module, and cannot run here. These are the places where one is met.

// readExit returns the partitions of a physical file whose records an exit supplies.
func (r *reader) readExit(file *export.PhysicalFile) []records.Partition {
	r.refuse(file.At, "write its records to a data set on z/OS, and give the physical file no exit",
		"physical file %s is read by the exit %s, which is not supported", file.Name, file.Exit.Module)
	return nil
}

// lookupExit returns the join of a step whose record an exit finds, or nil. The
// join has its Lookup, its one key and, if the record is effective-dated, its AsOf.
func (s *scope) lookupExit(step *export.Step, join *views.Join, at views.Position) *views.Join {
	if step.Record.Exit.Module == searchExit {
		return s.searchGroup(step, join, at)
	}
	s.refuse(at, "write the records that it can return to a reference file, and give the logical record no exit",
		"logical record %s is found by the exit %s, which is not supported", step.Record.Name, step.Record.Exit.Module)
	return nil
}

func (s *scope) writeExit(w *logictext.Write) {
	module := w.Exit.Name
	if exit, _ := export.Named(s.export.Exits, module); exit != nil && !w.Exit.ByModule {
		module = cmp.Or(exit.Module, module)
	}
	s.refuse(w.Position(), "write the records to a file, and run the exit's logic as a later step", "the write exit %s is not supported", module)
}

func (v *viewReader) formatExit() {
	v.refuse(v.exported.At, "run the exit's logic on the output, as a later step", "the format exit %s is not supported", v.exported.FormatExit.Module)
}
