package host

import (
	"slices"
	"testing"

	"github.com/onepass/onepass/views"
)

func TestViewsTakeTurnsOnlyAtWhatTheyShare(t *testing.T) {
	view := func(output string, extractFile int, host views.HostView) *views.View {
		return &views.View{Outputs: []views.Output{{Name: output}}, ExtractFile: extractFile, Host: &host}
	}
	strict, mainframe := views.HostView{Limit: 5}, views.HostView{Limit: 5, Mainframe: true}
	for _, c := range []struct {
		name   string
		a, b   *views.View
		inTurn bool
	}{
		{"one output", view("A", 1, strict), view("A", 2, strict), true},
		{"one extract file", view("A", 1, strict), view("B", 1, strict), false},
		{"a limit that drops the later view", view("A", 1, mainframe), view("B", 1, views.HostView{}), true},
		{"a limit that must not drop the earlier view", view("A", 1, views.HostView{}), view("B", 1, mainframe), true},
		{"a limit in another extract file", view("A", 1, mainframe), view("B", 2, mainframe), false},
	} {
		shares := Shares([]*views.View{c.a, c.b})
		if got := slices.ContainsFunc(shares[c.a], func(s Share) bool { return slices.Contains(shares[c.b], s) }); got != c.inTurn {
			t.Errorf("%s: in turn is %t", c.name, got)
		}
	}
}
