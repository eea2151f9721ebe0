package passfile

import (
	"slices"
	"strings"

	"github.com/onepass/onepass/views"
)

func (v *view) lowerExceptions() {
	v.Exceptions = views.Exceptions(v.spec.Exceptions.value)
	if v.Exceptions != "" && len(v.spec.Assert) > 0 {
		v.errorf(v.spec.Exceptions.at, "view %s cannot have both exceptions, which wants no rows, and assert, which needs one", v.Name)
	}
}

// lowerAcross checks that an output can turn the column that across names into columns.
func (v *view) lowerAcross(spec *outputSpec, o *views.Output) {
	if !spec.Across.usable() {
		return
	}
	c, at := v.columns.find(spec.Across.value, spec.Across.at), spec.Across.at
	isKey := func(column int) bool {
		return slices.ContainsFunc(v.Keys, func(key views.SortKey) bool { return key.Column == column })
	}
	switch {
	case c == nil:
	case !slices.Contains([]views.OutputFormat{views.CSV, views.Report, views.XLSX, views.HTML}, o.Format):
		v.misplaced(spec.Across.place, "across", "the formats csv, report, xlsx and html")
	case v.Kind != views.Summary:
		v.errorf(at, "across needs a summary, so that each cell has one row").Hint = "give a column an aggregate, such as aggregate: sum"
	case c.spec.Sort.value == "tree":
		v.errorf(at, "a tree cannot go across").Hint = "put another sort key after it, such as the month"
	case v.Order != nil:
		v.errorf(at, "across needs the rows in the order of their sort keys, so its view cannot have an order").Hint = "remove order, or give this output a view of its own"
	case len(v.Keys) == 0 || v.Keys[len(v.Keys)-1].Column != c.index:
		v.errorf(at, "across takes the view's last sort key, which %s is not", c.Name).Hint = "give it sort: asc, and list it after the other sort keys"
	case !slices.ContainsFunc(v.columns.all, func(c *column) bool { return !c.Hidden && !isKey(c.index) }):
		v.errorf(at, "across needs a column to put in the cells, and the view shows only its sort keys")
	case o.SplitBy != nil && (*o.SplitBy == c.index || !isKey(*o.SplitBy)):
		v.errorf(spec.SplitBy.at, "with across, split_by takes one of the other sort keys")
	case len(spec.Trailer) > 0:
		v.errorf(at, "an output with across has no trailer, since its lines are not the view's rows").Hint = "give the trailer to another output of the view"
	default:
		o.Across = true
	}
}

// lowerSheet names an output's sheets. The column of its split_by in that name makes a sheet for each value.
func (v *view) lowerSheet(spec *outputSpec, o *views.Output) {
	if !spec.Sheet.usable() {
		return
	}
	if o.Format != views.XLSX {
		v.misplaced(spec.Sheet.place, "sheet", "format: xlsx")
	}
	o.Sheet = v.interpolateSplit(spec.Sheet, *o)
	o.SheetEach = o.SplitBy != nil && strings.Contains(o.Sheet, views.Placeholder(v.columns.all[*o.SplitBy].Name))
}

// interpolateSplit is interpolate, but leaves a views.Placeholder where a text names the
// column that one of some outputs is split by. A parameter of that name comes first.
func (v *view) interpolateSplit(t text, outputs ...views.Output) string {
	return placeholder.ReplaceAllStringFunc(t.value, func(braced string) string {
		name := strings.Trim(braced, "${ }")
		c := v.columns.get(name)
		if c == nil || v.params.get(name) != nil {
			one := t
			one.value = braced
			return v.interpolate(one)
		}
		if !slices.ContainsFunc(outputs, func(o views.Output) bool { return o.SplitBy != nil && *o.SplitBy == c.index }) {
			v.warnf(t.at, "%s is no parameter, so it stays as it is", braced).Hint = "it would name the column's value under split_by: " + c.Name
			return braced
		}
		return views.Placeholder(c.Name)
	})
}
