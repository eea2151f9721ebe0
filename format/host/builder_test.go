package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/formattest"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// builder makes a Host view whose output is lines of UTF-8.
type builder struct{ *views.View }

func newView(kind views.Kind, media views.HostMedia) builder {
	return builder{&views.View{
		ID: 42, Name: "Stock", Kind: kind, ExtractFile: 1,
		Outputs: []views.Output{{Format: views.Records, Name: "OUT", Framing: records.Lines}},
		Host:    &views.HostView{Media: media, PageSize: 60, LineSize: 60, Company: "Acme", Owner: "CLERK"},
	}}
}

func text(length int) value.Format { return value.Format{Length: length} }

func masked(length int, mask value.Mask) value.Format {
	return value.Format{Usage: value.Masked, Length: length, Mask: mask, Signed: true, Decimals: mask.Decimals()}
}

func stored(length int) value.Type {
	return value.Type{Kind: value.KindBytes, Charset: value.CP1047, Width: length}
}

func (b builder) add(heading string, c views.Column, subtotal views.HostSubtotal) *views.HostColumn {
	b.Columns = append(b.Columns, c)
	b.Host.Columns = append(b.Host.Columns, views.HostColumn{Spaces: 1, Subtotal: subtotal, Headings: [3]string{heading}, HeadingJustify: value.Right})
	return &b.Host.Columns[len(b.Host.Columns)-1]
}

func (b builder) key(heading string, column value.Format, key views.HostKey) {
	if key.Format.Length == 0 {
		key.Format = column
	}
	b.Keys = append(b.Keys, views.SortKey{Column: len(b.Columns)})
	b.Host.Keys = append(b.Host.Keys, key)
	b.add(heading, views.Column{Area: views.SK, Type: stored(key.Format.Length), Format: column}, views.HostNone)
}

func (b builder) data(heading string, f value.Format) *views.HostColumn {
	return b.add(heading, views.Column{Area: views.DT, Type: stored(f.Length), Format: f}, views.HostNone)
}

func (b builder) number(heading string, f value.Format, subtotal views.HostSubtotal) *views.HostColumn {
	return b.add(heading, views.Column{Area: views.CT, Type: value.Type{Kind: value.KindNumber, Scale: 8, Digits: 23, Optional: true}, Format: f}, subtotal)
}

// title gives a key a looked-up field. It comes after all the other columns.
func (b builder) title(key, length int) {
	b.Host.Keys[key].Title = len(b.Columns)
	b.Columns = append(b.Columns, views.Column{Area: views.TitleKey, Type: stored(length)})
}

func col(n int) *views.Expr { return views.Accumulator(n - 1) }

func apply(a *views.Expr, op views.Op, b *views.Expr) *views.Expr {
	return views.Arithmetic(op, a, b, value.Decimal128)
}

func (b builder) input(mainframe bool, lines ...string) formattest.Input {
	view, host := *b.View, *b.Host
	view.Host, host.Mainframe = &host, mainframe
	in := formattest.Input{View: &view}
	for _, line := range lines {
		in.Rows = append(in.Rows, strings.Split(line, "|"))
	}
	return in
}

// outcome is the output followed by the events, or else the error.
func outcome(t *testing.T, inputs ...formattest.Input) string {
	t.Helper()
	got := formattest.Run(t, inputs...)
	if got.Err != nil {
		return "error: " + got.Err.Error() + "\n"
	}
	text := string(got.Files["OUT"])
	for _, counts := range got.Counts {
		for _, e := range counts.Events {
			text += strings.TrimSpace(fmt.Sprintf("event: %s: %s (%d) %s", e.Subject, e.What, e.Count, e.First)) + "\n"
		}
	}
	return text
}

// both shows the outcome under each of the rules, or once if they agree.
func (b builder) both(t *testing.T, lines ...string) []byte {
	t.Helper()
	strict, mainframe := outcome(t, b.input(false, lines...)), outcome(t, b.input(true, lines...))
	if strict == mainframe {
		return []byte(strict)
	}
	return []byte("== strict\n" + strict + "== mainframe\n" + mainframe)
}
