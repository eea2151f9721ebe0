package dataset

import (
	"context"
	"testing"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/tests/outputtest"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
)

func hostRecords(framing records.Kind, length int) *outputtest.Table {
	column := output.Column{Type: value.Type{Kind: value.KindBytes, Charset: value.CP037, Width: 3}}
	table := outputtest.New("OUT", []output.Column{column}, []string{"\xc1\x51\x40"}, []string{"\xf1"})
	table.Framing, table.RecordLength, table.Charset = framing, length, value.CP037
	return table
}

func TestFramings(t *testing.T) {
	for _, test := range []struct {
		framing records.Kind
		length  int
		charset value.Charset
		want    string
	}{
		{records.Fixed, 0, value.CP037, "\xc1\x51\x40\xf1\x00\x00"},
		{records.Fixed, 4, value.CP037, "\xc1\x51\x40\x00\xf1\x00\x00\x00"},
		{records.Fixed, 3, value.Latin1, "A\xe9 1\x00\x00"},
		{records.Variable, 7, value.CP037, "\x00\x07\x00\x00\xc1\x51\x40\x00\x05\x00\x00\xf1"},
		{records.Variable, 0, value.UTF8, "\x00\x08\x00\x00Aé \x00\x05\x00\x001"},
		{records.Lines, 0, value.UTF8, "Aé \n1\n"},
	} {
		table := hostRecords(test.framing, test.length)
		table.Charset = test.charset
		if got := string(table.Bytes(t, Open)); got != test.want {
			t.Errorf("%+q: got %q", test.want, got)
		}
	}
}

func TestTooLong(t *testing.T) {
	hostRecords(records.Fixed, 2).Fails(t, Open, "3 bytes does not fit LRECL 2")
	hostRecords(records.Variable, 6).Fails(t, Open, "does not fit LRECL 6")
}

func TestViewsShareAFile(t *testing.T) {
	table, stage := hostRecords(records.Fixed, 0), new(storetest.Memory)
	table.Stage = stage
	d, err := Create(t.Context(), table.Spec)
	if err != nil {
		t.Fatal(err)
	}
	for _, feed := range outputtest.Feeds[:2] {
		_, result, err := table.Send(t, func(_ context.Context, spec output.Spec) (output.File, error) { return d.Append(spec), nil }, feed)
		if err != nil || result.Rows != 2 {
			t.Fatal(result, err)
		}
		table.Lines[1][0] = "\xf2"
	}
	err = d.Close()
	file, records := stage.Files["OUT"], stage.Finished["OUT"].Records
	if err != nil || records != 4 || string(file) != "\xc1\x51\x40\xf1\x00\x00\xc1\x51\x40\xf2\x00\x00" {
		t.Errorf("%d records, %q: %v", records, file, err)
	}
}
