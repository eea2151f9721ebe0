package compute

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// fixture is a graph whose columns the test fills.
type fixture struct {
	*Graph
	columns map[int]*vector.Vector
	coded   map[int]*vector.Dictionary
}

func newFixture() *fixture {
	f := &fixture{columns: map[int]*vector.Vector{}, coded: map[int]*vector.Dictionary{}}
	f.Graph = NewGraph(Options{Leaf: func(n *Node) {
		n.Column.Dictionary = f.coded[n.Expr.Column]
		n.Vector = vector.New(n.Column)
		f.columns[n.Expr.Column] = n.Vector
	}})
	return f
}

// evaluate needs a node for all rows in two steps, as two views would, and returns the faults.
func (f *fixture) evaluate(n *Node, random *rand.Rand, rows int) []Fault {
	all, some := vector.FirstMask(rows), vector.Mask{}
	for row := range rows {
		if random.IntN(2) == 0 {
			some.Set(row)
		}
	}
	f.Begin(&all)
	n.Need(&some)
	n.Need(&all)
	n.Use(&all)
	return f.Faults()
}

func rat(n value.Int128, scale int) *big.Rat {
	r, _ := new(big.Rat).SetString(string(value.AppendDecimal(nil, n, scale)))
	return r
}

// randomNumber favours the digits that make ties and carries.
func randomNumber(random *rand.Rand, digits int) (n value.Int128) {
	for range random.IntN(digits + 1) {
		n, _ = n.Mul(value.Int(10))
		n = n.Add(value.Int([]int64{0, 0, 5, 9, 9, random.Int64N(10)}[random.IntN(6)]))
	}
	if random.IntN(2) == 0 {
		return n.Neg()
	}
	return n
}

// formula is an expression with a way to work it out exactly; nil is a division by zero.
type formula struct {
	*views.Expr
	exact func(row int) *big.Rat
}

func randomFormula(random *rand.Rand, leaves []formula, depth int) formula {
	if depth == 0 || random.IntN(4) == 0 {
		return leaves[random.IntN(len(leaves))]
	}
	a, b := randomFormula(random, leaves, depth-1), randomFormula(random, leaves, depth-1)
	op := views.OpAdd + views.Op(random.IntN(4))
	return formula{views.Arithmetic(op, a.Expr, b.Expr, value.Exact), func(row int) *big.Rat {
		x, y := a.exact(row), b.exact(row)
		if x == nil || y == nil || op == views.OpDivide && y.Sign() == 0 {
			return nil
		}
		apply := map[views.Op]func(z, x, y *big.Rat) *big.Rat{
			views.OpAdd: (*big.Rat).Add, views.OpSubtract: (*big.Rat).Sub, views.OpMultiply: (*big.Rat).Mul, views.OpDivide: (*big.Rat).Quo,
		}
		return apply[op](new(big.Rat), x, y)
	}}
}

func roundExactly(x *big.Rat, scale int, mode value.Rounding) *big.Int {
	scaled := new(big.Rat).Mul(new(big.Rat).Abs(x), rat(value.Pow10(scale), 0))
	whole, rest := new(big.Int).QuoRem(scaled.Num(), scaled.Denom(), new(big.Int))
	half := rest.Lsh(rest, 1).Cmp(scaled.Denom())
	if mode != value.Cut && (half > 0 || half == 0 && (mode == value.HalfAway || whole.Bit(0) == 1)) {
		whole.Add(whole, big.NewInt(1))
	}
	return whole.Mul(whole, big.NewInt(int64(x.Sign())))
}

func TestArithmeticAgreesWithExactFractions(t *testing.T) {
	const rows = 70
	for seed := range uint64(600) {
		random, f := rand.New(rand.NewPCG(seed, 1)), newFixture()
		digits := []int{3, 8, 18, 31}[seed%4]
		var leaves []formula
		for i := range 3 {
			column := views.ColumnValue(i, value.Type{Kind: value.KindNumber, Scale: random.IntN(min(digits, 10)), Digits: digits})
			v := f.Node(column).Vector
			for row := range rows {
				v.SetInt(row, randomNumber(random, digits))
			}
			leaves = append(leaves, formula{column, func(row int) *big.Rat { return rat(v.Int(row), column.Type.Scale) }})
		}
		constant := randomNumber(random, 3)
		leaves = append(leaves, formula{views.Number(constant, 1), func(int) *big.Rat { return rat(constant, 1) }})

		x, y := randomFormula(random, leaves, 1+random.IntN(3)), randomFormula(random, leaves, 1)
		scale, room, mode := random.IntN(6), 7+random.IntN(25), value.Rounding(random.IntN(3))
		relation := views.Relation(1 + random.IntN(6))
		rounded := f.Node(views.Round(x.Expr, scale, room, mode))
		compared := f.Node(views.Compare(x.Expr, relation, y.Expr))

		var faulty vector.Mask
		for _, fault := range f.evaluate(rounded, random, rows) {
			faulty.Add(&fault.Rows)
		}
		for row := range rows {
			exact := x.exact(row)
			var want *big.Int
			if exact != nil {
				want = roundExactly(exact, scale, mode)
			}
			if bad := want == nil || len(new(big.Int).Abs(want).String()) > room; bad != faulty.Has(row) {
				t.Fatalf("seed %d, row %d: fault is %v for %v in %d digits", seed, row, faulty.Has(row), want, room)
			} else if got := rat(rounded.Vector.Int(row), 0).Num(); !bad && got.Cmp(want) != 0 {
				t.Fatalf("seed %d, row %d: %v rounds to %v, want %v", seed, row, exact, got, want)
			}
		}
		f.evaluate(compared, random, rows)
		for row := range rows {
			a, b := x.exact(row), y.exact(row)
			if want := a != nil && b != nil && relation.Holds(a.Cmp(b)); compared.Holds.Has(row) != want {
				t.Fatalf("seed %d, row %d: %v against %v under relation %d is %v", seed, row, a, b, relation, !want)
			}
		}
	}
}

func TestFaultCountsOnlyWhereTheValueIsUsed(t *testing.T) {
	f := newFixture()
	divisor := views.ColumnValue(0, value.Type{Kind: value.KindNumber, Digits: 3})
	quotient := views.Round(views.Arithmetic(views.OpDivide, views.Integer(10), divisor, value.Exact), 0, 9, value.HalfAway)
	bare := f.Node(quotient)
	guarded := f.Node(views.Choose(views.Compare(divisor, views.NotEqual, views.Integer(0)), quotient, views.Integer(-1)))
	copy(f.columns[0].Low[:], []int64{4, 0, 2})
	all := vector.FirstMask(3)
	f.Begin(&all)
	bare.Need(&all)
	guarded.Need(&all)
	guarded.Use(&all)
	if len(f.Faults()) != 0 || [3]int64(guarded.Vector.Low[:]) != [3]int64{3, -1, 5} {
		t.Errorf("the guarded quotients are %v, or have faults", guarded.Vector.Low[:3])
	}
	bare.Use(&all)
	if faults := f.Faults(); len(faults) != 1 || !faults[0].DividedByZero || faults[0].Rows != (vector.Mask{0b010}) {
		t.Errorf("the bare quotient has faults %+v", faults)
	}
}
