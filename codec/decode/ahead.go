package decode

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// DecodeAhead reads the first count rows of src as numbers, and attaches the result to src for Reuse.
// It returns that result, which it puts in room if that is not nil.
func (d *Decoder) DecodeAhead(room *vector.Decoded, src *vector.Vector, count int) *vector.Decoded {
	if room == nil {
		room = &vector.Decoded{Vector: *vector.New(vector.Column{Type: d.typ})}
	}
	room.Reset()
	room.Format, room.Count = d.format, count
	room.Invalid = d.Decode(&room.Vector, src, vector.FirstRows(count))
	src.Decoded = room
	return room
}

// Reuse does Decode's work at little cost, if src is an input that is plain text or has been decoded ahead in the same format.
func (d *Decoder) Reuse(dst, src *vector.Vector, rows *vector.Mask) (bad vector.Mask, ok bool) {
	if src.Plain && d.typ.Kind == value.KindText && d.format.Usage == value.Text && d.nothing == nil && !d.format.LowValuesPad {
		return aliasText(dst, src, nil), true
	}
	ahead := src.Decoded
	if ahead == nil || ahead.Format != d.format || ahead.Form != vector.Narrow || dst.Form != vector.Narrow {
		return bad, false
	}
	copy(dst.Low[:], ahead.Low[:ahead.Count])
	empty := rows.And(&ahead.Empty)
	dst.Empty.Remove(rows)
	dst.Empty.Add(&empty)
	return rows.And(&ahead.Invalid), true
}
