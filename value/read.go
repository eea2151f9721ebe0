package value

import "slices"

// Fault says why stored bytes are not a value.
type Fault uint8

// The faults.
const (
	NoFault         Fault = iota
	WrongLength           // not as many bytes as the format has
	BadDigit              // something else stands where a digit belongs
	BadSign               // something else stands where the sign belongs
	SignInUnsigned        // a sign, in a field that has none
	TooManyDigits         // beyond the picture, or MaxDigits
	TooManyDecimals       // more than the format declares
	UnknownMark           // a comma or point that the format does not account for
	BadGrouping           // thousands marks in the wrong places
	HasExponent           // scientific notation that may have lost digits
	AmbiguousPoint        // no point, and nothing says whether one is implied
	AmbiguousSide         // DR or CR, and nothing says which is negative
	MinorUnit             // a sign such as ¢, so the number is not in the unit of the others
)

// digitRun gathers digits, and notes what is wrong with them.
type digitRun struct {
	n     Int128
	fault Fault
}

func (run *digitRun) add(digit byte) {
	switch {
	case digit > 9:
		run.fault = BadDigit
	case run.n.below(powers[MaxDigits-1]):
		run.n = run.n.MulAdd(10, uint64(digit))
	case run.fault == NoFault:
		run.fault = TooManyDigits
	}
}

// ReadInteger strictly reads a zoned, packed, BCD or binary number, sortable or
// not, and returns the stored integer, without regard to Decimals.
func (f *Format) ReadInteger(stored []byte) (Int128, Fault) {
	if len(stored) != f.Length || len(stored) == 0 {
		return Int128{}, WrongLength
	}
	var run digitRun
	sign := byte(Unsigned)
	switch f.Usage {
	case Binary, SortableBinary:
		run.n = f.ReadBinary(stored)
		if f.Usage == Binary && !f.Signed && run.n.High < 0 {
			run.fault = TooManyDigits
		}
	case Zoned:
		sign = f.readZoned(&run, stored)
	default:
		sign = f.readHalves(&run, stored)
	}
	switch {
	case run.fault != NoFault:
		return Int128{}, run.fault
	case sign == 0:
		return Int128{}, BadSign
	case !f.AllowsSign(sign):
		return Int128{}, SignInUnsigned
	case !run.n.Fits(f.MostDigits()):
		return Int128{}, TooManyDigits
	}
	return run.n.NegIf(sign == Minus), NoFault
}

// ReadBinary reads a binary or sortable binary number of 1 to 16 bytes.
func (f *Format) ReadBinary(stored []byte) Int128 {
	if f.LittleEndian {
		var room [16]byte
		stored = append(room[:0], stored...)
		slices.Reverse(stored)
	}
	n := Int(int64(stored[0]))
	if f.Usage == SortableBinary {
		n = Int(int64(int8(stored[0] ^ 0x80)))
	} else if f.Signed {
		n = Int(int64(int8(stored[0])))
	}
	for _, b := range stored[1:] {
		n = n.MulAdd(256, uint64(b))
	}
	return n
}

func (f *Format) readZoned(run *digitRun, stored []byte) (sign byte) {
	signAt, zero := len(stored)-1, f.Charset.Zero()
	if f.Sign == Leading || f.Sign == LeadingSeparate {
		signAt = 0
	}
	for i, b := range stored {
		switch {
		case i != signAt:
			run.add(b - zero)
		case f.Sign.Separate():
			sign = f.Charset.SeparateSign(b)
		default:
			b, sign = f.Charset.ZonedDigit(b)
			run.add(b)
		}
	}
	return sign
}

// readHalves reads the usages that have two digits to a byte.
func (f *Format) readHalves(run *digitRun, stored []byte) (sign byte) {
	first, end := 0, 2*len(stored) // the half-bytes that are digits
	var invert byte
	sign = Unsigned
	switch f.Usage {
	case Packed:
		end--
		sign = PreferredSign(stored[len(stored)-1])
	case SortablePacked:
		// The first half-byte is F, and a negative number has all its bits inverted.
		first++
		if stored[0]>>4 == 0 {
			invert, sign = 0xF, Minus
		} else if stored[0]>>4 != 0xF {
			sign = 0
		}
	}
	for i := first; i < end; i++ {
		half := stored[i/2] >> (4 - i%2*4) & 15
		run.add(half ^ invert)
	}
	return sign
}

// IsNumeric is the class test: whether the bytes are digits, with a sign only if the format is signed.
func (f Format) IsNumeric(stored []byte) bool {
	switch f.Usage {
	case Binary, SortableBinary, HexFloat, IEEEFloat:
		return true
	case Zoned, Packed, SortablePacked, BCD:
		f.Digits = 0
		_, fault := f.ReadInteger(stored)
		return fault == NoFault || fault == TooManyDigits
	case Edited, Masked, Numeral:
		_, fault := f.ReadNumeral(stored)
		return fault == NoFault && len(Trim(stored, f.Charset.Blank())) > 0
	case National:
		for character := range slices.Chunk(stored, 2) {
			if len(character) < 2 || character[0] != 0 || character[1]-'0' > 9 {
				return false
			}
		}
		return len(stored) > 0
	}
	zero := f.Charset.Zero()
	return len(stored) > 0 && !slices.ContainsFunc(stored, func(b byte) bool { return b-zero > 9 })
}
