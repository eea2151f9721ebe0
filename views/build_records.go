package views

import "github.com/onepass/onepass/value"

// Input is what a file supplies for each record. On disk, input 0 is the
// record's bytes, with a Width if all have one length, and in a CSV input 1+n
// is the bytes of the cell under header n. A pipe's inputs are the values written to it.
func Input(index int, t value.Type) *Expr { return &Expr{Op: OpInput, Input: index, Type: t} }

// Slice is the bytes of a field, at an offset from 0. If shift is not nil, it is
// a whole number that adds to the offset. Bytes past the record's end are
// blanks, and a fault.
func Slice(record *Expr, offset, length int, shift *Expr) *Expr {
	args := []*Expr{record}
	if shift != nil {
		args = append(args, shift)
	}
	e := derive(OpSlice, value.Type{Kind: value.KindBytes, Charset: record.Type.Charset, Width: length}, args...)
	e.Offset, e.Length = offset, length
	return e
}

// Decode reads bytes as the format says; bytes that are not valid are a fault.
func Decode(bytes *Expr, format value.Format, collation value.Collation) *Expr {
	t := format.Type()
	if t.Kind == value.KindText {
		t.Collation = collation
	}
	t.Optional = t.Optional || bytes.Type.Optional
	return &Expr{Op: OpDecode, Type: t, Args: []*Expr{bytes}, Format: format}
}

// Prior is x for the record before, or for the record itself if it is its partition's first.
func Prior(x *Expr) *Expr { return derive(OpPrior, x.Type, x) }

// Carry is x for the latest record of the partition, this one included, that
// met the condition. It is empty before the first.
func Carry(condition, x *Expr) *Expr {
	t := x.Type
	t.Optional = true
	return &Expr{Op: OpCarry, Type: t, Args: []*Expr{condition, x}}
}

// SourceFile is the name of the record's file, without its folder.
func SourceFile(collation value.Collation) *Expr {
	return &Expr{Op: OpSourceFile, Name: "source_file", Type: value.Type{Kind: value.KindText, Collation: collation}}
}

// RecordNumber counts the records of a file from 1.
func RecordNumber() *Expr {
	return &Expr{Op: OpRecordNumber, Name: "record_number", Type: value.Type{Kind: value.KindNumber, Digits: 15}}
}

// Lookup is x, an expression on the reference file, for the record that the
// join finds. A join that fails makes the nearest test around it false, or the
// nearest Otherwise take its fallback; with neither it is a fault.
//
// The value is worked out as the table loads. A fault there waits until a view
// uses the value, except that one whose policy is Blank is counted at once.
func Lookup(join *Join, x *Expr) *Expr {
	return &Expr{Op: OpLookup, Type: InUTF8(x.Type), Args: []*Expr{x}, Join: join}
}

// Found holds if the join finds a record.
func Found(join *Join) *Expr {
	e := test(OpFound)
	e.Join = join
	return e
}

// MustFind is Found, but a join that fails is a fault. The advice says how to go on without the record.
func MustFind(join *Join, advice string) *Expr {
	return Or(Found(join), Fault(Truth(false), advice, Found(join)))
}

// Otherwise is x, or the fallback if a lookup in x fails. The two have one kind.
func Otherwise(x, fallback *Expr) *Expr {
	return &Expr{Op: OpOtherwise, Type: Unify(x.Type, fallback.Type), Args: []*Expr{x, fallback}}
}

// Unmatched holds for the records of the join's reference file that its lookup
// never found. Logic that uses it runs after all other logic.
func Unmatched(join *Join) *Expr {
	e := test(OpUnmatched)
	e.Join = join
	return e
}
