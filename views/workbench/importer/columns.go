package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/value/zos"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/starter"
	"github.com/onepass/onepass/views/workbench/export"
)

// storedFormat is that of a column's bytes in the extract record.
func storedFormat(c *export.Column) value.Format {
	if c.Key != nil {
		return c.Key.Host.Format
	}
	return c.Format
}

// stored is a value as a column would hold it.
func (b *branch) stored(x term, c *export.Column) term {
	to := storedFormat(c)
	switch {
	case c.Area == views.CT:
		return b.numeric(x)
	case to.Date != "" && x.kind == date:
		from, _ := x.code.Grain()
		if grain, whole := to.Date.Grain(); !whole || to.Date.Parts()&value.PartLongMonth != 0 {
			b.differs("a pass file has no date such as %s, so it is the whole date", to.Date)
		} else if grain != from && c.Area != views.SK && b.pipe != nil {
			b.differs("it is shown as %s, but keeps the precision of %s", to.Date, x.code)
		}
		return x
	case to.Date != "" && x.code != "" && x.code != to.Date:
		b.differs("a pass file cannot turn %s into %s, so it stays as it is", x.code, to.Date)
	case x.kind == date && x.stored == nil:
		b.differs("it is a date, and z/OS stores its digits")
		return x
	}
	if x = x.undated(); to.Usage != value.Text {
		return b.numeric(x)
	}
	if x = x.quoted(); x.kind == number {
		b.differs("it is a number, and z/OS stores its digits as text, with leading zeros")
	} else if to.Justify != value.Left && c.Area == views.DT && !x.constant {
		b.differs("its text is not justified")
	}
	return x.cut(to.Length)
}

// unify describes a column that is given all these values.
func (b *branch) unify(values []term, c *export.Column) term {
	x := term{length: storedFormat(c).Length, code: storedFormat(c).Date}
	for _, y := range values {
		if x.kind != unknown && y.kind != unknown && x.kind != y.kind {
			b.fail("its logic gives it values of different kinds")
		}
		x.kind, x.decimals = cmp.Or(x.kind, y.kind), max(x.decimals, y.decimals)
	}
	return x
}

// mask is the one that shapes a column's number on z/OS, if any does.
func (v *view) mask(c *export.Column) value.Mask {
	if c.Area == views.CT && c.Format.Usage == value.Edited {
		return ""
	}
	return v.exported.Cells().Mask(c.Format)
}

// round gives a number the decimals that z/OS shows, and notes where it would round otherwise.
func (b *branch) round(f *formula, c *export.Column) {
	if f.kind != number {
		return
	}
	shown, mask := storedFormat(c).Decimals, b.mask(c)
	if mask != "" && c.Area != views.SK {
		shown = mask.Decimals()
	}
	calculated := zos.CalculatedDecimals
	switch natural := f.decimals; {
	case natural == shown:
		return
	case natural < shown:
	case c.Area == views.CT && !b.byName:
		// Totals are of the unrounded values.
		shown = min(natural, calculated)
		b.differs("it has %d decimals, and z/OS rounds them off as it writes the row", shown)
	case mask == "" || c.Area != views.DT || c.Format.Usage != value.Masked && c.Format.Usage != value.Edited:
		b.differs("it is rounded half away from zero, and z/OS rounds half to even or cuts")
	}
	f.decimals = shown
	f.keys.set("decimals", strconv.Itoa(shown))
}

var aggregateNames = map[views.HostSubtotal]string{
	views.HostNone: "last", views.HostMax: "max", views.HostDetailMax: "max", views.HostMin: "min", views.HostDetailMin: "min",
	views.HostFirst: "first", views.HostDetailFirst: "first", views.HostLast: "last", views.HostDetailLast: "last",
}

// role returns the keys that say what a column does in the view, and how it looks.
func (v *view) role(i int) (keys entry) {
	c, kind, report := v.exported.Columns[i], v.exported.Kind, v.exported.Host.Media == views.HostReport
	subtotal := c.Host.Subtotal
	if c.Area != views.CT {
		subtotal = views.HostNone
	}
	aggregate := cmp.Or(aggregateNames[subtotal], "sum")
	calculated := v.calculation(c) != nil && v.onFinishedRows(c)
	recalculated := subtotal == views.HostBreakCalc || subtotal == views.HostRecalc
	switch {
	case kind == views.ExtractOnly:
	case c.Key != nil && v.keysInOrder():
		keys = sortKeys(c.Key, report)
	case calculated && report && subtotal == views.HostNone:
		keys.set("subtotal", "false")
	case calculated && recalculated:
	case kind == views.Summary:
		if keys.set("aggregate", aggregate); report && subtotal == views.HostNone {
			keys.set("subtotal", "false")
		}
		if report && subtotal == views.HostRecalc {
			v.note(Differs, "column %s: its totals are sums, and z/OS calculates them afresh", v.columnNames[i])
		}
	case report && subtotal != views.HostNone:
		keys.set("subtotal", aggregate)
	}
	return append(keys, v.look(i)...)
}

func sortKeys(key *export.SortKey, report bool) entry {
	keys := entry{{"sort", map[bool]string{false: "asc", true: "desc"}[key.Descending]}}
	if report && key.Host.Heading == views.HeadingOnNewPage {
		keys.set("page_break", "true")
	}
	return keys
}

// keysInOrder reports whether the sort keys rank as their columns stand, which a pass file takes for granted.
func (v *view) keysInOrder() bool {
	return slices.IsSortedFunc(v.exported.Keys, func(a, b *export.SortKey) int { return cmp.Compare(a.Column.Number, b.Column.Number) })
}

func (v *view) look(i int) (keys entry) {
	c, x := v.exported.Columns[i], v.kinds[i]
	if c.Hidden && v.exported.Kind != views.ExtractOnly || c.Area != views.DT && v.exported.Kind == views.ExtractOnly {
		return entry{{"hidden", "true"}}
	}
	if _, whole := c.Format.Date.Grain(); whole && x.kind == date && c.Format.Date != "CCYY-MM-DD" {
		keys.set("date", starter.Quote(string(c.Format.Date)))
	}
	if v.exported.Host.Media == views.HostReport {
		if x.kind == number {
			keys.set("mask", string(v.mask(c)))
		}
		if heading := c.Heading(); heading != "" && !strings.EqualFold(heading, v.columnNames[i]) {
			keys.set("heading", starter.Quote(heading))
		}
	}
	return keys
}

// noteOrder notes the sort keys whose bytes z/OS orders otherwise than their values.
func (v *view) noteOrder() {
	for _, key := range v.exported.Keys {
		i, f := key.Column.Number-1, key.Host.Format
		byBytes := slices.Contains([]value.Usage{value.Zoned, value.Packed, value.Binary, value.Edited}, f.Usage)
		if v.kinds[i].kind == date && !zos.StoredInOrder(f.Date) || v.kinds[i].kind == number && f.Signed && byBytes {
			v.note(Differs, "sort key %s is ordered by its value, and on z/OS by its bytes", v.columnNames[i])
		}
		if key.Host.Heading == views.NoHeading && key == v.exported.Keys[len(v.exported.Keys)-1] &&
			v.exported.Kind == views.Summary && v.exported.Host.Media == views.HostReport {
			v.note(Differs, "each value of sort key %s has a row, and z/OS sums over them", v.columnNames[i])
		}
	}
}
