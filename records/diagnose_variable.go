package records

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// frameVariable cuts the body at its length words, unless the head shows that it has
// another framing. Other faults are left to be met in their turn.
func (b *body) frameVariable(f *Framing) error {
	v := variable{f.RDW, f.BDW}
	b.cutter, b.settle = v, f.settleVariable
	declared := v.chain(b.head, b.whole)
	likely, likelyRecords := likelyVariable(b.head, b.whole)
	if declared.err == nil && v.bdw == nil && !f.Unblocked {
		if blocked := (variable{v.rdw, &v.rdw}); f.holdsBlocks(b.head, declared, blocked.chain(b.head, b.whole)) {
			likely, likelyRecords = blocked, declared.len()+1
		}
	}
	more := likelyRecords > declared.len()
	switch {
	case declared.err == nil && more && likely.bdw != nil && v.bdw == nil && !f.Unblocked:
		return fmt.Errorf("each record is itself a block of records: %s", likely.advice(f))
	case declared.err == nil && more && likely.bdw == nil && v.bdw == nil && likelyRecords >= proofLinks:
		return fmt.Errorf("as declared, each length word takes in several records: %s", likely.advice(f))
	case declared.err == nil:
		return nil
	case likelyRecords >= max(declared.len(), 1):
		return fmt.Errorf("the length words do not chain as declared: %s", likely.advice(f))
	case declared.len() > 0:
		return nil
	}
	if err := checkContainer(b.head, f); err != nil {
		return err
	}
	if !startsWithText(b.head) {
		return nil
	}
	size := b.size
	if b.whole {
		size = int64(len(b.head))
	} else if b.stream != nil {
		size = -1
	}
	start := fmt.Sprintf("the file starts with text (hex %X), not a length word", b.head[:RDWLength])
	if advice := f.provenFraming(b.head, size, f.Charset); advice != "" {
		return fmt.Errorf("%s: %s", start, advice)
	}
	return fmt.Errorf("%s: the transfer dropped the RDWs. Transfer it again in binary, keeping them (in FTP: `quote site rdw`)", start)
}

// holdsBlocks reports whether what was declared as records chains as blocks too. That goes for
// blocks of one record each, unless the layout's numbers show that such a record starts with its length.
func (f *Framing) holdsBlocks(head []byte, declared, blocked chain) bool {
	switch {
	case !blocked.convincing && (blocked.len() < proofLinks || blocked.zeros):
		return false
	case blocked.segments || blocked.len() > declared.len():
		return true
	}
	numbers := f.Layout.tally(declared.records(head), f.Charset)
	return numbers.Unreadable > 0 || numbers.Read == 0 && !f.Bound
}

// chain is the records, or segments of records, that a file's head holds under some framing.
type chain struct {
	index
	err error
	// zeros is set if an early record is empty, as any run of zero bytes would seem to be.
	zeros bool
	// convincing is set if the records are evidence for the framing.
	convincing bool
}

func (v variable) chain(head []byte, whole bool) (c chain) {
	_, c.err = v.cut(head, 0, len(head), whole, &c.index)
	c.zeros = slices.Contains(c.lengths[:min(c.len(), proofLinks)], 0)
	c.convincing = c.err == nil && !c.zeros && (c.len() > 1 || whole && c.len() > 0)
	return c
}

// wordForms are all the forms of a length word, the likeliest first.
var wordForms = func() (forms []LengthWord) {
	for form := range 8 {
		forms = append(forms, LengthWord{ExcludesItself: form&1 != 0, LittleEndian: form&2 != 0, Wide: form&4 != 0})
	}
	return forms
}()

// likelyVariable returns the framing under which a file's head holds the most records.
func likelyVariable(head []byte, whole bool) (best variable, records int) {
	try := func(bdw *LengthWord) {
		for _, rdw := range wordForms {
			// A record may well start with a binary count of its bytes, which would pass for a wide word in a block.
			if bdw != nil && rdw.Wide != bdw.Wide {
				continue
			}
			if c := (variable{rdw, bdw}).chain(head, whole); c.convincing && c.len() > records {
				best, records = variable{rdw, bdw}, c.len()
			}
		}
	}
	// Blocks come first: a block of one record also passes for a record.
	for i := range wordForms {
		try(&wordForms[i])
	}
	try(nil)
	return best, records
}

// advice says how to read a file that has this framing, but was declared with f.
func (v variable) advice(f *Framing) string {
	if f.Bound {
		options := "recfm=VB" + v.rdw.options("rdw")
		if v.bdw != nil {
			options += cmp.Or(v.bdw.options("bdw"), ",bdw=true")
		}
		return "use `" + options + "`"
	}
	var settings []string
	if f.Kind != Variable {
		settings = append(settings, "`format: variable`")
	}
	if v.rdw != f.RDW {
		settings = append(settings, "`rdw: "+v.rdw.Setting()+"`")
	}
	switch {
	case v.bdw != nil && *v.bdw == (LengthWord{}):
		settings = append(settings, "`bdw: true`")
	case v.bdw != nil:
		settings = append(settings, "`bdw: "+v.bdw.Setting()+"`")
	case f.BDW != nil:
		settings = append(settings, "no `bdw`")
	}
	return "use " + strings.Join(settings, " and ")
}

// options spells the word's form as a binding does, each option after a comma. z/OS's form needs none.
func (w LengthWord) options(key string) (options string) {
	if w.Wide {
		options += "," + key + ".size=4"
	}
	if w.LittleEndian {
		options += "," + key + ".byte_order=little"
	}
	if w.ExcludesItself {
		options += "," + key + ".counts_itself=false"
	}
	return options
}

// Setting spells the word's form as a pass file does.
func (w LengthWord) Setting() string {
	size, order := "", "big"
	if w.Wide {
		size = "size: 4, "
	}
	if w.LittleEndian {
		order = "little"
	}
	return fmt.Sprintf("{%sbyte_order: %s, counts_itself: %t}", size, order, !w.ExcludesItself)
}
