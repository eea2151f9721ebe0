package oracle

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/onepass/onepass/views/workbench/compose"
)

// hostView is a Workbench view with its meaning, and the extract records that it has made so far.
type hostView struct {
	compose.View
	selects func(*hostRecord) bool
	columns []hostColumn
	// reader, if set, is the view that gets the records through a token or a pipe.
	reader *hostView
	// last has each column's last value in the partition, and is nil at the partition's start.
	last    []value
	records [][]value
}

type hostColumn struct {
	format hostFormat
	// keepsLast is set if some records leave the column with its last value.
	keepsLast bool
	// assign returns the column's value for a record, or false if the logic assigns none.
	assign func(*hostRecord) (value, bool)
}

func columnItem(n int, format hostFormat) hostExpr {
	format.option = ""
	return hostExpr{text: fmt.Sprint("COL.", n+1), format: format, eval: func(r *hostRecord) value { return r.columns[n] }}
}

// newHostView makes a view of one of the Workbench's types: EXTR, DETL or SUMRY.
func newHostView(s hostScope, id int, kind, record string) *hostView {
	v := &hostView{View: compose.View{ID: id, Type: kind, Sources: []compose.Source{{Record: record}}}}
	v.selects = func(*hostRecord) bool { return true }
	if c, skip := s.condition(2), s.chance(50); s.chance(60) {
		v.Sources[0].Filter = map[bool]string{false: "SELECTIF(", true: "SKIPIF("}[skip] + c.text + ")"
		v.selects = func(r *hostRecord) bool { return c.holds(r) != skip }
	}
	s.items = slices.Clone(s.items)
	for range s.between(1, 2) {
		if kind != "EXTR" {
			key := pick(s.dice, hostFormat{usage: "ALNUM", length: s.between(1, 2)}, hostFormat{usage: "PSORT", length: 7, signed: true})
			v.addColumn(&s, compose.Column{Sort: pick(s.dice, "ASCND", "DSCND")}, key, key)
		}
	}
	// The reader of a view needs a text column and a number.
	for _, isText := range []bool{true, false, s.chance(30), s.chance(30), s.chance(30)}[:s.between(2, 5)] {
		f := s.numberFormat(s.between(8, 15), "NUMER", "PACKD", "PACKD", "BINRY", "PSORT", "BSORT", "EDNUM")
		switch {
		case isText:
			f = hostFormat{usage: "ALNUM", length: s.between(1, 8), option: pick(s.dice, "", "", "RIGHT")}
		case kind != "EXTR" && s.chance(70):
			cell := s.numberFormat(21, "PACKD", "EDNUM", "MSKNM")
			cell.signed = true
			v.addColumn(&s, compose.Column{Subtotal: pick(s.dice, "SUM", "SUM", "MAX", "MIN", "FIRST", "LAST")}, calculatedArea, cell)
			continue
		case len(v.columns) > 1 && s.chance(15):
			f = s.numberFormat(12, "MSKNM")
		}
		v.addColumn(&s, compose.Column{}, f, f)
	}
	return v
}

