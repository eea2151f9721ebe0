package ddfile

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench"
	"github.com/onepass/onepass/views/workbench/export"
)

const preface = `# The bindings of an export, for gvbmr95 run EXPORT --dd-file THIS_FILE. Paths start from this file's folder.
# A drafted lrecl is where the layout's last field ends. Check each against its data set on z/OS,
# whose records may be longer, or may be variable (recfm=VB). NAME+=PATH concatenates another file.
`

// input is a DD that an export reads.
type input struct {
	file *export.PhysicalFile
	// record is the longest of the layouts that it is read with.
	record *export.Record
}

// Draft returns a file with a binding for each input of an export, to be kept in a folder.
// The given bindings take the place of drafted ones, and get the layout's length if they state no format.
func Draft(exported *export.Export, given []views.Binding, folder string) []byte {
	out := bytes.NewBufferString(preface)
	comment := func(format string, args ...any) {
		fmt.Fprintln(out, "\n#", control.Printable(fmt.Sprintf(format, args...)))
	}
	given = slices.Clone(given)
	for i := range given {
		given[i].Path = pathFrom(folder, given[i].Path)
	}
	inputs, merges := inputsOf(exported)
	for _, dd := range slices.Sorted(maps.Keys(inputs)) {
		in := inputs[dd]
		named := func(b views.Binding) bool { return strings.EqualFold(b.Name, dd) }
		bindings := slices.DeleteFunc(slices.Clone(given), func(b views.Binding) bool { return !named(b) })
		given = slices.DeleteFunc(given, named)
		about, prefix := fmt.Sprintf("%s, read as %s.", in.file.Name, in.record.Name), ""
		if in.file.Exit != nil && len(bindings) == 0 {
			about, prefix = about+" The exit "+in.file.Exit.Module+" reads it; a file of its records can stand in.", "# "
		} else if in.file.Access != "" {
			about += " Unload it from " + in.file.Access + "."
		}
		comment("%s", about)
		if len(bindings) == 0 {
			bindings = []views.Binding{{Name: dd, Path: dd}}
		}
		for i, b := range bindings {
			if continues := i > 0 && b.Concatenate != nil && *b.Concatenate; b.Path != "" && !continues {
				b = b.Like(views.Binding{RecordFormat: "FB", RecordLength: max(in.record.Length(), 1)})
			}
			fmt.Fprintln(out, prefix+b.Text())
		}
	}
	if merges && !slices.ContainsFunc(given, func(b views.Binding) bool { return strings.EqualFold(b.Name, workbench.CardsDD) }) {
		comment("The cards of the common-key merge. Add a binding for each DD that they name.")
		fmt.Fprintf(out, "%s=%[1]s\n", workbench.CardsDD)
	}
	if len(given) > 0 {
		comment("Other bindings.")
	}
	for _, b := range given {
		fmt.Fprintln(out, b.Text())
	}
	return out.Bytes()
}

// inputsOf returns the inputs by their DD names, and whether the common-key merge reads any others.
func inputsOf(exported *export.Export) (inputs map[string]input, merges bool) {
	inputs = map[string]input{}
	add := func(logical *export.LogicalFile, record *export.Record) {
		if logical == nil || record == nil {
			return
		}
		for _, file := range logical.Files {
			known := inputs[file.InputDD].record
			switch {
			case workbench.Merged(file):
				merges = true
			case file.Pipe && file.Writers != nil:
			case known == nil || record.Length() > known.Length():
				inputs[file.InputDD] = input{file, record}
			}
		}
	}
	for _, view := range exported.Views {
		for _, source := range view.Sources {
			add(source.File, source.Record)
		}
	}
	for _, lookup := range exported.Lookups {
		for _, step := range lookup.Steps {
			if step.Record != nil && step.Record.Exit == nil {
				add(step.File, step.Record)
			}
		}
	}
	return inputs, merges
}

// pathFrom respells a path that starts from the current folder as one that starts from another.
func pathFrom(folder, path string) string {
	if !isRelative(path) {
		return path
	}
	folder, _ = filepath.Abs(folder) // These fail only if there is no current folder, and then so does writing the file.
	path, _ = filepath.Abs(path)
	relative, _ := filepath.Rel(folder, path)
	return filepath.ToSlash(cmp.Or(relative, path))
}
