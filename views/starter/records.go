package starter

import (
	"cmp"
	"strings"

	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/value"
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
			d.line(2, "#   %s: CONDITION", name)
		}
		if names := typeConditions(root); len(names) > 0 {
			d.line(2, "# Every record has these level-88 names: %s", strings.Join(names, ", "))
		}
	}
}

func fieldName(it *copybook.Item) string { return cmp.Or(passName(it.Name), "filler") }

// passName spells a COBOL name as pass files do.
func passName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "_")) }

// chooseFields picks a key and an amount among the fields that a name alone identifies.
func (d *draft) chooseFields(root *copybook.Item) {
	uses := map[string]int{}
	for it := range root.All() {
		uses[fieldName(it)]++
		if it.Occurs > 0 { // what lies in a table needs a subscript, so it counts as shared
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

// typeConditions lists the first few level-88 names outside any overlay, among which are those of the record types.
func typeConditions(root *copybook.Item) (names []string) {
	const most = 8
	var walk func(*copybook.Item)
	walk = func(it *copybook.Item) {
		for _, condition := range it.Conditions {
			names = append(names, passName(condition.Name))
		}
		for _, child := range it.Children {
			if !child.Overlaid {
				walk(child)
			}
		}
	}
	walk(root)
	return names[:min(len(names), most)]
}
