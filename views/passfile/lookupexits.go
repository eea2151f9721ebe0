package passfile

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// A lookup that has an exit loads no table. Its join encodes the key as the reference file would hold it,
// gives that to the exit, and reads the reference file's fields from the record that comes back.

// hasExit reports whether an exit answers the lookup. A name that a file has too is the file's.
func (l *lookup) hasExit() bool {
	return l.spec.KeepsState.value || l.files.get(l.name.value) == nil && l.settings.Exits.Has(l.name.value)
}

// checkExit offers the lookup's name to --exit. If the lookup has an exit, it reports whether an exit can answer it.
func (l *lookup) checkExit(f *file) bool {
	name, spec := l.name.value, l.spec
	bound := l.settings.Exits.Offer(name)
	refuse := func(at views.Position, why, hint string) bool {
		l.errorf(at, "lookup %s has an exit, %s", name, why).Hint = hint
		return false
	}
	switch {
	case !l.hasExit():
		return true
	case l.files.get(name) != nil:
		return refuse(l.name.at, "but --exit would take its name for the file's", "give the lookup another name")
	case f.feeder != nil || f.framing.Container == records.Parquet || f.framing.Container == records.Workbook:
		return refuse(spec.File.at, "which cannot give the records of a view, a Parquet file or a workbook", "declare them as a file with format: csv, jsonl or fixed")
	case l.findsAll() || spec.Parent.given():
		return refuse(l.name.at, "which gives only one record for a key", "leave out `duplicates: all` and `parent`, or give the file a read exit")
	case spec.Between.given():
		return refuse(spec.Between.at, "so it cannot have between", "give the value under match, and let the exit choose the range")
	}
	for _, match := range spec.Match {
		format, isField := l.keyFormat(match.Name)
		if !isField || f.record != nil && (format.Usage == value.National || format.Usage == value.Graphic) {
			return refuse(match.Name.at, "so its keys must be text, number or date fields that "+f.name.value+" stores", "work the key out on the event's side of the match")
		}
	}
	if !bound {
		d := l.errorf(spec.KeepsState.at, "lookup %s keeps state, so it needs an exit", name)
		d.Hint, d.Needs, d.Warning = "run with --exit "+name+"=COMMAND", "exit "+name, l.settings.Unbound
	}
	return true
}

// keyFormat returns the format of the reference field that a match names, if that is a field with bytes of its own.
func (l *lookup) keyFormat(name text) (_ value.Format, isField bool) {
	s := l.file().scope
	r, _ := s.reading(s.parseName(name))
	return r.format, r.hasBytes() && r.join == nil
}

// answeredBy gives a join the lookup's exit in place of its table, if the lookup has one.
func (l *lookup) answeredBy(join *views.Join) *views.Join {
	if !l.hasExit() {
		return join
	}
	f, table := l.file(), join.Table
	encoder, sought := &keyEncoder{framing: &f.framing, delimited: f.record == nil}, slices.Clip(join.Keys)
	for i, match := range l.spec.Match {
		format, _ := l.keyFormat(match.Name)
		encoder.parts = append(encoder.parts, keyPart{given: sought[i].Type, format: format, scale: table.Keys[i].Type.Scale})
	}
	if date := join.AsOf; date != nil {
		format := value.Format{Charset: f.framing.Charset, Length: len(date.Type.Grain.Layout())}
		encoder.parts, sought = append(encoder.parts, keyPart{given: date.Type, format: format}), append(sought, date)
	}
	routine := &views.Routine{Key: fmt.Sprint("key of ", l.name.value, encoder.parts), Label: "as a key", New: encoder.routine}
	key := views.Apply(routine, value.Type{Kind: value.KindBytes, Charset: f.framing.Charset, Optional: true}, sought...)
	x := views.Exit{Name: l.name.value, Kind: exit.Lookup, KeepsState: l.spec.KeepsState.value}
	if f.record != nil {
		x.Length = f.record.Type.Width
	}
	join.Table, join.Record = nil, views.CallExit(x, f.framing.Charset, key.Placed(l.name.at), nil)
	join.Layout = &views.RecordLayout{File: f.reference, Where: table.Where, Cell: f.cellOf}
	return join
}

