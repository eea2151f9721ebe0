package fixed

import (
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// field is a column's place in the record.
type field struct {
	*output.Column
	index, start int
	stored       value.Format
	// recoding is nil unless the column is text that is stored as text, from the left.
	recoding *recoding
}

// put stores the rows of v in records, which are blank.
func (f *field) put(records []byte, length int, v *vector.Vector, rows vector.Rows) (err error) {
	if f.putNumbers(records[f.start:], length, v, rows) {
		return nil
	}
	var room textRoom
	for i, listed := range rows {
		cell, row := records[i*length+f.start:][:f.stored.Length], int(listed)
		switch {
		case v.Empty.Has(row):
		case f.recoding != nil && f.recoding.put(cell, v.Bytes(row)):
		case f.Kind == value.KindNumber:
			err = f.stored.PutNumber(cell, v.Int(row), f.Scale)
		case f.Kind == value.KindDate:
			err = f.stored.PutDate(cell, v.Low[row], f.Grain)
		case f.stored.Usage == value.IEEEFloat:
			err = putIEEE(cell, string(v.Bytes(row)))
		case f.stored.Usage == value.HexFloat:
			err = putHexFloat(cell, string(v.Bytes(row)))
		default:
			err = f.putText(cell, v.Bytes(row), &room)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// putNumbers stores all the rows at once, if they are numbers or dates that need no second look.
func (f *field) putNumbers(cells []byte, stride int, v *vector.Vector, rows vector.Rows) bool {
	asDigits := f.Kind == value.KindDate && f.Grain.Spelled() && (f.stored.Date == "" || f.stored.Date == f.Grain.Layout())
	if f.Kind != value.KindNumber && !asDigits || v.Form != vector.Narrow || v.Empty.Any() {
		return false
	}
	var numbers [vector.Size]int64
	for i, row := range rows {
		numbers[i] = v.Low[row%vector.Size]
	}
	return f.stored.PutNumbers(cells, stride, numbers[:len(rows)], f.Scale)
}
