package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/starter"
	"github.com/onepass/onepass/views/workbench/export"
)

// mask is the one that shapes a column's number on z/OS, if any does.
func (v *view) mask(c *export.Column) value.Mask {
	if c.Area == views.CT && c.Format.Usage == value.Edited {
		return ""
	}
	return v.exported.Host.Media.Cells().Mask(c.Format)
}

// aggregateNames has the subtotal types that are not sums.
var aggregateNames = map[views.HostSubtotal]string{
	views.HostNone: "last", views.HostMax: "max", views.HostDetailMax: "max", views.HostMin: "min", views.HostDetailMin: "min",
	views.HostFirst: "first", views.HostDetailFirst: "first", views.HostLast: "last", views.HostDetailLast: "last",
}

// role returns the keys that say what a column does in the view, and how it looks.
func (v *view) role(i int) (keys entry) {
	c, report := v.exported.Columns[i], v.exported.IsReport()
	subtotal := c.Host.Subtotal
	if c.Area != views.CT {
		subtotal = views.HostNone
	}
	aggregate := cmp.Or(aggregateNames[subtotal], "sum")
	calculated := v.calculation(c) != nil && v.onFinishedRows(c)
	recalculated := subtotal == views.HostBreakCalc || subtotal == views.HostRecalc
	switch {
	case !v.exported.Formatted():
	case c.Key != nil && v.keysInOrder():
		keys = v.sortKeys(c.Key)
	case calculated && report && subtotal == views.HostNone:
		keys.set("subtotal", "false")
	case calculated && recalculated:
	case v.exported.Kind == views.Summary:
		keys.set("aggregate", aggregate)
		if report && subtotal == views.HostNone {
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

// sortKeys make a column a sort key.
func (v *view) sortKeys(key *export.SortKey) entry {
	keys := entry{{"sort", "asc"}}
	if key.Descending {
		keys[0].value = "desc"
	}
	if v.exported.IsReport() && key.Host.Heading == views.HeadingOnNewPage {
		keys.set("page_break", "true")
	}
	return keys
}

// keysInOrder reports whether the sort keys rank as their columns stand, which a pass file takes for granted.
func (v *view) keysInOrder() bool {
	return slices.IsSortedFunc(v.exported.Keys, func(a, b *export.SortKey) int { return cmp.Compare(a.Column.Number, b.Column.Number) })
}

// look returns the keys that say how a column is shown.
func (v *view) look(i int) (keys entry) {
	c, x := v.exported.Columns[i], v.kinds[i]
	if c.Hidden && v.exported.Formatted() || c.Area != views.DT && !v.exported.Formatted() {
		return entry{{"hidden", "true"}}
	}
	if _, whole := c.Format.Date.Grain(); whole && x.kind == date && c.Format.Date != "CCYY-MM-DD" {
		keys.set("date", starter.Quote(string(c.Format.Date)))
	}
	if v.exported.IsReport() {
		if x.kind == number {
			keys.set("mask", string(v.mask(c)))
		}
		if heading := c.Heading(); heading != "" && !strings.EqualFold(heading, v.columnNames[i]) {
			keys.set("heading", starter.Quote(heading))
		}
	}
	return keys
}
