package compute

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// recode appends text converted to another charset, and reports whether that charset has all its characters.
func recode(dst, text []byte, from, to value.Charset) ([]byte, bool) {
	switch {
	case from == to:
		return append(dst, text...), true
	case to == value.UTF8:
		return from.AppendUTF8(dst, text), true
	case from != value.UTF8:
		var room [64]byte
		text = from.AppendUTF8(room[:0], text)
	}
	return to.AppendEncoded(dst, text)
}

func bindRecode(n *Node) {
	g, x := n.graph, n.Args[0]
	from, to := x.Column.Charset, n.Column.Charset
	if d := x.Column.Dictionary; d != nil {
		n.Column.Dictionary = share(g, n.Expr, "dictionary", func() *vector.Dictionary { return recodeDictionary(d, from, to) })
	}
	n.Vector = vector.New(n.Column)
	if n.Column.Dictionary != nil {
		n.Run = func(rows *vector.Mask) {
			n.Vector.Code = x.Vector.Code
			n.passEmpty(rows)
		}
		return
	}
	reason := fmt.Sprintf("the text has a character that %s lacks", to)
	keepBlanks := keepsBlanks(x)
	var ascii *[256]byte
	if to == value.UTF8 && from != value.UTF8 && x.Column.Dictionary == nil && !keepBlanks {
		ascii = asciiOf(from)
	}
	var scratch []byte
	var rest vector.Mask
	n.Run = func(rows *vector.Mask) {
		var lacking vector.Mask
		rest = *rows
		if ascii != nil {
			rest = recodeASCII(n.Vector, x.Vector, g.Rows(rows), ascii)
		}
		for _, r := range g.Rows(&rest) {
			row, text, ok := int(r), x.Vector.Bytes(int(r)), false
			if !keepBlanks {
				text = value.Trim(text, from.Blank())
			}
			if scratch, ok = recode(scratch[:0], text, from, to); !ok {
				lacking.Set(row)
			}
			n.Vector.SetBytes(row, scratch)
		}
		n.passEmpty(rows)
		n.fault(Fault{Rows: lacking, Blame: x, Reason: reason})
	}
}

// recodeASCII converts text byte by byte through a table from asciiOf, and trims it. It returns the rows that have
// characters outside ASCII, which the caller must convert again.
func recodeASCII(dst, src *vector.Vector, rows vector.Rows, table *[256]byte) (rest vector.Mask) {
	first := dst.Reserve(0)
	dst.CopyRows(rows, src, rows)
	all := dst.Data[first:dst.Reserve(0)]
	raw.Translate(all, table)
	anyBeyond := bytes.IndexByte(all, beyondASCII) >= 0
	for _, row := range rows {
		text := value.Trim(dst.Bytes(int(row)), ' ')
		dst.Len[row] = uint32(len(text))
		if anyBeyond && bytes.IndexByte(text, beyondASCII) >= 0 {
			rest.Set(int(row))
		}
	}
	return rest
}

const beyondASCII = utf8.RuneSelf

// asciiOf returns the ASCII of each byte of a code page, or else beyondASCII.
func asciiOf(page value.Charset) *[256]byte {
	table := new([256]byte)
	for b, r := range page.Runes() {
		table[b] = byte(min(r, beyondASCII))
	}
	return table
}

// recodeDictionary returns the same entries under the same codes, or nil if the charset lacks a character.
func recodeDictionary(d *vector.Dictionary, from, to value.Charset) *vector.Dictionary {
	recoded := vector.NewDictionary()
	var text []byte
	for code := int32(1); int(code) < d.Len(); code++ {
		var ok bool
		if text, ok = recode(text[:0], d.Bytes(code), from, to); !ok {
			return nil
		}
		recoded.Add(text)
	}
	return recoded
}
