package oracle

import (
	"fmt"
	"slices"
	"strings"
)

type view struct {
	name string
	// It reads files, or what a feeder writes, or the records that a lookup never found.
	files     []*file
	feeder    *view
	unmatched *lookup
	// rowSources, in place of those, are the finished rows of other views.
	rowSources []*file
	// each is the table, if any, for whose entries it has rows.
	each string
	// fanOut is set if each is a lookup.
	fanOut    *fanOut
	where     *condition
	columns   []*column
	isSummary bool

	ordered        []orderEntry
	having, assert *condition
	limit          int
	exceptions     string
	// across adds outputs with the last key across the page.
	across bool
	// splitBy, trailer and the next three shape the CSV output. The trailer counts rows, and sums that column.
	splitBy, trailer    *column
	delimiter, encoding string
	keepsFormulas       bool
	// copies is set for `columns: all`.
	copies bool
	// extra has keys that change no result.
	extra        mapping
	otherOutputs []string

	// rows are what it has extracted so far.
	rows                    [][]value
	read, performed, reused int64
}

type column struct {
	name  string
	index int
	*formula
	look
	where                     *condition
	sort, aggregate, subtotal string
	calculated, hidden        bool
	// counted is what a count counts, if not every record.
	counted *expr
	// values are what a statistic is taken of, and call is set for a row function.
	values *formula
	call   *rowCall
}

func (v *view) add(c *column) *column {
	c.index = len(v.columns)
	if c.name == "" {
		c.name = fmt.Sprint("c", c.index+1)
	}
	v.columns = append(v.columns, c)
	return c
}

// leaf reads the column, under a name.
func (c *column) leaf(name string) *expr {
	return c.named(name, func(v *visit) value { return v.columns[c.index] })
}

func (v *view) keys() []*column {
	return slices.DeleteFunc(slices.Clone(v.columns), func(c *column) bool { return c.sort == "" })
}

// copyFields makes the view's columns all the fields of its source.
func (v *view) copyFields(fields []*expr) {
	v.copies = true
	for _, e := range fields {
		v.add(&column{name: e.text, formula: plainFormula(e)})
	}
}

// addColumns adds some keys, and then other columns.
func (v *view) addColumns(s *scope, keys int) {
	for i := range keys + s.between(1, 4) {
		c := new(column)
		switch {
		case i < keys:
			c.formula, c.sort = s.formula(s.anyKind()), pick(s.dice, "asc", "asc", "desc")
			if e := s.leaf(s.anyKind()); len(e.lookups) == 0 && s.chance(50) {
				c.formula = plainFormula(e)
			}
		case v.isSummary:
			c.summarise(s)
		default:
			c.formula = s.formula(s.anyKind())
			if keys > 0 && c.kind == number && s.chance(50) {
				c.subtotal = pick(s.dice, "sum", "sum", "min", "max")
			}
		}
		if e := s.storedTime(pick(s.dice, timestamp, timeOfDay)); e != nil && c.kind == date && c.values == nil && s.chance(70) {
			c.formula = plainFormula(e)
		}
		if c.sort == "" && s.chance(20) {
			c.where = s.condition(1)
		}
		v.add(c).hidden = i > keys && s.chance(10)
		if c.aggregate != "count" && c.values == nil {
			s.leaves = append(s.leaves, c.leaf(fmt.Sprint("COL.", c.index+1)))
		}
	}
}

func (c *column) summarise(s *scope) {
	c.aggregate = pick(s.dice, "sum", "sum", "sum", "count", "min", "max", "first", "last", "", "")
	switch c.aggregate {
	case "":
		c.makeStatistic(s)
	case "sum":
		c.formula = s.formula(number)
	case "count":
		c.formula = plainFormula(constant(integer(1), shape{number, 1, 0}))
		if s.chance(40) {
			c.counted = s.leaf(s.anyKind())
		}
	default:
		c.formula = s.formula(s.anyKind())
	}
	if s.chance(10) {
		c.subtotal = "false"
	}
}

