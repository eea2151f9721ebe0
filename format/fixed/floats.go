package fixed

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
)

func putIEEE(cell []byte, decimal string) error {
	x, err := strconv.ParseFloat(decimal, 8*len(cell))
	if len(cell) == 4 {
		binary.BigEndian.PutUint32(cell, math.Float32bits(float32(x)))
	} else {
		binary.BigEndian.PutUint64(cell, math.Float64bits(x))
	}
	return err
}

// putHexFloat stores the nearest IBM float: a sign, a power of 16 plus 64, and a fraction.
func putHexFloat(cell []byte, decimal string) error {
	x, _, err := big.ParseFloat(decimal, 10, 256, big.ToNearestEven)
	if err != nil {
		return err
	}
	clear(cell)
	if x.Sign() == 0 {
		return nil
	}
	negative, bits := x.Signbit(), 8*(len(cell)-1)
	power := max((x.Abs(x).MantExp(nil)+3)>>2, -64)
	fraction, _ := x.Add(x.SetMantExp(x, bits-4*power), big.NewFloat(0.5)).Uint64()
	if fraction>>bits != 0 {
		fraction, power = fraction>>4, power+1
	}
	if power > 63 {
		return fmt.Errorf("%s does not fit a hexadecimal float", decimal)
	}
	new(big.Int).SetUint64(fraction).FillBytes(cell)
	cell[0] = byte(power + 64)
	if negative {
		cell[0] |= 0x80
	}
	return nil
}
