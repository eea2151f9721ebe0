package compute

import (
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

func bindIsFilled(n *Node) {
	with := byte(n.Expr.Index)
	fill, orNothing := eachByte*uint64(with), with == n.Args[0].Column.Charset.Blank()
	n.bindTextTest(func(text *vector.Vector, rows vector.Rows) vector.Mask {
		var filled flags
		data, starts, lengths := text.Data, text.Start, text.Len
		for _, row := range rows {
			i := row % vector.Size
			differ := (word(data, starts[i])^fill)&lowBytes(lengths[i]) | bit(lengths[i] == 0 && !orNothing)
			for at := uint32(8); at < lengths[i] && differ == 0; at += 8 {
				differ = (word(data, starts[i]+at) ^ fill) & lowBytes(lengths[i]-at)
			}
			filled.set(i, differ == 0)
		}
		return filled.mask()
	})
}

func bindIsNumeric(n *Node) {
	format := n.Expr.Format
	zero := uint64(eachByte * '0')
	if format.Charset.EBCDIC() {
		zero = eachByte * 0xF0
	}
	n.bindTextTest(func(text *vector.Vector, rows vector.Rows) vector.Mask {
		var numeric flags
		data, starts, lengths := text.Data, text.Start, text.Len
		for _, row := range rows {
			i := row % vector.Size
			if format.Usage != value.Text || lengths[i] > 8 {
				numeric.set(i, format.IsNumeric(text.Bytes(int(i))))
				continue
			}
			digits := (word(data, starts[i]) ^ zero) & lowBytes(lengths[i])
			numeric.set(i, (digits|(digits&(0x0F*eachByte)+6*eachByte))&(0xF0*eachByte)|bit(lengths[i] == 0) == 0)
		}
		return numeric.mask()
	})
}
