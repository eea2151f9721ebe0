package zos

import (
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/memo"
)

// The functions here cache a routine's results by input value. They keep only
// what gave no fault, so a bad value is reported for every record that has it.

// faultyRows passes faults on, and notes which rows had them.
type faultyRows struct {
	vector.Mask
	report func(row int, reason string)
}

func (f *faultyRows) note(row int, reason string) {
	f.Set(row)
	f.report(row, reason)
}

// oncePerEntry reads each number of a reference file once, if the file has few enough for the cache.
func oncePerEntry(read Func) Func {
	const mostEntries = 1 << 16
	var origin *vector.Dictionary
	var numbers *memo.Batch[int64]
	var faulty faultyRows
	noteFault := faulty.note
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		src := args[0]
		if origin == nil && src.Origin != nil && src.Origin.Len() <= mostEntries {
			origin, numbers = src.Origin, memo.ForCodes[int64](src.Origin)
		}
		if origin == nil || src.Origin != origin || src.Empty.Any() || dst.Form != vector.Narrow {
			read(dst, args, rows, fault)
			return
		}
		rest := numbers.Recall(src, rows, dst.Low)
		if len(rest) == 0 {
			return
		}
		faulty = faultyRows{report: fault}
		read(dst, args, rest, noteFault)
		for _, row := range rest {
			if n, narrow := dst.Int(int(row)).Int64(); narrow && !faulty.Has(int(row)) {
				numbers.Learn(src, row, n)
			}
		}
	}
}

// keyCell has room for a converted sort key.
type keyCell = [16]byte

// oncePerKey converts each value of a short sort key about once, since keys repeat.
func oncePerKey(convert Func, from, to int) Func {
	if from > memo.WordLength || to > len(keyCell{}) {
		return convert
	}
	// After a batch in which the cache hardly helped, so many go without it.
	const restingBatches = 64
	cache, cells := memo.ForWords[keyCell](from, 1<<10), new([vector.Size]keyCell)
	converted := vector.New(vector.Column{Type: Bytes(to)})
	var faulty faultyRows
	// warm says that the cache has had a batch to learn from.
	warm, resting, noteFault := false, 0, faulty.note
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		if resting > 0 {
			resting--
			convert(dst, args, rows, fault)
			return
		}
		rest := cache.Recall(args[0], rows, cells)
		if warm && len(rest) > len(rows)/4 {
			resting = restingBatches
		}
		warm = resting == 0
		if len(rest) > 0 {
			converted.Reset()
			faulty = faultyRows{report: fault}
			convert(converted, args, rest, noteFault)
		}
		for _, row := range rest {
			if copy(cells[row][:], converted.Bytes(int(row))); !faulty.Has(int(row)) {
				cache.Learn(args[0], row, cells[row])
			}
		}
		text := raw.Of(reserveCells(dst, rows, to))
		for i, row := range rows {
			*text.From(i * to).Pair(0) = cells[row%vector.Size]
		}
	}
}

// oncePerDate converts each different date about once. Its converter is for one thread.
func oncePerDate(convert Converter) Converter {
	type conversion struct {
		cell  [longestLayout]byte
		sound bool
	}
	var conversions memo.Text[conversion]
	return func(cell, stored []byte) Fault {
		c, found := conversions.Find(stored)
		if found && c.sound {
			copy(cell, c.cell[:])
			return ""
		}
		fault := convert(cell, stored)
		c.sound = copy(c.cell[:], cell) == len(cell) && fault == ""
		return fault
	}
}
