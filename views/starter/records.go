package starter

import (
	"cmp"
	"strings"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views/copybook"
)

func (d *draft) describeRecords(guess records.Guess) error {
	root, diagnostics := copybook.Read(d.Copybooks, copybook.Options{Replacing: d.Replacing, Charset: guess.Framing.Charset})
	if root == nil {
		return diagnostics.Sorted()
	}
	best := &trial{framing: guess.Framing, numberTrial: numberTrial{charset: guess.Framing.Charset}}
	if d.Data != "" {
		var err error
		if best, err = d.bestFraming(root, guess); err != nil {
			return err
		}
	}
	d.framing(best.framing, root)
	if best.framing.Kind != records.Fixed && best.longest > root.Format.Length && !root.HasUnbounded() {
		d.line(2, "# The records have data up to byte %d, but the copybook ends at byte %d. The rest is not read: check that no sign or digit lies there.", best.longest, root.Format.Length)
	}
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
	if best.framing.Kind == records.Variable && root.Moves() && best.overfull > 0 && best.full == best.records {
		d.line(2, "depending_on: full   # a guess: every record has the layout's full size, whatever its counts")
	}
	if best.framing.Kind == records.Fixed && root.Moves() && best.overfull > 0 {
		d.line(2, "# depending_on: full   # take out the first # if a table takes its full size whatever its count, so that the fields after it do not move")
	}
	d.machine(root, &best.numberTrial)
	if len(best.fillers) > 0 {
		d.line(2, "empty: [%s]   # which some numbers are filled with", strings.Join(best.fillers, ", "))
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
			d.line(2, "record_length: %d   # as the data shows, though the copybook ends at byte %d", framing.Length, root.Format.Length)
		}
	case records.Lines:
		d.line(2, "format: lines")
	case records.Measured:
		d.line(2, "format: variable")
		d.line(2, "rdw: none")
	default:
		d.line(2, "format: variable")
		if framing.RDW != (records.LengthWord{}) {
			d.line(2, "rdw: %s", framing.RDW.Setting())
		}
		if framing.BDW != nil {
			d.line(2, "bdw: %s", framing.BDW.Setting())
		}
	}
}

// recordTypes lets the pass run until the user has said which records have which overlaid groups.
func (d *draft) recordTypes(root *copybook.Item, sample *trial) {
	var overlaid, absent []string
	uses := nameUses(root)
	var walk func(it *copybook.Item, groups string)
	walk = func(it *copybook.Item, groups string) {
		name := fieldName(it)
		if uses[name] > 1 {
			name += groups
		}
		if it.Overlaid && it.Name != "" && len(it.Children) > 0 {
			overlaid = append(overlaid, name)
		}
		if sample.sometimes[it] {
			absent = append(absent, name)
		}
		if it.Name != "" {
			groups = " OF " + fieldName(it) + groups
		}
		for _, child := range it.Children {
			walk(child, groups)
		}
	}
	walk(root, "")
	if len(absent) > 0 {
		d.line(2, "fields:   # redefined bytes that hold another item in some records; take these out once `when` tells the records apart")
		for _, name := range absent {
			d.line(3, "- {name: %s, invalid: empty}", Quote(name))
		}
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

// nameUses counts the items that have each name.
func nameUses(root *copybook.Item) map[string]int {
	uses := map[string]int{}
	for it := range root.All() {
		uses[fieldName(it)]++
	}
	return uses
}

// chooseFields picks a key and an amount among the fields that a name alone identifies.
func (d *draft) chooseFields(root *copybook.Item) {
	uses := nameUses(root)
	for it := range root.All() {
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
