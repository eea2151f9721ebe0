package passfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
)

var usages = map[string]value.Usage{
	"text": value.Text, "zoned": value.Zoned, "packed": value.Packed, "binary": value.Binary, "bcd": value.BCD,
	"sortable_packed": value.SortablePacked, "sortable_binary": value.SortableBinary, "edited": value.Edited,
	"float": value.HexFloat, "national": value.National, "number": value.Numeral, "date": value.Calendar,
}

var signPlaces = map[string]value.SignPlace{
	"leading": value.Leading, "trailing_separate": value.TrailingSeparate, "leading_separate": value.LeadingSeparate,
}

// declareLayout returns the file's record. Fields that are listed by hand take
// the form of a copybook's, so that from here on the two are treated alike.
func (f *file) declareLayout() *copybook.Item {
	spec := f.spec
	f.point, f.thousands = f.mark(spec.Decimal, "decimal"), f.mark(spec.Thousands, "thousands")
	if err := (value.Format{Point: f.point, Thousands: f.thousands}).Validate(); err != nil {
		f.errorf(cmp.Or(spec.Thousands.at, spec.Decimal.at), "%v", err)
		f.point, f.thousands = 0, 0
	}
	switch {
	case len(spec.Copybook) > 0 && f.framing.Kind == records.CSV:
		f.errorf(spec.Copybook[0].at, "a CSV has fields, not a copybook")
	case len(spec.Copybook) > 0:
		return f.readCopybooks()
	case len(spec.Fields) > 0:
		if len(spec.Replacing) > 0 {
			f.misplaced(spec.Replacing[0].Name.place, "replacing", "a copybook")
		}
		f.misplaced(spec.Truncate.place, "truncate", "a copybook")
		f.misplaced(spec.DependingOn.place, "depending_on", "a copybook")
		f.checkListedOrder()
		return f.listFields()
	case !spec.bad:
		f.errorf(f.name.at, "file %s needs fields or a copybook", f.name.value).Hint = "gvbmr95 init lists the fields of a CSV"
	}
	return nil
}

func (f *file) listFields() *copybook.Item {
	root := &copybook.Item{}
	names := newIndex[fieldSpec](f.reader, "field")
	columns := newTableColumns(f)
	next := 0
	for i := range f.spec.Fields {
		spec := &f.spec.Fields[i]
		it := &copybook.Item{At: spec.Name.at, Format: f.fieldFormat(spec), Offset: next}
		filler := strings.EqualFold(spec.Name.value, "FILLER") && (f.framing.Kind != records.CSV || f.framing.Header == records.NoHeader)
		if !filler && names.add(spec.Name, spec) {
			it.Name = spec.Name.value
		}
		switch {
		case f.framing.Kind == records.CSV:
			it.Offset = columns.add(spec, it)
		case spec.Start.given():
			it.Offset = spec.Start.value - 1
		}
		next = it.Offset + it.Format.Length
		if next > copybook.MaxRecordLength || i == maxColumns {
			f.errorf(spec.at, "a record has at most %d bytes, and %d fields listed", copybook.MaxRecordLength, maxColumns)
			return nil
		}
		root.Format.Length = max(root.Format.Length, next)
		root.Children = append(root.Children, it)
	}
	return root
}

// fieldFormat returns the format that a field's keys spell. If they spell none, it marks them bad.
func (f *file) fieldFormat(spec *fieldSpec) value.Format {
	before := len(f.diagnostics)
	format := f.reorder(f.respell(f.localise(f.spelledFormat(spec)), &spec.spellingSpec), spec.ByteOrder)
	if !spec.bad && !f.broken && len(f.diagnostics) == before {
		err := format.Validate()
		if err == nil {
			return format
		}
		f.errorf(spec.at, "field %s: %v", spec.Name.value, err)
	}
	spec.bad = true
	return value.Format{Length: format.Length} // so that the fields after it keep their places
}

// spelledFormat reads a field's keys, and reports those that do not go with its type or its file.
func (f *file) spelledFormat(spec *fieldSpec) value.Format {
	format := value.Format{
		Usage: usages[spec.Type.value], Length: spec.Length.value, Decimals: spec.Decimals.value,
		Sign: signPlaces[spec.Sign.value], Date: f.storedDate(spec.Date),
	}
	switch format.Usage {
	case value.Text, value.National, value.Calendar, value.HexFloat:
		if !spec.Type.bad {
			f.misplaced(spec.Decimals.place, "decimals", "a field whose type is a decimal number")
			f.misplaced(spec.Signed.place, "signed", "a field whose type is a decimal number")
		}
	default:
		format.Signed = spec.Signed.or(true)
	}
	if format.Usage != value.Zoned {
		f.misplaced(spec.Sign.place, "sign", "type: zoned")
	}
	if f.framing.Kind != records.CSV {
		f.misplaced(spec.Header.place, "header", "format: csv")
		f.misplaced(spec.Column.place, "column", "format: csv")
		if format.Length == 0 && !spec.bad && !f.broken {
			f.errorf(spec.at, "field %s needs a length", spec.Name.value).Hint = "its bytes in the record; only format: csv needs none"
		}
		return format
	}
	if f.framing.Container == records.JSONLines {
		f.misplaced(spec.Column.place, "column", "a file whose columns have an order")
	}
	f.misplaced(spec.Start.place, "start", "fields that are found by their place, not by a CSV's header")
	if format.Usage == value.HexFloat && f.framing.Container == records.Parquet {
		return value.Format{Usage: value.IEEEFloat, Length: 8}
	}
	if !slices.Contains([]value.Usage{value.Text, value.Numeral, value.Calendar}, format.Usage) {
		f.errorf(spec.Type.at, "a CSV has no %s fields", spec.Type.value).Hint = "its types are text, number and date"
	}
	format.Length = 0
	if format.Date != "" {
		format.Usage, format.Signed = value.Calendar, false
	}
	return format
}

