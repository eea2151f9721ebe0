package extractfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// widest bounds every width and length that a view states, as the format phase allocates by them.
const widest = 4 << 20

func within(n, most int) bool { return n >= 0 && n <= most }

// require returns an error that names something unless it is sound.
func require(sound bool, what string) error {
	if sound {
		return nil
	}
	return errors.New(what + " is impossible")
}

// checkView makes sure that a view is one that the readers of definitions could have made.
func checkView(v *views.View, cells []Cell) error {
	extracted := v.Extracted()
	if err := cmp.Or(
		require(within(int(v.ID), math.MaxInt32), "its number"),
		require(v.Limit >= 0 && v.ExtractLimit >= 0, "its limit"),
		require(slices.Contains([]views.Exceptions{"", views.WarnOfExceptions, views.FailOnExceptions}, v.Exceptions), "its exceptions"),
		require(len(v.Columns) <= mostColumns && len(v.Keys)+len(v.Order) < math.MaxUint8 && len(cells) == len(extracted), "its number of columns or keys"),
	); err != nil {
		return err
	}
	for i := range v.Columns {
		if err := checkColumn(v, &v.Columns[i]); err != nil {
			return fmt.Errorf("column %q: %w", v.Columns[i].Name, err)
		}
	}
	size := 0
	for i, cell := range cells {
		column := &v.Columns[extracted[i]]
		if err := checkCell(v, column, cell); err != nil {
			return fmt.Errorf("column %q: %w", column.Name, err)
		}
		size += cell.Length
	}
	err := cmp.Or(require(size <= largestRecord/2, "the length of its records"), checkFilter(v, v.Having), checkOrder(v), checkHost(v))
	for _, key := range v.Keys {
		err = cmp.Or(err, require(hasColumn(v, key.Column) && v.Columns[key.Column].Area != views.NotExtracted, "the column of a sort key"))
	}
	if err == nil {
		rounds := v.Rounds()
		for _, key := range v.Order {
			err = cmp.Or(err, require(hasColumn(v, key.Column) && rounds[key.Column] == 0 && v.Host == nil, "a column of its order"))
		}
	}
	if v.Tree != nil {
		err = cmp.Or(err, checkTree(v))
	}
	for _, assert := range v.Asserts {
		err = cmp.Or(err, checkCondition(v, assert.Condition))
	}
	for i := range v.Outputs {
		err = cmp.Or(err, checkOutput(v, &v.Outputs[i]))
	}
	return err
}

func hasColumn(v *views.View, index int) bool { return within(index, len(v.Columns)-1) }

func checkCharset(c value.Charset) error { return value.Format{Charset: c}.Validate() }

func checkType(t value.Type) error {
	bounded := within(t.Scale, value.MaxDigits) && within(t.Digits, 2*value.MaxDigits) && within(t.Width, widest)
	return cmp.Or(checkCharset(t.Charset), require(bounded, "a type"))
}

// alike reports whether values of two types mean the same.
func alike(a, b value.Type) bool { return a.Kind == b.Kind && a.Scale == b.Scale && a.Grain == b.Grain }

// checkFormat checks the form of a column, which may leave its length open or, from an export, make no sense.
func checkFormat(f value.Format) error {
	bounded := within(f.Length, widest) && within(f.Digits, value.MaxDigits) &&
		-value.MaxDigits <= f.Decimals && f.Decimals <= value.MaxDigits
	return cmp.Or(checkCharset(f.Charset), require(bounded, "a format"))
}

func checkColumn(v *views.View, c *views.Column) error {
	err := cmp.Or(checkType(c.Type), checkFormat(c.Format),
		require(c.Type.Kind <= value.KindReal && within(c.Width, widest), "its type or width"),
		require(c.DisplayMask == "" || c.DisplayMask.Valid() && c.Type.Kind == value.KindNumber, "its display"),
		require(c.Verbatim == 0 || hasColumn(v, c.Verbatim) && v.Columns[c.Verbatim].Type == c.Type, "its stored text"),
		require(c.Type.Kind == value.KindNumber || !adds(c.Aggregate) && !adds(c.Subtotal), "its sum"),
		require(soundArguments(v, c), "its function"))
	if err != nil || c.Calculate == nil {
		return err
	}
	return cmp.Or(checkExpr(v, c.Calculate), require(c.Calculate.Type.Kind == c.Type.Kind, "its calculation"))
}

