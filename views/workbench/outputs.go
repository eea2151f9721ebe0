package workbench

import (
	"cmp"
	"maps"
	"slices"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench/export"
)

// destination is an output DD. The extract phase or the format phase writes it, never both.
type destination struct {
	at views.Position
	// dataset takes the extract phase's writes, if there are any.
	dataset   *views.View
	formatted bool
}

func (r *reader) destination(dd string, at views.Position) *destination {
	if r.outputs[dd] == nil {
		r.outputs[dd] = &destination{at: at}
	}
	return r.outputs[dd]
}

// output describes the file of a DD, which has the given framing unless its binding says otherwise.
func (r *reader) output(dd string, framing records.Kind) views.Output {
	holder := &views.View{Outputs: []views.Output{{Format: views.Records, Name: dd, Charset: r.page, Framing: framing, Discard: r.settings.DummyOutputs}}}
	for _, b := range views.BindingsOf(r.settings.Bindings, dd) {
		if _, err := b.BindOutput([]*views.View{holder}); err != nil {
			r.refuse(views.Position{}, "", "--dd %s: %v", b.Name, err)
		}
		r.checkRecordLength(b)
	}
	return holder.Outputs[0]
}

// dataset returns the output that takes a DD's records. length is the length of one write's records, or 0 if that varies.
func (s *scope) dataset(dd string, length int, at views.Position) *views.View {
	d := s.destination(dd, at)
	if d.dataset == nil {
		d.dataset = &views.View{
			ID: s.freeID(), Name: dd, At: at, Outputs: []views.Output{s.output(dd, records.Variable)},
			Columns: []views.Column{{Name: "record", Area: views.DT, Type: value.Type{Kind: value.KindBytes, Charset: s.page, Width: length}}},
		}
		s.pass.Datasets = append(s.pass.Datasets, d.dataset)
	}
	column, output := &d.dataset.Columns[0], &d.dataset.Outputs[0]
	if column.Type.Width != length {
		column.Type.Width = 0
	}
	most := output.RecordLength
	switch output.Framing {
	case records.Variable:
		length += records.RDWLength
		most = cmp.Or(most, records.MaxVariable)
	case records.Lines:
		return d.dataset
	}
	switch {
	case output.Discard:
	case most == 0 && column.Type.Width == 0:
		s.refuse(at, "add lrecl=N to its --dd", "DD %s has fixed records, but those written to it differ in length", dd)
	case most != 0 && length > most:
		s.refuse(at, "raise the lrecl of its --dd", "DD %s has a record length of %d, and this write needs %d", dd, most, length)
	}
	return d.dataset
}

// freeID returns an ID for the next dataset, past those of the views.
func (r *reader) freeID() views.ViewID {
	return views.ViewID(r.export.Views[len(r.export.Views)-1].ID + 1 + len(r.pass.Datasets))
}

// checkOutputs refuses the DDs that the pass uses in two ways.
func (r *reader) checkOutputs() {
	for _, dd := range slices.Sorted(maps.Keys(r.outputs)) {
		switch d := r.outputs[dd]; {
		case r.inputs[dd]:
			r.refuse(d.at, "run the views that write it first, with --view", "DD %s is both read and written in this run", dd)
		case d.formatted && d.dataset != nil:
			r.refuse(d.at, "give one of the views another output file", "DD %s is written both by the extract phase and by the format phase", dd)
		}
	}
}

// addOutput gives the format phase its file.
func (v *viewReader) addOutput() {
	at, file := v.exported.At, v.exported.Output
	if file != nil && v.checkValid(&file.Entity) && file.Pipe {
		v.refuse(at, "give the view a file on disk", "the format phase cannot write to %s, which is a pipe or token", file.Name)
	}
	dd := v.exported.DefaultDD()
	v.destination(dd, at).formatted = true
	v.view.Outputs = []views.Output{v.output(dd, records.Fixed)}
	if x := v.exported.FormatExit; x != nil {
		v.view.Outputs[0].Exit = x.Module
		if v.settings.Unbound { // A run asks for the exit only if it has a format phase.
			v.needExit(exit.Format, x.Module, at)
		}
	}
	binary := slices.ContainsFunc(v.exported.Columns, func(c *export.Column) bool {
		converted := v.exported.IsReport() || v.view.Host.Media == views.HostDelimited && c.Area != views.DT
		return !c.Hidden && !converted && !c.Format.InCharacters()
	})
	v.checkRecoded(v.view.Outputs[0], binary, at)
}

// checkRecoded refuses to change the encoding of records with packed or binary bytes, which would change their numbers.
func (v *viewReader) checkRecoded(output views.Output, binary bool, at views.Position) {
	if binary && output.Charset != v.page && !output.Discard {
		v.refuse(at, "leave out encoding=, or make those columns edited", "DD %s has packed or binary numbers, which encoding=%s would ruin", output.Name, output.Charset.Name())
	}
}
