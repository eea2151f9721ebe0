package records

import (
	"fmt"
	"slices"
)

// check refuses a file whose head shows that it has another framing. Other
// faults are left to be met in their turn.
func (v variable) check(head []byte, whole bool) error {
	records, _, err := v.chain(head, whole)
	if err == nil && v.bdw != nil {
		return nil
	}
	likely, likelyRecords := likelyVariable(head, whole)
	switch {
	case err == nil && likely.bdw != nil && likelyRecords > records:
		return fmt.Errorf("each record is itself a block of records: read the file with %s", likely.setting())
	case err == nil:
		return nil
	case likelyRecords >= max(records, 1):
		return fmt.Errorf("the length words do not chain as declared, but they do with %s", likely.setting())
	case records > 0:
		return nil
	}
	if err := checkContainer(head); err != nil {
		return err
	}
	if startsWithText(head) {
		return fmt.Errorf("the file starts with text (hex %X), not a length word: the transfer dropped the RDWs. "+
			"Transfer it again in binary, keeping them (in FTP: `quote site rdw`), or read it with `format: lines` or `fixed`", head[:RDWLength])
	}
	return nil
}

// chain returns how many records a file's head holds under the framing, and whether
// that is evidence for it: no fault, and records that are not mere zeros.
func (v variable) chain(head []byte, whole bool) (records int, convincing bool, err error) {
	var found index
	_, err = v.cut(head, 0, len(head), whole, &found)
	enough := found.len() > 1 || whole && found.len() > 0
	zeros := slices.Contains(found.lengths[:min(found.len(), proofLinks)], 0)
	return found.len(), err == nil && enough && !zeros, err
}

// likelyVariable returns the framing under which a file's head holds the most records.
func likelyVariable(head []byte, whole bool) (best variable, records int) {
	forms := []LengthWord{{}, {ExcludesItself: true}, {LittleEndian: true}, {LittleEndian: true, ExcludesItself: true}}
	// Blocks come first: a block of one record also passes for a record.
	for _, bdw := range []*LengthWord{&forms[0], &forms[1], &forms[2], &forms[3], nil} {
		for _, rdw := range forms {
			v := variable{rdw, bdw}
			if n, convincing, _ := v.chain(head, whole); convincing && n > records {
				best, records = v, n
			}
		}
	}
	return best, records
}

func (v variable) setting() string {
	if v.bdw == nil {
		return "`rdw: " + v.rdw.setting() + "` and no `bdw`"
	}
	if *v.bdw == (LengthWord{}) {
		return "`rdw: " + v.rdw.setting() + "` and `bdw: true`"
	}
	return "`rdw: " + v.rdw.setting() + "` and `bdw: " + v.bdw.setting() + "`"
}

// setting spells the word's form as a pass file does.
func (w LengthWord) setting() string {
	order := "big"
	if w.LittleEndian {
		order = "little"
	}
	return fmt.Sprintf("{byte_order: %s, counts_itself: %t}", order, !w.ExcludesItself)
}
