package pipeline_test

import (
	"reflect"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

func TestParseBinding(t *testing.T) {
	for text, want := range map[string]pipeline.Binding{
		"IN=a.dat":                        {Name: "IN", Path: "a.dat"},
		"IN=DUMMY,recfm=FB":               {Name: "IN", RecordFormat: "FB"},
		"IN=year=2026,q=1/a,b.dat":        {Name: "IN", Path: "year=2026,q=1/a,b.dat"},
		"OUT=-,RECFM=va, lrecl=137":       {Name: "OUT", Path: "-", RecordFormat: "VBA", RecordLength: 137},
		`OUT=C:\out\x.txt,encoding=utf-8`: {Name: "OUT", Path: `C:\out\x.txt`, Charset: new(pipeline.Charset)},
	} {
		if got, err := pipeline.ParseBinding(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "IN", "IN=", "=a", "IN=a,lrecl=0", "IN=a,recfm=", "IN=a,encoding=morse", "IN=a,disp=shr"} {
		if _, err := pipeline.ParseBinding(text); pipeline.ExitCode(err) != pipeline.ExitRefused {
			t.Errorf("%q: %v", text, err)
		}
	}
}
