package starter

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views/copybook"
)

// trial is how the first records read under one framing.
type trial struct {
	framing records.Framing
	numberTrial
	records int
	// full counts the records that have the layout's whole size, and overfull those of them whose counts make them shorter.
	full, overfull int
	// longest is where the last byte of any record lies that is no padding.
	longest int
}

// bestFraming returns the first of the likely framings under which every record can be read, in the charset
// that reads the most numbers.
func (d *draft) bestFraming(root *copybook.Item, guess records.Guess) (*trial, error) {
	charsets := []value.Charset{guess.Framing.Charset}
	if d.Charset == nil && guess.Framing.Kind != records.Lines && guess.Framing.Kind != records.CSV {
		charsets = append(charsets, value.CP037, value.Latin1) // a file that is mostly binary says little
	}
	var best, nearest *trial
	var failure error
	for i, charset := range charsets {
		for it := range root.All() {
			it.Format.Charset = charset
		}
		for _, framing := range likelyFramings(root, guess, charset) {
			framing.Charset, framing.Layout = charset, root.Layout()
			t, err := d.try(root, framing)
			if failure = cmp.Or(failure, err); err != nil || i > 0 && t.read == 0 {
				continue
			}
			if t.faulty == 0 && !t.ruined() {
				if best == nil || t.read > best.read {
					best = t
				}
				break
			}
			if nearest == nil || t.faulty*nearest.records < nearest.faulty*t.records {
				nearest = t
			}
		}
	}
	if best != nil {
		return best, nil
	}
	if nearest == nil {
		return nil, failure
	}
	advice := "check that the copybook is this file's, or have those records mended"
	if nearest.framing.Layout.Binary && !nearest.charset.EBCDIC() {
		advice = "if the file comes from a mainframe, its packed and binary numbers were ruined by a transfer as text, so transfer it again in binary; otherwise " + advice
	}
	return nil, fmt.Errorf("%s: %w, so no pass can read every record: %s", d.Data, cmp.Or(nearest.fault, nearest.latest), advice)
}

// ruined reports whether a file that is not EBCDIC has redefined packed fields, of which not one can be read.
func (t *trial) ruined() bool {
	for it := range t.sometimes {
		if it.Format.Usage == value.Packed && t.packed == 0 && !t.charset.EBCDIC() {
			return true
		}
	}
	return false
}

func likelyFramings(root *copybook.Item, guess records.Guess, charset value.Charset) (framings []records.Framing) {
	switch guess.Framing.Kind {
	case records.Variable:
		return []records.Framing{guess.Framing}
	case records.Lines, records.CSV:
		framings = append(framings, records.Framing{Kind: records.Lines})
	}
	// A record may be padded past its copybook, as to 80 bytes, but only the data can prove by how much.
	layout := root.Layout()
	if proven := layout.ProvenLength(guess.Head, guess.Size, charset); proven > layout.Length {
		framings = append(framings, records.Framing{Kind: records.Fixed, Length: proven})
	}
	if !root.HasUnbounded() {
		framings = append(framings, records.Framing{Kind: records.Fixed, Length: layout.Length})
	}
	if measure, err := root.Measure(); err == nil && root.Varies() {
		framings = append(framings, records.Framing{Kind: records.Measured, Measure: measure})
	}
	return framings
}

// sampleRecords is how many records a framing is tried on.
const sampleRecords = 2000

// try reads the first records.
func (d *draft) try(root *copybook.Item, framing records.Framing) (*trial, error) {
	t := &trial{framing: framing, numberTrial: numberTrial{charset: framing.Charset, sometimes: map[*copybook.Item]bool{}}}
	scan, err := records.NewScan(d.ctx, d.inputs, []records.Partition{{Path: d.Data, Framing: framing}}, records.Options{Sequential: true, Threads: 1})
	if err != nil {
		return nil, err
	}
	defer scan.Close()
	reader := scan.Reader()
	if _, _, ok, err := reader.NextUnit(); !ok {
		return t, err
	}
	measure, _ := root.Measure() // which checks the counts, if the layout has one length
	for t.records < sampleRecords {
		batch, err := reader.Next(vector.Size)
		if batch == nil {
			return t, err
		}
		for row := range batch.Count {
			record, number := batch.Inputs[0].Bytes(row), batch.First+int64(row)
			if framing.Kind == records.Lines && framing.Charset == value.UTF8 {
				record = inPositions(record, root.Format.Length)
			}
			t.add(root, record, number)
			t.longest = max(t.longest, len(value.Trim(bytes.TrimRight(record, "\x00"), framing.Charset.Blank())))
			if err := t.measure(measure, record, root.Format.Length); err != nil {
				return nil, &records.Error{Path: d.Data, Record: number, Err: err}
			}
		}
		t.records += batch.Count
	}
	return t, nil
}

// inPositions returns a line with one byte for each position of a layout of that length, as a pass would count them.
func inPositions(line []byte, length int) []byte {
	if len(line) == length {
		return line
	}
	line, _ = value.ASCII.AppendEncoded(nil, line)
	return line
}

func (t *trial) measure(measure func([]byte) (int, error), record []byte, fullSize int) error {
	if measure == nil {
		return nil
	}
	counted, err := measure(record)
	if len(record) == fullSize {
		t.full++
		if counted < fullSize {
			t.overfull++
		}
	}
	return err
}