// localise gives a format what the file says of all its fields.
func (f *file) localise(format value.Format) value.Format {
	format.Charset = f.framing.Charset
	switch {
	case format.Usage == value.HexFloat && f.spec.Float.value == "ieee":
		format.Usage, format.LittleEndian = value.IEEEFloat, f.spec.ByteOrder.value == "little"
	case format.Usage == value.Numeral || format.Usage == value.Edited:
		format.Point, format.Thousands = cmp.Or(f.point, format.Point), f.thousands
	}
	if format.Usage == value.Edited && format.Picture == "" && format.Decimals > 0 {
		format.NoPoint = value.RefusedPoint
	}
	return withSpelling(format, &f.spec.spellingSpec)
}

func (f *file) readCopybooks() *copybook.Item {
	options := copybook.Options{
		DecimalComma: f.point == ',' || f.thousands == '.', DecimalPoint: f.point == '.' || f.thousands == ',',
		WholeBinary: f.spec.Truncate.value == "binary", FullTables: f.spec.DependingOn.value == "full",
		Charset: f.framing.Charset, Files: f.settings.Files, Copied: f.addDocument,
	}
	for _, entry := range f.spec.Replacing {
		options.Replacing = append(options.Replacing, copybook.Replacement{From: entry.Name.value, To: entry.Spec.value})
	}
	var documents []views.Document
	for _, path := range f.spec.Copybook {
		if path.bad {
			return nil
		}
		document, err := copybook.Load(options.Files, path.path())
		if err != nil {
			f.errorf(path.at, "cannot read the copybook %s: %v", path.path(), err).Hint = "its path is relative to the pass file"
			return nil
		}
		f.addDocument(document)
		documents = append(documents, document)
	}
	root, diagnostics := copybook.Read(documents, options)
	f.diagnostics = append(f.diagnostics, diagnostics...)
	if root != nil {
		for it := range root.All() {
			f.localiseItem(it)
		}
	}
	return root
}

// addDocument makes a copybook one of the pass's definitions.
func (r *reader) addDocument(document views.Document) {
	if !slices.ContainsFunc(r.pass.Documents, func(d views.Document) bool { return d.Path == document.Path }) {
		r.pass.Documents = append(r.pass.Documents, document)
	}
}

func (f *file) declareDerived(name text, spec *derivedSpec) {
	if !f.checkName("field", name) {
		return
	}
	if others := f.named(name.value); len(others) > 0 {
		f.errorf(name.at, "there is already a field named %s, at %s", name.value, others[0].at)
		return
	}
	f.addComputed(&item{name: name.value, at: name.at, derived: spec})
}

// annotate gives items what the file's other keys say about them.
func (f *file) annotate() {
	for i := range f.spec.Fields {
		spec := &f.spec.Fields[i]
		if len(f.spec.Copybook) > 0 {
			f.amend(spec)
		} else if found := f.named(spec.Name.value); len(found) > 0 && found[0].at == spec.Name.at {
			found[0].fallback, found[0].invalid, found[0].bad = spec.Default, spec.Invalid, spec.bad
			found[0].ordered = spec.ByteOrder.given()
		}
	}
	for _, entry := range f.spec.When {
		if it := f.item(entry.Name); it != nil {
			it.when = entry.Spec
		}
	}
	for _, name := range f.spec.Carry {
		it := f.item(name)
		if it == nil {
			continue
		}
		it.carried = true
		if !it.conditional() {
			f.errorf(name.at, "every record has %s, so there is nothing to carry", name.value).Hint = "say under when which records have it"
		}
	}
}

// amend applies an entry of fields to the copybook's item of that name.
func (f *file) amend(spec *fieldSpec) {
	for _, p := range []place{spec.Type.place, spec.Length.place, spec.Start.place, spec.Decimals.place, spec.Signed.place, spec.Sign.place, spec.Header.place, spec.Column.place} {
		if p.given() {
			f.errorf(p.at, "the copybook gives the layout, so a field can add only date, default, empty, invalid and byte_order")
		}
	}
	it := f.item(spec.Name)
	if it == nil {
		return
	}
	format := f.reorder(f.respell(it.format, &spec.spellingSpec), spec.ByteOrder)
	it.ordered = spec.ByteOrder.given()
	format.Date = f.storedDate(spec.Date)
	if err := format.Validate(); err != nil {
		f.errorf(spec.Date.at, "field %s: %v", it.name, err)
		return
	}
	it.format, it.fallback, it.invalid = format, spec.Default, spec.Invalid
}
