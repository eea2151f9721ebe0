package keys

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// DistinctTexts is the size up to which an Interner's dictionary repeats no text, memory allowing.
// Past it, looking for repeats would leave the cache, and find few.
const DistinctTexts = 1 << 18

// Interner fills a dictionary with the values of a Spanned type, for one thread.
// Text goes in without its trailing blanks. Bytes are looked at for repeats only if they
// are as long as a name: shorter ones are mostly amounts, and longer ones whole records.
type Interner struct {
	Dictionary *vector.Dictionary
	// Bytes counts the bytes of the entries.
	Bytes int64

	trimmed bool
	blank   byte
	coder   *Coder
	key     vector.Vector
	// rows counts the values that the coder has had.
	rows int64
}

// NewInterner returns an interner whose dictionary has only its code 0.
func NewInterner(t value.Type) *Interner {
	n := &Interner{Dictionary: vector.NewDictionary(), trimmed: t.Kind != value.KindBytes, blank: t.Charset.Blank()}
	if n.trimmed || t.Width > 8 && t.Width <= 64 {
		n.coder = NewCoder(vector.Schema{{Type: t}})
		n.coder.Add([]*vector.Vector{vector.New(vector.Column{Type: t})}, vector.FirstRows(1), new(IDs))
	}
	return n
}

// Memory returns the bytes that the interner holds.
func (n *Interner) Memory() int64 {
	if n.coder == nil {
		return n.Dictionary.Memory()
	}
	return n.Dictionary.Memory() + n.coder.Memory()
}

// KeepTo ends the search for repeats, whatever the dictionary's size, if that search takes more than so many bytes.
func (n *Interner) KeepTo(memory int64) {
	if n.coder != nil && n.coder.Memory() > memory {
		n.coder = nil
	}
}

// SeeksRepeats reports whether the interner still looks for repeats.
func (n *Interner) SeeksRepeats() bool { return n.coder != nil }

// Entry returns a value as the dictionary would hold it.
func (n *Interner) Entry(text []byte) []byte {
	if n.trimmed {
		return value.Trim(text, n.blank)
	}
	return text
}

// Intern sets the codes of the rows' values. It takes no notice of v.Empty.
func (n *Interner) Intern(v *vector.Vector, rows vector.Rows, codes *IDs) {
	if n.coder == nil {
		for _, row := range rows {
			codes[row] = n.add(v.Bytes(int(row)))
		}
		return
	}
	n.key = *v
	n.key.Empty = vector.Mask{}
	n.coder.Add([]*vector.Vector{&n.key}, rows, codes)
	next := int32(n.Dictionary.Len())
	for _, row := range rows {
		code := codes[row%vector.Size] - 1
		codes[row%vector.Size] = code
		if code == next {
			next = n.add(v.Bytes(int(row))) + 1
		}
	}
	// So many texts with hardly a repeat are names or notes.
	const telling = DistinctTexts / 4
	n.rows += int64(len(rows))
	if next > DistinctTexts || next > telling && n.rows-int64(next) < telling/256 {
		n.coder = nil
	}
}

func (n *Interner) add(text []byte) int32 {
	text = n.Entry(text)
	n.Bytes += int64(len(text))
	return n.Dictionary.Add(text)
}

// Absorb enters all of another dictionary, and returns the code that each of its entries has here.
func (n *Interner) Absorb(d *vector.Dictionary) []int32 {
	codes, recoded := new(IDs), make([]int32, 0, d.Len())
	for v, rows := range d.Batches() {
		n.Intern(v, rows, codes)
		recoded = append(recoded, codes[:len(rows)]...)
	}
	return recoded
}
