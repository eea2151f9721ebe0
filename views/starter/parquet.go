package starter

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/records/parquet"
	"github.com/onepass/onepass/value"
)

// describeParquet lists no fields, since the file names and types its own. Comments say what they are.
func (d *draft) describeParquet(records.Guess) error {
	columns, err := parquet.Columns(d.ctx, d.inputs, []string{d.Data})
	if err != nil {
		return err
	}
	d.sampled = sampleRecords
	d.line(2, "format: parquet")
	d.line(2, "# The fields are the file's columns:")
	for i, column := range columns {
		kind, usable := "text", strings.EqualFold(Identifier(column.Name), column.Name)
		switch t := column.Type; {
		case column.Unreadable != "" && i > 0 && columns[i-1].Name == column.Name:
			continue
		case column.Unreadable != "":
			kind = "LEFT OUT, since it is " + column.Unreadable
		case t.Kind == value.KindNumber:
			kind = fmt.Sprint("number, decimals: ", t.Scale)
			if usable && t.Scale > 0 {
				d.amount = cmp.Or(d.amount, column.Name)
			}
		case t.Kind == value.KindDate:
			kind = "date or time"
		case t.Kind == value.KindReal:
			kind = "float"
		case usable:
			d.key = cmp.Or(d.key, column.Name)
		}
		d.line(2, "#   %q: %s", column.Name, kind)
	}
	return nil
}
