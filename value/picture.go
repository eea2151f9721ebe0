package value

// Picture is a mask cut to the width of a cell, as z/OS applies it.
type Picture struct {
	mask  Mask
	whole int // integer digits; negative if not even the decimals fit
}

// Picture returns the mask for cells of a width. A sign always takes a position.
func (m Mask) Picture(width int) Picture {
	if m.signLeads() {
		width--
	}
	if m.SignFollows() {
		width--
	}
	if m.Decimals() > 0 {
		width -= m.Decimals() + 1
	}
	if m.Grouped() && width > 0 {
		width -= width / 4 // every fourth place is a comma
	}
	if width >= 0 && width < m.fixed() {
		m = m[:2] + Mask(fixedCodes[width:][:1]) + m[3:]
	}
	return Picture{m, width}
}

// Mask returns the picture's mask.
func (p Picture) Mask() Mask { return p.mask }

// Whole returns how many integer digits the picture holds.
func (p Picture) Whole() int { return p.whole }

// Fit says how a number fared in a picture.
type Fit uint8

// The outcomes of Picture.Put.
const (
	Fitted    Fit = iota
	TooLarge      // the cell is filled with #
	CarryLost     // rounding made the number too large, and its first digit is lost
)

// Put fills a cell of the picture's width. As on z/OS, the sign is that of the
// number before it is rounded.
func (p Picture) Put(cell []byte, n Int128, scale int, mode Rounding, charset Charset) (fit Fit) {
	negative, s := n.High < 0, &asciiSymbols
	if charset.EBCDIC() {
		s = &ebcdicSymbols
	}
	if p.whole < 0 || !n.Fits(p.whole+scale) {
		Fill(cell, s.overflow)
		return TooLarge
	}
	if decimals := p.mask.Decimals(); scale > decimals {
		n, _ = Rescale(n, scale, decimals, mode)
		scale = decimals
		if !n.Fits(p.whole + scale) {
			n, fit = Int128{}, CarryLost
		}
	}
	var room maskRoom
	text, end := room.edit(p.mask, n, scale, negative, s), len(cell)
	if p.mask.SignFollows() && !negative {
		end--
	}
	Fill(cell, charset.Blank())
	copy(cell[end-len(text):], text)
	return fit
}