// addColumn gives a column its logic. The extract phase stores it in one format, and the output shows it in another.
func (v *hostView) addColumn(s *hostScope, c compose.Column, stored, shown hostFormat) {
	n, store := len(v.columns), storeNumber
	keepsLast := v.Type == "EXTR" && n > 1 && stored.isText() && s.chance(25)
	choose := func() hostExpr {
		switch {
		case stored.isText() && !keepsLast && stored.option == "" && s.chance(20):
			return s.concatenation()
		case stored.isText():
			return pick(s.dice, s.piece(), s.piece(), s.string(s.between(1, 3)))
		case stored.signed && c.Sort == "" && s.chance(50):
			return s.arithmetic(2)
		}
		return pick(s.dice, s.item(false), s.item(false), s.item(false), s.numeral(stored.signed))
	}
	if stored.isText() {
		store = storeText
	}
	x, y, test := choose(), choose(), s.condition(1)
	switch {
	case keepsLast:
		c.Logic = fmt.Sprintf("IF %s THEN COLUMN = %s ENDIF", test.text, x.text)
	case s.chance(35):
		c.Logic = fmt.Sprintf("IF %s THEN COLUMN = %s ELSE COLUMN = %s ENDIF", test.text, x.text, y.text)
	default:
		c.Logic, test.holds = "COLUMN = "+x.text, func(*hostRecord) bool { return true }
	}
	c.Format = shown.String()
	v.Columns = append(v.Columns, c)
	v.columns = append(v.columns, hostColumn{shown, keepsLast, func(r *hostRecord) (value, bool) {
		chosen := x
		if !test.holds(r) {
			if keepsLast {
				return value{}, false
			}
			chosen = y
		}
		got := store(chosen, stored, r)
		r.open = r.open || c.Sort != "" && got.n != nil && got.n.Sign() == 0 // It could be a minus zero, which is another key.
		return got, true
	}})
	if !keepsLast && c.Sort == "" && stored.usage != "MSKNM" {
		s.items = append(s.items, columnItem(n, stored))
	}
}

// extract runs the view's logic, and its reader's, for one record. The function that it returns keeps what they made.
func (v *hostView) extract(r *hostRecord) (keep func()) {
	if !v.selects(r) {
		return func() {}
	}
	r.columns = nil
	for i, c := range v.columns {
		got, assigned := c.assign(r)
		if !assigned {
			if got = (value{s: strings.Repeat("\x00", c.format.length)}); v.last != nil {
				got = v.last[i]
			}
		}
		r.columns = append(r.columns, got)
	}
	columns, keepRead := r.columns, func() {}
	if v.reader != nil {
		piped := &hostRecord{fields: columns}
		keepRead = v.reader.extract(piped)
		r.stops, r.open = r.stops || piped.stops, r.open || piped.open
	}
	return func() {
		v.last, v.records = columns, append(v.records, columns)
		keepRead()
	}
}

// order compares two extract records by their sort keys.
func (v *hostView) order(a, b []value) int {
	for i, c := range v.Columns {
		if c.Sort == "" {
			break
		}
		order := compareText(a[i].s, b[i].s)
		if a[i].n != nil {
			order = a[i].n.Cmp(b[i].n)
		}
		if c.Sort == "DSCND" {
			order = -order
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// rows returns the view's output: its extract records, sorted and summed as its type asks.
func (v *hostView) rows() (rows [][]value) {
	for _, record := range slices.SortedStableFunc(slices.Values(v.records), v.order) {
		row := slices.Clone(record)
		if n := len(rows) - 1; v.Type == "SUMRY" && n >= 0 && v.order(rows[n], row) == 0 {
			for i, c := range v.Columns {
				row[i] = subtotal(c.Subtotal, rows[n][i], row[i])
			}
			rows = rows[:n]
		}
		rows = append(rows, row)
	}
	for _, row := range rows {
		for i, c := range v.columns {
			if v.Columns[i].Subtotal != "" {
				row[i] = cellOf(row[i], c.format)
			}
		}
	}
	return rows
}

// subtotal adds the next record's value to a group's. A column with no subtotal type shows the last record's.
func subtotal(kind string, group, next value) value {
	switch {
	case kind == "SUM":
		return value{n: new(big.Rat).Add(group.n, next.n)}
	case kind == "FIRST", kind == "MAX" && group.n.Cmp(next.n) > 0, kind == "MIN" && group.n.Cmp(next.n) < 0:
		return group
	}
	return next
}

// cellOf rounds a total as the format phase does when it writes a cell.
func cellOf(total value, f hostFormat) value {
	switch {
	case f.option == "LN11Y": // Of the masks used here, only this one has no routine of its own on z/OS.
		return total.rounded(f.decimals)
	case f.usage == "PACKD" || f.usage == "MSKNM":
		return total.roundedEven(f.decimals)
	}
	return total.cut(f.decimals)
}
