package workbench

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/records/commonkey"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench/export"
)

// These are the exits of the common-key merge, which are built in, and the DD names that they read.
const (
	mergeExit  = "GVBXRCK"
	searchExit = "GVBXLCK"
	CardsDD    = "MERGPARM"
	initDD     = "MERGINIT"

	longestCards = 1 << 20
)

// Merged reports whether the common-key merge reads a physical file.
func Merged(file *export.PhysicalFile) bool { return file.Exit != nil && file.Exit.Module == mergeExit }

// mergeCards returns the content of MERGPARM, or nil if that is unbound or wrong.
func (r *reader) mergeCards(at views.Position) *commonkey.Cards {
	if r.inputs[CardsDD] {
		return r.cards
	}
	r.inputs[CardsDD], r.inputs[initDD] = true, true
	bindings := views.BindingsOf(r.settings.Bindings, CardsDD)
	if len(bindings) != 1 || bindings[0].Path == "" {
		if !r.settings.Unbound {
			r.refuse(at, "add --dd MERGPARM=PATH once", "the common-key merge needs its entities")
		}
		return nil
	}
	path := bindings[0].Path
	document, err := views.ReadDocument(r.settings.Files, path, longestCards)
	if len(document.Content) > longestCards {
		err = fmt.Errorf("it is longer than %d bytes", longestCards)
	}
	var lines []string
	if err == nil {
		r.pass.Documents = append(r.pass.Documents, document)
		lines, err = document.Cards()
	}
	if err == nil {
		r.cards, err = commonkey.Parse(lines)
	}
	if err != nil {
		r.refuse(views.Position{File: path}, "", "MERGPARM: %v", err)
	}
	return r.cards
}

// addMerge makes a physical file that GVBXRCK reads one more partition of a merged file.
func (r *reader) addMerge(file *views.File, physical *export.PhysicalFile, record *export.Record) {
	dd := physical.InputDD
	partition, err := strconv.ParseUint(dd[max(len(dd)-2, 0):], 10, 8)
	if err != nil {
		r.refuse(physical.At, "", "physical file %s is read by %s, so its DD name %s must end in a two-digit partition", physical.Name, mergeExit, dd)
	}
	if file.Merge == nil {
		file.Merge = &commonkey.Merge{Cards: r.mergeCards(physical.At)}
	}
	if file.Merge.Cards == nil {
		return
	}
	for _, part := range file.Merge.Add(int(partition)) {
		if !slices.ContainsFunc(file.Partitions, func(p records.Partition) bool { return p.Name == part.DD }) {
			entity := *physical
			entity.Exit, entity.InputDD, entity.DataSet, entity.Access = nil, part.DD, part.DataSet, ""
			bindings := r.settings.Bindings
			if part.Optional && len(views.BindingsOf(bindings, part.DD)) == 0 {
				bindings = []views.Binding{{Name: part.DD}}
				r.diagnostics = append(r.diagnostics, views.Diagnostic{
					At: physical.At, Warning: true, Message: "nothing is bound to DD " + part.DD + ", which IGNOREDDN in MERGPARM makes an empty file",
				})
			}
			file.Partitions = append(file.Partitions, r.partitions(&entity, record, bindings)...)
		}
	}
}

// searchGroup completes a join that GVBXLCK makes, and reports whether it could.
func (s *scope) searchGroup(join *views.Join, step *export.Step, at views.Position) bool {
	if slices.ContainsFunc(s.source.File.Files, func(f *export.PhysicalFile) bool { return !Merged(f) }) {
		s.refuse(at, "", "logical record %s is found by %s, which needs a source that %s reads", step.Record.Name, searchExit, mergeExit)
		return false
	}
	found := zos.Bytes(0)
	found.Optional = true
	cards := s.mergeCards(at)
	if cards == nil {
		join.Record = views.Empty(found) // the logic can still be checked
		return true
	}
	search, err := cards.NewSearch(step.Record.ExitParameter)
	if err != nil {
		s.refuse(at, "", "logical record %s: %v", step.Record.Name, err)
		return false
	}
	routine := &views.Routine{Key: searchExit + step.Record.ExitParameter, Label: searchExit, New: func() views.RoutineFunc { return search.Routine() }}
	date := cmp.Or(join.AsOf, views.Integer(0))
	group := views.Input(1, zos.Bytes(0))
	key := views.Pad(join.Keys[0], search.KeyLength()).Faulting(views.Ignore)
	join.AsOf = nil
	join.Record = views.Apply(routine, found, anyRecord(), group, key, date).Named(join.Lookup).Placed(at)
	return true
}
