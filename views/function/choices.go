package function

import (
	"slices"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
	"github.com/onepass/onepass/views"
)

var choiceFunctions = []*Function{{
	Name: "COALESCE", Params: []Param{{Name: "a", Kind: Alternative}, {Name: "b", Kind: Alternative, Repeats: true}},
	Gives:   "the first argument that is not empty, blank or from a failed lookup; otherwise the last argument",
	rewrite: coalesce,
}, {
	Name: "LEAST", Params: []Param{{Name: "a", Kind: Alike}, {Name: "b", Kind: Alike, Repeats: true}},
	Gives:   "the least of some numbers, texts or dates",
	rewrite: extreme(views.Less),
}, {
	Name: "GREATEST", Params: []Param{{Name: "a", Kind: Alike}, {Name: "b", Kind: Alike, Repeats: true}},
	Gives:   "the greatest of some numbers, texts or dates",
	rewrite: extreme(views.Greater),
}, In}

// In tests whether text, a date or a number with fixed decimals equals one of some constants, in one probe.
var In = &Function{
	Name: "IN", Params: []Param{{Name: "x"}, {Name: "value", Kind: Constant, Repeats: true}},
	rewrite: func(c *Call) (*views.Expr, *Mistake) {
		t := c.Args[0].Type
		if i := slices.IndexFunc(c.Settings, func(x *views.Expr) bool { return x.Type.Kind != t.Kind || x.Type.Grain != t.Grain }); i >= 0 {
			return nil, &Mistake{Argument: 1 + i, Wanted: "a constant of the same kind"}
		}
		return nil, nil
	},
	result: aCondition, kernel: membership,
}

func coalesce(c *Call) (*views.Expr, *Mistake) {
	c.shareCharset()
	result := c.Args[len(c.Args)-1]
	for _, x := range slices.Backward(c.Args[:len(c.Args)-1]) {
		absent := views.IsEmpty(x)
		if x.Type.Kind == value.KindText {
			absent = views.Or(absent, views.Compare(x, views.Equal, views.Text("", c.Collation)))
		}
		optional := result.Type.Optional
		result = views.Choose(absent, result, x)
		result.Type.Optional = optional
	}
	return result, nil
}

func extreme(relation views.Relation) func(*Call) (*views.Expr, *Mistake) {
	return func(c *Call) (*views.Expr, *Mistake) {
		c.shareCharset()
		result := c.Args[0]
		for _, x := range c.Args[1:] {
			result = views.Extreme(result, relation, x)
		}
		return result, nil
	}
}

func membership(c *Call) views.RoutineFunc {
	column := vector.Column{Type: c.Args[0].Type}
	set, members, ids := keys.NewCoder(vector.Schema{column}), vector.New(column), new(keys.IDs)
	for some := range slices.Chunk(c.Settings, vector.Size) {
		members.Reset()
		count := 0
		for _, constant := range some {
			count += raw.One[int](storeAs(members, count, constant, column.Type))
		}
		set.Add([]*vector.Vector{members}, vector.FirstRows(count), ids)
	}
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
		set.Find(args, rows, ids)
		for _, row := range rows {
			dst.Low[row%vector.Size] = int64(ids[row%vector.Size])
		}
	}
}

// storeAs stores a constant in a row, as a value of a type. It reports false if no such value equals it.
func storeAs(v *vector.Vector, row int, constant *views.Expr, t value.Type) bool {
	if t.Spanned() {
		text, ok := encoded(constant, t.Charset)
		trimmed := value.Trim(text.Text, t.Charset.Blank())
		v.SetBytes(row, trimmed)
		return ok && (t.Width == 0 || len(trimmed) <= t.Width)
	}
	n, fits := value.Rescale(constant.Int, constant.Type.Scale, t.Scale, value.Cut)
	back, _ := value.Rescale(n, t.Scale, constant.Type.Scale, value.Cut)
	v.SetInt(row, n)
	return fits && back == constant.Int
}
