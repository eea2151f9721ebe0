package views

import (
	"reflect"
	"strings"
	"testing"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
)

func twoViews() []*View {
	return []*View{
		{Name: "sales", Outputs: []Output{{Format: CSV, Name: "sales.csv"}, {Format: Fixed, Name: "sales.dat"}}},
		{Name: "regions", Outputs: []Output{{Format: Report, Name: "regions.txt", SplitBy: new(0)}}},
	}
}

func TestBindOutput(t *testing.T) {
	for _, c := range []struct {
		binding Binding
		want    []Output
	}{
		{Binding{Name: "SALES", Path: "x.CSV.gz"}, []Output{{Format: CSV, Name: "sales.csv", Path: "x.CSV.gz"}, {Format: Fixed, Name: "sales.dat"}}},
		{Binding{Name: "sales"}, []Output{{Format: CSV, Name: "sales.csv", Discard: true}, {Format: Fixed, Name: "sales.dat", Discard: true}}},
		{Binding{Name: "sales.dat", Path: "x", RecordFormat: "VB", RecordLength: 84}, []Output{
			{Format: CSV, Name: "sales.csv"}, {Format: Fixed, Name: "sales.dat", Path: "x", Framing: records.Variable, RecordLength: 84},
		}},
	} {
		list := twoViews()
		if found, err := c.binding.BindOutput(list); !found || err != nil || !reflect.DeepEqual(list[0].Outputs, c.want) {
			t.Errorf("%+v gives %+v, %t, %v", c.binding, list[0].Outputs, found, err)
		}
	}
	if found, _ := (Binding{Name: "other", Path: "x"}).BindOutput(twoViews()); found {
		t.Error("an unknown name was found")
	}
}

func TestBindingsThatAreRefused(t *testing.T) {
	for want, binding := range map[string]Binding{
		"several outputs":      {Name: "sales", Path: "x"},
		"give it output: xlsx": {Name: "regions", Path: "x.xlsx"},
		"stay in --out":        {Name: "regions", Path: "x.txt"},
		"always UTF-8":         {Name: "regions.txt", Charset: new(value.CP037)},
	} {
		if _, err := binding.BindOutput(twoViews()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", binding, err, want)
		}
	}
}