// cellOf returns one input of a table, out of a record that an exit has given.
func (f *file) cellOf(record, input *views.Expr) *views.Expr {
	routine := &views.Routine{Key: fmt.Sprint("cell ", input.Input, " of ", f.name.value), Label: "a cell", Cuts: true, New: func() views.RoutineFunc {
		read := f.framing.NewCellReader(input.Input)
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
			for _, row := range rows {
				cell, reason := read(args[0].Bytes(int(row)))
				if dst.SetBytes(int(row), cell); cell == nil {
					dst.SetEmpty(int(row))
				}
				if reason != "" && !args[0].Empty.Has(int(row)) {
					fault(int(row), reason)
				}
			}
		}
	}}
	return views.Apply(routine, input.Type, record).Named(input.Name)
}

// keyEncoder lays out the key of a call: the fields one after another as they are stored or, for a table, as a CSV row.
type keyEncoder struct {
	framing   *records.Framing
	delimited bool
	parts     []keyPart
}

// keyPart is a value of the event, and the reference field whose form it takes. Scale is that field's.
type keyPart struct {
	given  value.Type
	format value.Format
	scale  int
}

// routine gives an empty key, for which no call is made, where a part is empty or no reference record could hold it.
func (k *keyEncoder) routine() views.RoutineFunc {
	key, cell, text := []byte{}, []byte{}, []byte{}
	appendCell := func(key []byte, _ int, cell []byte) []byte { return append(key, cell...) }
	if k.delimited {
		appendCell = k.framing.NewCellWriter()
	}
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		for _, row := range rows {
			key = key[:0]
			fits, err := true, error(nil)
			for i := 0; i < len(k.parts) && fits; i++ {
				switch p, v := &k.parts[i], args[i]; {
				case v.Empty.Has(int(row)):
					fits = false
				case p.given.Spanned() || k.delimited:
					text, fits = p.appendText(text[:0], v, int(row))
					cell, fits = k.encoded(cell[:0], p, text, fits)
				default:
					cell = slices.Grow(cell[:0], p.format.Length)[:p.format.Length]
					fits, err = p.put(cell, v.Int(int(row)))
				}
				key = appendCell(key, i, cell)
			}
			if dst.SetBytes(int(row), key); !fits {
				dst.SetEmpty(int(row))
			}
			if err != nil {
				fault(int(row), "the key cannot be written in the form of its reference field: make that field longer")
			}
		}
	}
}

// appendText spells a part in UTF-8. It reports false for a number with more decimals than the field's.
func (p *keyPart) appendText(dst []byte, v *vector.Vector, row int) (_ []byte, fits bool) {
	switch {
	case p.given.Spanned():
		return p.given.Charset.AppendUTF8(dst, value.Trim(v.Bytes(row), p.given.Charset.Blank())), true
	case p.given.Kind == value.KindDate && p.format.Date != "":
		return p.format.Date.Append(dst, v.Low[row], p.given.Grain), true
	case p.given.Kind == value.KindDate:
		return value.AppendDate(dst, v.Low[row], p.given.Grain), true
	}
	n, fits := p.rescaled(v.Int(row))
	return value.AppendDecimal(dst, n, p.scale), fits
}

// rescaled returns a number at the field's scale, and reports whether that has all its digits.
func (p *keyPart) rescaled(n value.Int128) (_ value.Int128, fits bool) {
	if p.given.Scale == p.scale {
		return n, true
	}
	scaled, fits := value.Rescale(n, p.given.Scale, p.scale, value.Cut)
	return scaled, fits && (p.scale > p.given.Scale || n.LowDigits(p.given.Scale-p.scale).IsZero())
}

// encoded appends the text of a part that fits so far, in the file's charset and, unless it is a cell, at the field's length.
func (k *keyEncoder) encoded(dst []byte, p *keyPart, text []byte, fits bool) ([]byte, bool) {
	dst, encodable := k.framing.Charset.AppendEncoded(dst, text)
	for !k.delimited && len(dst) < p.format.Length {
		dst = append(dst, k.framing.Charset.Blank())
	}
	return dst, fits && encodable && (k.delimited || len(dst) == p.format.Length)
}

// put stores a number or a date in its field. A file might spell a number more briefly
// than this does, so for a field of text it is an error, and no miss, if the number is too long.
func (p *keyPart) put(cell []byte, n value.Int128) (fits bool, err error) {
	if p.given.Kind == value.KindDate {
		err = p.format.PutDate(cell, int64(n.Low), p.given.Grain)
		return err == nil, err
	}
	if n, fits = p.rescaled(n); !fits {
		return false, nil
	}
	if err = p.format.PutNumber(cell, n, p.scale); p.format.Usage != value.Zoned && p.format.InCharacters() {
		return err == nil, err
	}
	return err == nil, nil
}
