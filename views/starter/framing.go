package starter

import (
	"cmp"

	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views/copybook"
)

// trial is how the first records read under one framing.
type trial struct {
	framing records.Framing
	// numbers were read, and so many were unreadable, the first of them in flawed.
	numbers, unreadable int
	flawed              *copybook.Item
}

func (t trial) betterThan(other trial) bool {
	return t.unreadable*other.numbers < other.unreadable*t.numbers
}

// bestFraming returns the first of the likely framings under which the most numbers are readable.
func (d *draft) bestFraming(root *copybook.Item, guess records.Guess) (trial, error) {
	charsets := []value.Charset{guess.Framing.Charset}
	if d.Charset == nil && guess.Framing.Kind != records.Lines && guess.Framing.Kind != records.CSV {
		charsets = append(charsets, value.CP037, value.Latin1) // a file that is mostly binary says little
	}
	var best *trial
	var failure error
	for _, charset := range charsets {
		for it := range root.All() {
			it.Format.Charset = charset
		}
		for _, framing := range likelyFramings(root, guess) {
			framing.Charset = charset
			t, err := d.try(root, framing)
			switch {
			case err != nil:
				failure = cmp.Or(failure, err)
			case t.unreadable == 0:
				return t, nil
			case framing.Length > root.Format.Length: // A guessed length must do better than this.
			case best == nil || t.betterThan(*best):
				best = &t
			}
		}
	}
	if best == nil {
		return trial{}, failure
	}
	return *best, nil
}

func likelyFramings(root *copybook.Item, guess records.Guess) (framings []records.Framing) {
	switch guess.Framing.Kind {
	case records.Variable:
		return []records.Framing{guess.Framing}
	case records.Lines, records.CSV:
		framings = append(framings, records.Framing{Kind: records.Lines})
	}
	length := root.Format.Length
	framings = append(framings, records.Framing{Kind: records.Fixed, Length: length})
	if measure, err := root.Measure(); err == nil && root.Varies() {
		framings = append(framings, records.Framing{Kind: records.Measured, Measure: measure})
	}
	if guess.Framing.Kind != records.Fixed || guess.Size <= 0 || guess.Size%int64(length) == 0 {
		return framings
	}
	// A record may be padded past its copybook, as to 80 bytes.
	const mostPadding, mostLengths = 256, 16
	for padded := length + 1; padded <= length+mostPadding && len(framings) < mostLengths; padded++ {
		if guess.Size%int64(padded) == 0 {
			framings = append(framings, records.Framing{Kind: records.Fixed, Length: padded})
		}
	}
	return framings
}

// try reads the first records.
func (d *draft) try(root *copybook.Item, framing records.Framing) (trial, error) {
	const sample = 2000
	t := trial{framing: framing}
	scan, err := records.NewScan(d.ctx, d.inputs, []records.Partition{{Path: d.Data, Framing: framing}}, records.Options{Sequential: true, Threads: 1})
	if err != nil {
		return t, err
	}
	defer scan.Close()
	reader := scan.Reader()
	if _, _, ok, err := reader.NextUnit(); !ok {
		return t, err
	}
	numbers := placedNumbers(root)
	measure, _ := root.Measure() // which checks the counts, if the layout has one length
	for read := 0; read < sample; {
		batch, err := reader.Next(vector.Size)
		if batch == nil {
			return t, err
		}
		for row := range batch.Count {
			record := batch.Inputs[0].Bytes(row)
			t.check(record, numbers)
			if measure == nil {
				continue
			}
			if _, err := measure(record); err != nil {
				return t, &records.Error{Path: d.Data, Record: batch.First + int64(row), Err: err}
			}
		}
		read += batch.Count
	}
	return t, nil
}

// placedNumbers returns the numbers that are at the same place in every record.
func placedNumbers(root *copybook.Item) (numbers []*copybook.Item) {
	for it := range root.All() {
		if it.DependsOn != nil {
			break
		}
		if it.Name != "" && it.Format.Type().Kind == value.KindNumber {
			numbers = append(numbers, it)
		}
	}
	return numbers
}

func (t *trial) check(record []byte, numbers []*copybook.Item) {
	for _, it := range numbers {
		read, end := it.Format.ReadInteger, it.Offset+it.Format.Length
		if it.Format.Usage == value.Edited {
			read, end = it.Format.ReadNumeral, max(min(end, len(record)), it.Offset)
		}
		t.numbers++
		if end <= len(record) {
			if _, flaw := read(record[it.Offset:end]); flaw == value.Sound {
				continue
			}
		}
		t.unreadable++
		t.flawed = cmp.Or(t.flawed, it)
	}
}