// addFinish adds what acts on finished rows, and the outputs.
func (v *view) addFinish(p *pass) {
	s := &scope{dice: p.dice, collation: p.collation, leaves: slices.Clone(p.params), oneStatement: true}
	for _, c := range v.columns {
		s.leaves = append(s.leaves, c.leaf(c.name), c.leaf(c.name))
	}
	for p.chance(30) {
		c := v.add(&column{formula: s.formula(pick(p.dice, number, number, s.anyKind())), calculated: true})
		if c.kind == number && p.chance(15) {
			c.subtotal = pick(p.dice, "sum", "false")
		}
		s.leaves = append(s.leaves, c.leaf(c.name))
	}
	v.addRows(s)
	if v.having == nil && p.chance(20) {
		v.having = s.condition(1)
	}
	if p.chance(3) {
		v.assert = s.condition(1)
	}
	if p.chance(15) {
		v.limit = pick(p.dice, 1, 5, 600)
	}
	if c := pick(p.dice, v.columns...); c.kind == number && !c.hidden && p.chance(25) {
		v.trailer = c
	}
	if c := pick(p.dice, v.columns...); c.kind != text && c.assigned[0].field != nil && !c.isLogic && len(c.assigned[0].field.pool) > 0 &&
		len(c.assigned[0].field.pool) < 20 && c.aggregate != "sum" && p.chance(50) {
		v.splitBy = c
	}
	for _, format := range []string{"report", "report", "report", "jsonl", "parquet", "html", "xlsx", fixedOutput} {
		if p.chance(10) && !slices.Contains(v.otherOutputs, format) {
			v.otherOutputs = append(v.otherOutputs, format)
		}
	}
	v.addPack(p.dice)
	v.addLooks(p.dice)
	v.settleRows()
	v.extra.addIf(p.chance(10), "title", "Figures of "+v.name)
	v.extra.addIf(v.isSummary && p.chance(25), "extract_summary", false)
	v.extra.addIf(len(v.keys()) > 0 && p.chance(25), "extract_file", 2)
}

func (c *column) yaml() string {
	m := mapping{"name: " + c.name}
	if c.aggregate != "count" {
		m = append(m, c.formula.yaml(c.calculated)...)
	} else if c.counted != nil {
		m.add("value", quoted(c.counted.text))
	}
	m.addCondition("where", c.where)
	if c.call != nil && c.call.restart != nil {
		m.add("within", c.call.restart.name)
	}
	m.addIf(c.sort != "", "sort", c.sort)
	m.addIf(c.aggregate != "", "aggregate", c.aggregate)
	m.addIf(c.subtotal != "", "subtotal", c.subtotal)
	m.addIf(c.hidden, "hidden", true)
	return append(m, c.look.yaml()...).String()
}

func (v *view) yaml() (m mapping) {
	var sources, columns []string
	for _, f := range slices.Concat(v.files, v.rowSources) {
		sources = append(sources, f.name)
	}
	slices.Reverse(sources) // their order in the list does not count
	if v.feeder != nil {
		sources = append(sources, v.feeder.name)
	} else if v.unmatched != nil {
		sources = append(sources, "{unmatched: "+v.unmatched.name+"}")
	}
	m.add("source", "["+strings.Join(sources, ", ")+"]")
	m.addIf(v.each != "", "each", v.each)
	m.addCondition("where", v.where)
	for _, c := range v.columns {
		columns = append(columns, c.yaml())
	}
	if v.copies {
		columns = []string{"all"}
	}
	m.add("columns", list(columns))
	m.addIf(v.ordered != nil, "order", v.orderYAML())
	m.addCondition("having", v.having)
	m.addCondition("assert", v.assert)
	m.addIf(v.limit > 0, "limit", v.limit)
	m.addIf(v.exceptions != "", "exceptions", v.exceptions)
	csv := mapping{"format: csv"}
	csv.addIf(v.delimiter != ",", "delimiter", quoted(v.delimiter))
	csv.addIf(v.encoding != "utf-8", "encoding", v.encoding)
	csv.addIf(v.keepsFormulas, "formulas", "keep")
	if v.splitBy != nil {
		csv.add("split_by", v.splitBy.name)
	}
	if v.trailer != nil {
		csv.add("trailer", "[count, sum("+v.trailer.name+")]")
	}
	m.add("output", list(slices.Concat([]string{csv.String()}, v.otherOutputs, v.acrossOutputs())))
	return append(m, v.extra...)
}
