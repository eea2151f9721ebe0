package keys

import (
	"cmp"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/memo"
)

// idMemo caches the IDs of one part of a key, which takes a third of the time of encoding and probing.
// It suits the commonest sort of key: a code with few values, such as a currency. Text of one
// short length is cached by its bytes, and text that was looked up by its code in its origin.
type idMemo struct {
	*memo.Batch[int32]
	length int
	origin *vector.Dictionary
}

const (
	memoEntries = 1 << 12
	// memoKeys leaves few keys sharing an entry.
	memoKeys = memoEntries / 8
	// memoCodes is the largest origin whose IDs stay in the cache.
	memoCodes = 1 << 14
	// memoAfter is how many rows it takes to be worth making a memo.
	memoAfter = 1 << 14
)

// memoFor returns a part's memo, or nil if none suits the vector.
func (c *Coder) memoFor(i int, v *vector.Vector) *memo.Batch[int32] {
	if c.rows < memoAfter || !c.schema[i].Spanned() || v.Empty.Any() {
		return nil
	}
	length, origin := v.Fixed, (*vector.Dictionary)(nil)
	if v.Dictionary != nil || length == 0 || length > memo.WordLength || c.Index.parts[i].count > memoKeys {
		length, origin = 0, cmp.Or(v.Dictionary, v.Origin)
		if origin == nil || origin.Len() > memoCodes {
			return nil
		}
	}
	m := &c.memos[i]
	if origin != nil && m.origin == nil {
		*m = idMemo{Batch: memo.ForCodes[int32](origin), origin: origin}
	} else if m.Batch == nil {
		*m = idMemo{Batch: memo.ForWords[int32](length, memoEntries), length: length}
	}
	if m.length != length || m.origin != origin {
		return nil
	}
	return m.Batch
}
