package host

import (
	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
)

// numberForm writes accumulators into the cells of one column. z/OS has a
// direct route for common forms and a general one, and they round differently.
type numberForm struct {
	value.Format
	direct bool
	// scale is the decimals to which an amount is first rounded, half to even.
	scale   int
	general *zos.General
}

func newNumberForm(f value.Format, rules zos.Rules) *numberForm {
	n := &numberForm{Format: f, direct: zos.TakesDirectRoute(f), scale: rules.Decimals(), general: zos.NewGeneral(f)}
	switch {
	case !n.direct:
	case f.Mask == "":
		n.scale = f.Decimals
	default:
		n.scale, n.Mask = f.Mask.Decimals(), f.Mask.Picture(f.Length).Mask()
		if n.Mask == "UN13Y" {
			n.Mask = "LN13Y" // the direct route shows its minus all the same
		}
	}
	return n
}

// put fills a cell. Infinity and not-a-number show as zero.
func (f *numberForm) put(cell []byte, a *amount) zos.Fault {
	if a.unbounded {
		a = &amount{}
	}
	n, ok := value.Rescale(a.digits, int(a.scale), f.scale, value.HalfEven)
	switch {
	case !ok:
		return overflow(cell)
	case f.direct && f.Mask != "":
		return f.putFloating(cell, n)
	}
	fault := f.general.Put(cell, n, f.scale)
	if fault != zos.Wrapped || !f.direct {
		return fault
	}
	// The direct route notices a binary overflow at some lengths, and at the others keeps the low bytes.
	if f.Length == 2 || f.Length > 4 {
		return overflow(cell)
	}
	f.PutInteger(cell, n, value.Plus)
	return fault
}

// putFloating is the direct route with a picture, where a leading sign takes a position only if it is needed.
func (f *numberForm) putFloating(cell []byte, n value.Int128) zos.Fault {
	var room [64]byte
	text, negative := f.Mask.Append(room[:0], n, f.scale), n.Sign() < 0
	if f.Mask.SignFollows() && !negative {
		text = append(text, ' ')
	}
	if fault := putText(cell, text, len(cell)-len(text)); fault != "" || !negative || f.Mask.Signed() {
		return fault
	}
	return zos.SignLost
}

// putText fills a cell with ASCII text at an offset, if it fits.
func putText(cell, text []byte, at int) zos.Fault {
	if len(text) > len(cell) {
		return overflow(cell)
	}
	value.Fill(cell, ' ')
	copy(cell[at:], text)
	zos.Charset.EncodeASCII(cell)
	return ""
}

// overflow marks a cell whose value does not fit.
func overflow(cell []byte) zos.Fault {
	value.Fill(cell, hash)
	return zos.Filled
}
