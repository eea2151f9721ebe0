package passfile

import (
	"cmp"
	"strings"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
)

var framingKinds = map[string]records.Kind{"fixed": records.Fixed, "variable": records.Variable, "lines": records.Lines}

// frame settles what the layout depends on: the kind of framing and the charset.
func (f *file) frame(bindings []views.Binding) {
	spec := f.spec
	f.broken = spec.Format.bad
	f.framing = records.Framing{
		Kind: framingKinds[spec.Format.value], Charset: f.charset(spec.Encoding),
		HeaderBytes: int64(spec.HeaderBytes.value), TrailerBytes: int64(spec.TrailerBytes.value),
		Delimiter: f.mark(spec.Delimiter, "delimiter"),
	}
	f.contain(bindings)
	var bound *value.Charset
	for _, b := range bindings {
		if b.Charset != nil && bound != nil && b.Charset.ForReading() != bound.ForReading() {
			f.errorf(f.name.at, "--dd gives file %s two encodings", f.name.value)
		}
		bound = cmp.Or(bound, b.Charset)
	}
	if bound != nil {
		f.framing.Charset = *bound
	}
	f.encoded = spec.Encoding.given() || bound != nil
	f.framing.Charset = f.framing.Charset.ForReading()
	f.recode()
	if f.framing.Kind != records.Fixed && (f.framing.Kind != records.Variable || !spec.RDW.absent()) {
		f.misplaced(spec.RecordLength.place, "record_length", "format: fixed, or rdw: none")
	}
	if f.framing.Kind != records.Variable {
		f.misplaced(spec.RDW.mapping, "rdw", "format: variable")
		f.misplaced(spec.BDW.mapping, "bdw", "format: variable")
	}
	f.frameTable()
}

// recode has text turned into UTF-8 before it is cut, where its own bytes will not do.
func (f *file) recode() {
	switch charset, kind := f.framing.Charset, f.framing.Kind; {
	case !charset.MultiByte():
	case kind == records.CSV, kind == records.Lines && (!charset.Positional() || f.spec.Positions.value == "characters"):
		f.framing.Charset, f.framing.Stored = value.UTF8, charset
	case !charset.Positional():
		f.errorf(cmp.Or(f.spec.Encoding.at, f.name.at), "%s serves only for a CSV or lines", charset).Hint = "a UTF-16 field of a record is type: national, or PIC N"
	}
}

// frameRecords settles the rest of the framing, from the layout.
func (f *file) frameRecords(root *copybook.Item) {
	spec := f.spec
	if f.framing.Kind != records.CSV {
		f.framing.Layout = root.Layout()
	}
	if len(spec.When) > 0 && len(spec.Copybook) == 0 {
		f.framing.Layout.Numbers = nil // Listed fields overlap without saying so.
	}
	f.settlePositions(root)
	if !spec.DependingOn.given() {
		f.framing.Check = root.CheckSize()
	}
	switch f.framing.Kind {
	case records.Fixed:
		f.framing.Length = cmp.Or(f.fixedLength(), root.Format.Length)
		if root.HasUnbounded() {
			f.errorf(f.name.at, "file %s has an UNBOUNDED table, so its records differ in length", f.name.value).Hint = "give it format: variable"
		} else if f.framing.Length < root.Format.Length {
			f.errorf(spec.RecordLength.at, "record_length is %d, but the fields end at byte %d", f.framing.Length, root.Format.Length)
		}
	case records.Variable:
		f.frameLengthWords()
		if spec.RDW.absent() {
			f.measureRecords(root)
		}
	}
}

func (f *file) frameLengthWords() {
	f.framing.RDW = f.spec.RDW.word()
	f.framing.Unblocked = f.spec.BDW.absent()
	if f.spec.BDW.given() && !f.spec.BDW.absent() {
		f.framing.BDW = new(f.spec.BDW.word())
	}
}

func (s lengthWordSpec) absent() bool { return s.Present.value == "none" || s.Present.value == "false" }

func (s lengthWordSpec) word() records.LengthWord {
	return records.LengthWord{LittleEndian: s.ByteOrder.value == "little", ExcludesItself: !s.CountsItself.or(true), Wide: s.Size.value == "4"}
}

// boundFraming returns the file's framing as a binding's recfm and lrecl change it.
func (f *file) boundFraming(b views.Binding, layoutLength int) records.Framing {
	framing := f.framing
	framing.Bound = b.RecordFormat != "" || b.RecordLength > 0 || f.overridden
	switch {
	case f.overridden, b.RecordFormat == "" && b.RecordLength == 0:
	case framing.Kind == records.CSV:
		f.errorf(f.name.at, "--dd %s: a CSV has no recfm or lrecl", b.Name)
	case strings.HasPrefix(b.RecordFormat, "V"):
		framing.Kind, framing.Length = records.Variable, 0
		framing.BDW, framing.Measure = nil, nil
	case b.RecordFormat != "" || framing.Kind == records.Fixed:
		framing.Kind = records.Fixed
		framing.Length = cmp.Or(b.RecordLength, framing.Length, layoutLength)
		framing.BDW, framing.Measure = nil, nil
		if b.RecordLength > 0 && b.RecordLength < layoutLength {
			f.errorf(f.name.at, "--dd %s: lrecl is %d, but the fields end at byte %d", b.Name, b.RecordLength, layoutLength)
		}
	}
	return framing
}

// relyOnCharset notes that logic tests the file's text by its bytes, which are never checked as text is.
func (f *file) relyOnCharset() {
	if f.encoded || f.record == nil || f.framing.Kind == records.Lines {
		return
	}
	for _, file := range []*views.File{f.events, f.reference} {
		for i := range file.Partitions {
			file.Partitions[i].Framing.Assumed = true
		}
	}
}
