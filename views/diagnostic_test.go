package views

import "testing"

func TestDiagnosticsReadInOrderAndOnce(t *testing.T) {
	late := Diagnostic{At: Position{"a.yaml", 10, 2}, Message: "late", Hint: "mend it"}
	warning := Diagnostic{At: Position{File: "a.yaml", Line: 9}, Message: "early", Warning: true}
	all := Diagnostics{late, warning, late, {Message: "of a flag"}}
	if got, want := all.Sorted().Error(), "of a flag\na.yaml:9: warning: early\na.yaml:10:2: late (mend it)"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if !all.Failed() || (Diagnostics{warning}).Failed() {
		t.Error("only an error is a failure")
	}
}

func TestNearest(t *testing.T) {
	for name, want := range map[string]string{"AMONT": "amount", "acount": "amount", "acccount": "account", "region": ""} {
		if got := Nearest(name, []string{"amount", "account", "id"}); got != want {
			t.Errorf("%s is nearest to %q, want %q", name, got, want)
		}
	}
}