// soundArguments checks a column's row function or holistic aggregate, and that it has no arguments without one.
func soundArguments(v *views.View, c *views.Column) bool {
	holistic := c.Aggregate.Holistic()
	if c.Subtotal == views.Values || c.Subtotal.Holistic() && c.Subtotal != c.Aggregate || c.Aggregate >= views.Values && (v.Kind != views.Summary || v.Host != nil) {
		return false
	}
	if c.Function == views.NoFunction && !holistic {
		return c.Of == nil
	}
	if c.Area != views.NotExtracted || c.Calculate != nil || v.Host != nil || !within(c.Within, len(v.Ordering())) ||
		slices.ContainsFunc(c.Of, func(column int) bool { return !hasColumn(v, column) }) {
		return false
	}
	var types []value.Type
	var aggregates []views.Aggregate
	for _, column := range c.Of {
		if types = append(types, v.Columns[column].Type); v.Columns[column].Area != views.NotExtracted {
			aggregates = append(aggregates, v.Columns[column].Aggregate)
		}
	}
	numbers := !slices.ContainsFunc(append(types, c.Type), func(t value.Type) bool { return t.Kind != value.KindNumber })
	switch {
	case holistic && c.Function != views.NoFunction:
		return false
	case c.Aggregate == views.CountDistinct:
		return c.Type.Kind == value.KindNumber && len(c.Of) == 1 && slices.Equal(aggregates, []views.Aggregate{views.Values})
	case holistic:
		return numbers && len(c.Of) == 2 && slices.Equal(aggregates, []views.Aggregate{views.Values, views.Count})
	case len(c.Of) != c.Function.Arguments():
		return false
	case c.Function == views.Previous || c.Function == views.Next:
		return alike(c.Type, types[0])
	}
	return numbers
}

func checkCell(v *views.View, column *views.Column, cell Cell) error {
	if err := require(cell.Type == column.Type, "its stored type"); err != nil {
		return err
	}
	// Text may have been as long as the longest entry of a dictionary.
	free := cell.Type.Kind == value.KindText && within(cell.Length, min(widestPadded, cmp.Or(cell.Type.Width, widestPadded)))
	return require(free || cell == cellFor(v, column, vector.Column{Type: cell.Type}), "its stored length")
}

func checkTree(v *views.View) error {
	depth := slices.IndexFunc(v.Keys, func(key views.SortKey) bool { return key.Column == v.Tree.Depth })
	return require(depth > 0 && depth+1 < len(v.Keys) && v.Keys[depth+1].Column == v.Tree.Label &&
		hasColumn(v, v.Tree.Depth) && v.Columns[v.Tree.Depth].Type.Kind == value.KindNumber, "its tree")
}

func checkOutput(v *views.View, o *views.Output) error {
	if o.Name != "" && (!filepath.IsLocal(o.Name) || strings.Contains(o.Name, `\`)) {
		return fmt.Errorf("the output %q would lead out of the output folder", o.Name)
	}
	formats := []views.OutputFormat{views.CSV, views.Report, views.Fixed, views.JSONL, views.Parquet, views.XLSX, views.HTML, views.Records}
	err := cmp.Or(checkCharset(o.Charset.ForReading()),
		require(slices.Contains(formats, o.Format) && o.Framing <= records.CSV, "an output's format"),
		require(within(o.RecordLength, widest) && o.PageLength >= 0, "an output's length"),
		require(!o.Across || v.Kind == views.Summary && len(v.Keys) > 0 && o.Trailer == nil && (v.Tree == nil || v.Tree.Label != v.Keys[len(v.Keys)-1].Column), "across"),
		require(!o.SheetEach || o.SplitBy != nil && o.Format == views.XLSX, "a sheet for each value"),
		require(o.SplitBy == nil || hasColumn(v, *o.SplitBy), "the column of split_by"))
	for _, item := range o.Trailer {
		sum := item.Aggregate == views.Sum && hasColumn(v, item.Column) && v.Columns[item.Column].Type.Kind == value.KindNumber
		err = cmp.Or(err, require(sum || item.Aggregate == views.Count, "a trailer"))
	}
	return err
}

// checkHost checks the format phase of a Workbench view.
func checkHost(v *views.View) error {
	h := v.Host
	if h == nil {
		return nil
	}
	const widestLine = 1 << 16
	err := cmp.Or(checkFilter(v, h.Filter),
		require(len(h.Columns) <= len(v.Columns) && len(h.Keys) <= len(v.Keys) && len(v.Outputs) == 1, "its number of columns, keys or outputs"),
		require(within(h.PageSize, widestLine) && within(h.LineSize, widestLine), "its page size"))
	// Its columns are all extracted: numbers in the CT area, and elsewhere the bytes that z/OS would store.
	for _, c := range v.Columns {
		stored := c.Area < views.CT && c.Type.Kind == value.KindBytes && !c.Type.Optional
		err = cmp.Or(err, require(c.Calculate == nil && (stored || c.Area == views.CT && c.Type.Kind == value.KindNumber), "the type or area of a column"))
	}
	isStored := func(column int) bool { return hasColumn(v, column) && v.Columns[column].Area < views.CT }
	for _, c := range h.Columns {
		err = cmp.Or(err, require(within(c.Spaces, widestLine), "the space before a column"))
		if c.Calculate != nil {
			err = cmp.Or(err, checkExpr(v, c.Calculate), require(numeric(c.Calculate), "a calculation"))
		}
	}
	for k, key := range h.Keys[:min(len(h.Keys), len(v.Keys))] {
		column := v.Keys[k].Column
		err = cmp.Or(err, checkFormat(key.Format), require(key.Title == 0 || isStored(key.Title), "the title of a sort key"),
			require(isStored(column) && column < len(h.Columns) && v.Columns[column].Type.Width == key.Format.Length, "the column of a sort key"))
	}
	for _, item := range slices.Concat(h.Header, h.Footer) {
		err = cmp.Or(err, require(within(item.Row, widestLine) && within(item.Length, widestLine), "a page header or footer"))
	}
	return err
}
