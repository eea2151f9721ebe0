package extract

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// CheckPartitions refuses a DD that has several files and does not say whether they are one
// partition, if the results would depend on it. Its error is views.Diagnostics.
func CheckPartitions(program *logictable.Program) error {
	var faults views.Diagnostics
	for _, set := range program.Sets {
		files, why := set.File.Partitions, restartsInEachPartition(set)
		if why == "" || set.File.Merge != nil { // A merge always reads the files of a DD as one.
			continue
		}
		for i := 1; i < len(files); i++ {
			if dd := files[i].Name; dd == files[i-1].Name && (files[i].Undecided || files[i-1].Undecided) {
				faults = append(faults, views.Diagnostic{
					Message: fmt.Sprintf("DD %s has several files, and %s would start again in each, unlike in a concatenation on z/OS", dd, why),
					Hint:    fmt.Sprintf("to concatenate them, write %s+=PATH; to keep them as partitions, add ,concatenate=false to each", dd),
				})
			}
		}
	}
	if faults == nil {
		return nil
	}
	return faults.Sorted()
}

// restartsInEachPartition names something that a set keeps from record to record within a partition, or returns "".
func restartsInEachPartition(set *logictable.Set) string {
	if set.File.Limit > 0 {
		return "SOURCE_RECORD_LIMIT"
	}
	for inner := range set.WithPipes() {
		if i := slices.IndexFunc(inner.Rows, limited); i >= 0 {
			return "the extract limit of view " + inner.Rows[i].View.Name
		}
		for _, call := range inner.Calls() {
			if call.Exit.KeepsState && sessionKeyOf(inner, call).pipe == nil {
				return "exit " + call.Exit.Name
			}
		}
		for _, e := range inner.Expressions() {
			switch {
			case !looksBack(e), inner.File.Pipe != nil && !inner.File.Token: // A pipe runs on in any case.
			case e.Op == views.OpColumn:
				return "a column that keeps its last value"
			default:
				return "PRIOR"
			}
		}
	}
	return ""
}
