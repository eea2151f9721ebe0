package starter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views/copybook"
)

func (d *draft) describeRecords(guess records.Guess) error {
	root, diagnostics := copybook.Read(d.Copybooks, copybook.Options{Replacing: d.Replacing})
	if root == nil {
		return diagnostics.Sorted()
	}
	best := trial{framing: guess.Framing}
	if d.Data != "" {
		var err error
		if best, err = d.bestFraming(root, guess); err != nil {
			return err
		}
	}
	d.framing(best.framing, root)
	d.encoding(best.framing.Charset)
	var paths []string
	for _, document := range d.Copybooks {
		paths = append(paths, Path(d.Folder, document.Path))
	}
	if len(paths) == 1 {
		d.line(2, "copybook: %s", paths[0])
	} else {
		d.line(2, "copybook: [%s]", strings.Join(paths, ", "))
	}
	for i, r := range d.Replacing {
		if i == 0 {
			d.line(2, "replacing:")
		}
		d.line(3, "%q: %q", r.From, r.To)
	}
	d.recordTypes(root, best)
	d.chooseFields(root)
	return nil
}

func (d *draft) framing(framing records.Framing, root *copybook.Item) {
	switch framing.Kind {
	case records.Fixed:
		d.line(2, "format: fixed")
		if framing.Length > root.Format.Length {
			d.line(2, "record_length: %d   # which suits the data, though the copybook ends at byte %d", framing.Length, root.Format.Length)
		}
	case records.Lines:
		d.line(2, "format: lines")
	case records.Measured:
		d.line(2, "format: variable")
		d.line(2, "rdw: none")
	default:
		d.line(2, "format: variable")
		if framing.RDW != (records.LengthWord{}) {
			d.lengthWord("rdw", framing.RDW)
		}
		if framing.BDW != nil {
			d.lengthWord("bdw", *framing.BDW)
		}
	}
}

func (d *draft) lengthWord(key string, word records.LengthWord) {
	order := "big"
	if word.LittleEndian {
		order = "little"
	}
	d.line(2, "%s: {byte_order: %s, counts_itself: %t}", key, order, !word.ExcludesItself)
}

// recordTypes lets the pass run until the user has said which records have which overlaid groups.
func (d *draft) recordTypes(root *copybook.Item, sample trial) {
	var overlaid []string
	numbers := false
	for it := range root.All() {
		if !it.Overlaid || it.Renames {
			continue
		}
		for inner := range it.All() {
			numbers = numbers || inner.Format.Type().Kind != value.KindText
		}
		if it.Name != "" && len(it.Children) > 0 {
			overlaid = append(overlaid, fieldName(it))
		}
	}
	switch {
	case sample.flawed != nil && !numbers:
		d.line(2, "invalid: empty   # because %s is not a number in some records; without this, that stops the run", fieldName(sample.flawed))
	case numbers:
		d.line(2, "invalid: empty   # because the layout reads some bytes in several ways; take it out once `when` tells them apart")
	}
	if len(overlaid) > 0 {
		d.line(2, "# when:   # which records have each group, by a condition or a level-88 name")
		for _, name := range overlaid {
			d.line(2, `#   %s: record_type = "?"`, name)
		}
	}
}

func fieldName(it *copybook.Item) string {
	return cmp.Or(strings.ToLower(strings.ReplaceAll(it.Name, "-", "_")), "filler")
}

// chooseFields picks a key and an amount among the fields that a name alone identifies.
func (d *draft) chooseFields(root *copybook.Item) {
	uses := map[string]int{}
	for it := range root.All() {
		if uses[fieldName(it)]++; it.Occurs > 0 {
			for inner := range it.All() {
				uses[fieldName(inner)]++
			}
		}
	}
	for it := range root.All() {
		switch name := fieldName(it); {
		case it.Name == "" || len(it.Children) > 0 || uses[name] > 1:
		case it.Format.Usage == value.Text:
			d.key = cmp.Or(d.key, Quote(name))
		case it.Format.Decimals > 0:
			d.amount = cmp.Or(d.amount, Quote(name))
		}
	}
}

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
	// A record may be padded past its copybook, as to 80 bytes.
	const mostPadding, mostLengths = 256, 16
	for padded := length + 1; padded <= length+mostPadding && guess.Size > 0 && len(framings) < mostLengths; padded++ {
		if guess.Size%int64(padded) == 0 && guess.Size%int64(length) != 0 && guess.Framing.Kind == records.Fixed {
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
	reader := scan.NewReader()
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
			if t.check(record, numbers); measure != nil {
				if _, err := measure(record); err != nil {
					return t, &records.Error{Path: d.Data, Record: batch.First + int64(row), Err: err}
				}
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
		if it.Format.Type().Kind == value.KindNumber {
			numbers = append(numbers, it)
		}
	}
	return slices.DeleteFunc(numbers, func(it *copybook.Item) bool { return it.Name == "" })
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
		t.unreadable, t.flawed = t.unreadable+1, cmp.Or(t.flawed, it)
	}
}
