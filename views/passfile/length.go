package passfile

import (
	"strconv"
	"sync"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
)

// fixedLength reads the record_length of fixed records. It is 0 if not given, or wrong.
func (f *file) fixedLength() int {
	t := f.spec.RecordLength
	if !t.usable() {
		return 0
	}
	length, err := strconv.Atoi(t.value)
	if err != nil || length < 1 || length > copybook.MaxRecordLength {
		f.errorf(t.at, "record_length must be a whole number from 1 to %d, not %s", copybook.MaxRecordLength, t.value).Hint =
			"an expression needs format: variable and rdw: none"
		return 0
	}
	return length
}

// measureRecords frames variable records that have no length words, by record_length or else by their counts.
func (f *file) measureRecords(root *copybook.Item) {
	f.framing.Kind = records.Measured
	if f.spec.RecordLength.given() {
		measure := sync.OnceValue(func() func([]byte) (int, error) { return f.settings.Measure(f.length) })
		f.framing.Measure = func(data []byte) (int, error) { return measure()(data) }
		return
	}
	var err error
	if f.framing.Measure, err = root.Measure(); err != nil {
		f.errorf(f.spec.RDW.at, "rdw: none needs a layout that gives each record's length, but %v", err).Hint =
			"if a field tells the length or the type of a record, give record_length as an expression on it"
	}
}

// lowerLength lowers a record_length that is an expression. As in a `when`, it reads fields as they lie in the record.
func (f *file) lowerLength() {
	t := f.spec.RecordLength
	if f.framing.Kind != records.Measured || !t.usable() {
		return
	}
	s := f.newScope(nil)
	s.deciding = &field{item: &item{}}
	if f.length = s.value(s.parseValue(t)); f.length == nil {
		return
	}
	if f.length.Type.Kind != value.KindNumber || f.length.Type.Scale != 0 {
		f.errorf(t.at, "record_length must give a whole number")
	}
	for part := range f.length.Parts() {
		outside := len(part.Args) == 0 && part.Op != views.OpConstant && part.Op != views.OpEmpty && part.Op != views.OpInput
		if outside || part.Join != nil || part.Op == views.OpPrior || part.Op == views.OpCarry || part.Op == views.OpSlice && len(part.Args) > 1 {
			f.errorf(t.at, "record_length can read only fields that are at a fixed place in the record itself")
			return
		}
	}
}
