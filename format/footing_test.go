package format

import (
	"fmt"
	"testing"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

func TestTotalsMustFoot(t *testing.T) {
	money := value.Type{Kind: value.KindNumber, Digits: 9, Scale: 2}
	view := &views.View{
		Name:    "ledger",
		Kind:    views.Detail,
		Columns: []views.Column{{Name: "entity"}, {Name: "amount", Type: money, Subtotal: views.Sum}},
		Keys:    []views.SortKey{{Column: 0}},
		Outputs: []views.Output{{Format: views.Report}},
	}
	p := newPlan(view, vector.Schema{{}, {Type: money}})
	columns := []*vector.Vector{nil, {Low: &[vector.Size]int64{100, 250, 350}}}
	const prefix = "out of balance: view ledger: column amount: its rows come to 3.50, and "
	for _, c := range []struct {
		grand, byEntity vector.Rows
		want            string
	}{
		{vector.Rows{2}, vector.Rows{0, 1}, "<nil>"},
		{vector.Rows{1}, vector.Rows{0, 1}, prefix + "its grand total is 2.50"},
		{vector.Rows{2}, vector.Rows{0}, prefix + "its totals by entity come to 1.00"},
	} {
		one, other := newFooting(p), newFooting(p)
		one.addRows(columns, vector.Rows{0, 1})
		other.addTotals(0, columns, c.grand)
		other.addTotals(1, columns, c.byEntity)
		one.merge(&other)
		if got := fmt.Sprint(one.check(p)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
