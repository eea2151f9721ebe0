package vector

// CopyRows copies rows[i] of from to places[i] of v, which are not marked empty,
// and returns about how many bytes they take. The types are as for CopyRow.
func (v *Vector) CopyRows(places Rows, from *Vector, rows Rows) (size int64) {
	places = places[:len(rows)]
	switch {
	case v.Dictionary != nil:
		scatter(v.Code, places, from.Code, rows)
	case v.Start != nil:
		size = 2 * int64(v.copyTexts(places, from, rows)) // a vector's text grows by doubling
	case v.Form == Narrow && from.Form == Narrow:
		scatter(v.Low, places, from.Low, rows)
	default:
		for i, row := range rows {
			v.SetInt(int(places[i]), from.Int(int(row)))
		}
		size = 8 * int64(len(rows))
	}
	if from.Empty.Any() {
		for i, row := range rows {
			if from.Empty.Has(int(row)) {
				v.Empty.Set(int(places[i]))
			}
		}
	}
	return size + 8*int64(len(rows))
}

func scatter[T any](to *[Size]T, places Rows, from *[Size]T, rows Rows) {
	if places.Dense() && rows.Dense() {
		copy(to[:], from[:len(rows)])
		return
	}
	places = places[:len(rows)]
	for i, row := range rows {
		to[places[i]%Size] = from[row%Size]
	}
}

// copyTexts moves short text as whole blocks, which the slack on both sides allows. It returns the bytes copied.
func (v *Vector) copyTexts(places Rows, from *Vector, rows Rows) int {
	if from.Dictionary != nil {
		before := v.arena
		for i, row := range rows {
			text := from.Bytes(int(row))
			CopyText(v.Room(int(places[i]), len(text)), text)
		}
		return v.arena - before
	}
	starts, lengths, size := from.Start, from.Len, 0
	for _, row := range rows {
		size += int(lengths[row%Size])
	}
	at := uint32(v.Reserve(size))
	to, data, toStarts, toLengths := v.Data, from.Data, v.Start, v.Len
	for i, row := range rows {
		start, n := starts[row%Size], lengths[row%Size]
		toStarts[places[i]%Size], toLengths[places[i]%Size] = at, n
		if n <= Slack && int(start)+Slack <= len(data) {
			CopyBlock(to[at:], data[start:])
		} else {
			copy(to[at:], data[start:][:n])
		}
		at += n
	}
	return size
}

// CopyText copies text that has Slack after it, and may spoil the Slack bytes after it in dst.
func CopyText(dst, text []byte) {
	if len(text) <= Slack {
		CopyBlock(dst, text)
	} else {
		copy(dst, text)
	}
}

// CopyBlock copies the first Slack bytes of src's capacity to dst's. It moves two
// halves, because Go calls memmove for a longer array that might overlap.
func CopyBlock(dst, src []byte) {
	const half = Slack / 2
	dst, src = dst[:Slack], src[:Slack]
	*(*[half]byte)(dst) = [half]byte(src)
	*(*[half]byte)(dst[half:]) = [half]byte(src[half:])
}

// Gather sets row i to rows[i] of from, which has the same column. Text is not copied, and so lasts only as long as from's.
func (v *Vector) Gather(from *Vector, rows Rows) {
	v.Empty, v.Form = Mask{}, from.Form
	switch {
	case v.Dictionary != nil:
		gather(v.Code, from.Code, rows)
	case v.Start != nil:
		v.Data, v.Fixed = from.Data, from.Fixed
		gather(v.Start, from.Start, rows)
		gather(v.Len, from.Len, rows)
	default:
		gather(v.Low, from.Low, rows)
		if from.Form == Wide {
			if v.High == nil {
				v.High = new([Size]int64)
			}
			gather(v.High, from.High, rows)
		}
	}
	if from.Empty.Any() {
		for i, row := range rows {
			if from.Empty.Has(int(row)) {
				v.Empty.Set(i)
			}
		}
	}
}

func gather[T any](to, from *[Size]T, rows Rows) {
	for i, row := range rows {
		to[i%Size] = from[row%Size]
	}
}
