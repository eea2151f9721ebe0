package compute

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

func TestFieldsGiveTheSameAnswersOnceTransposed(t *testing.T) {
	const length = 12
	random, records := rand.New(rand.NewPCG(1, 2)), vector.New(vector.Column{})
	g := NewGraph(Options{Leaf: func(n *Node) { n.Vector = records }})
	record := views.Input(0, value.Type{Kind: value.KindBytes, Width: length})
	type field struct {
		offset, length     int
		text, blank, equal *Node
		constant           string
	}
	fields := []field{{length: 1, constant: "a"}, {offset: 1, length: 2, constant: "a"}, {offset: 3, length: 1, constant: "aé"},
		{offset: 4, length: 8, constant: "a"}, {offset: 9, length: 3, constant: "aé"}}
	for i := range fields {
		f := &fields[i]
		format := value.Format{Usage: value.Text, Length: f.length, Charset: value.CP037}
		text := views.Decode(views.Slice(record, f.offset, f.length, nil), format, value.ByCodePoint)
		f.text = g.Node(views.Recode(text, value.UTF8))
		f.blank = g.Node(views.IsFilled(text, format.Charset.Blank()))
		f.equal = g.Node(views.Compare(text, views.Equal, views.Text(f.constant, value.ByCodePoint)))
	}
	transposed := false
	for range 20 {
		texts := make([][]rune, 1+random.IntN(vector.Size))
		records.Reset()
		for row := range texts {
			for range length {
				texts[row] = append(texts[row], []rune("aé   ")[random.IntN(5)])
			}
			stored, _ := value.CP037.AppendEncoded(nil, []byte(string(texts[row])))
			records.SetBytes(row, stored)
		}
		records.Fixed = length
		live := vector.FirstMask(len(texts))
		g.Begin(&live)
		for _, f := range fields {
			for _, n := range []*Node{f.text, f.blank, f.equal} {
				n.Need(&live)
			}
			transposed = transposed || f.text.Args[0].Vector.Start == &vector.WordStarts
			for row, text := range texts {
				want := strings.TrimRight(string(text[f.offset:][:f.length]), " ")
				if string(f.text.Vector.Bytes(row)) != want || f.blank.Holds.Has(row) != (want == "") || f.equal.Holds.Has(row) != (want == f.constant) {
					t.Fatalf("%q at %d gives %s, blank %s, equal to %q %s", want, f.offset, f.text.Show(row), f.blank.Show(row), f.constant, f.equal.Show(row))
				}
			}
		}
	}
	if !transposed {
		t.Error("no field was ever transposed")
	}
}
