package views

import (
	"encoding/binary"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Exit says how logic calls a lookup exit or a write exit. Two calls with equal Exits and equal arguments are made once for a record.
type Exit struct {
	// Name is what --exit binds, and Startup the text that the exit is opened with.
	Name, Startup string
	Kind          exit.Kind
	// CallSite keeps apart calls that are otherwise equal.
	CallSite string
	// KeepsState is set if the exit must be opened for each partition, and be called in record order
	// for just the records that reach it. Without it, an answer may be used again for an equal key.
	KeepsState bool
	// Length is the length that a lookup's record must have; 0 allows any.
	Length int
	// Host is set for an export's exit, which may skip a record or disable a view.
	// The run goes on without that view only if Mainframe is set too.
	Host, Mainframe bool
}

// CallExit is an exit's answer to a call with some data, and with the event record unless that is nil.
// A lookup exit's answer is the record found, or empty. A write exit's is for a Repeat.
// No call is made, and the answer is empty, where the data is empty or has a fault.
func CallExit(x Exit, charset value.Charset, data, event *Expr) *Expr {
	e := &Expr{Op: OpExit, Exit: x, Args: []*Expr{data}, Type: value.Type{Kind: value.KindBytes, Charset: charset, Optional: true}}
	if event != nil {
		e.Args = append(e.Args, event)
	}
	return e
}

// RecordLayout says how a reference file's expressions read the Record of a Join.
type RecordLayout struct {
	File *File
	// Where, if set, picks the records that count as found.
	Where *Expr
	// Cell returns what stands for one of the file's inputs other than the first, which is the record itself.
	Cell func(record, input *Expr) *Expr
}

// Inherited is, within a Repeat, a value that the logic around the Repeat has worked out.
// A reader has only the Repeat's Call inherited, through Record; the compiler does the same for columns.
func Inherited(x *Expr) *Expr { return derive(OpInherited, x.Type, x) }

// A write exit's answer holds all its records in one value: their count, the place where each ends, and then their bytes.
const answerWord = 4

// AppendAnswer appends the answer of a write exit that has given those records.
func AppendAnswer(dst []byte, records [][]byte) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(records)))
	end := answerWord * (1 + len(records))
	for _, record := range records {
		end += len(record)
		dst = binary.LittleEndian.AppendUint32(dst, uint32(end))
	}
	for _, record := range records {
		dst = append(dst, record...)
	}
	return dst
}

// answerWordAt reads the count, which is word 0, or the end of the n-th record.
func answerWordAt(answer []byte, n int) int {
	return int(binary.LittleEndian.Uint32(answer[answerWord*n:]))
}

// Count is how many records the exit has given.
func (r *Repeat) Count() *Expr {
	return Apply(countAnswer, Integer(exit.MaxAnswer).Type, r.Call)
}

// Record is, within the Repeat's logic, the bytes of the current record.
func (r *Repeat) Record() *Expr {
	t := value.Type{Kind: value.KindBytes, Charset: r.Call.Type.Charset}
	return Apply(cutAnswer, t, Inherited(r.Call), Entry(1, exit.MaxAnswer))
}

var countAnswer = &Routine{Key: "count of an answer", Label: "the count of an exit's records", New: func() RoutineFunc {
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
		for _, row := range rows {
			dst.Low[row] = 0
			if answer := args[0].Bytes(int(row)); len(answer) > 0 {
				dst.Low[row] = int64(answerWordAt(answer, 0))
			}
		}
	}
}}

var cutAnswer = &Routine{Key: "record of an answer", Label: "an exit's record", New: func() RoutineFunc {
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
		for _, row := range rows {
			answer, n := args[0].Bytes(int(row)), int(args[1].Low[row])
			start := answerWord * (1 + answerWordAt(answer, 0))
			if n > 1 {
				start = answerWordAt(answer, n-1)
			}
			dst.SetBytes(int(row), answer[start:answerWordAt(answer, n)])
		}
	}
}}
