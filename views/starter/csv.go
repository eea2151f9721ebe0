package starter

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/value"
)

// marks are a way to write numbers.
type marks struct{ point, thousands rune }

// conventions are the ways to try, the plainest first.
var conventions = []marks{{'.', 0}, {',', 0}, {'.', ','}, {',', '.'}, {'.', '\''}, {',', ' '}}

const dayFirst, monthFirst value.DateLayout = "DD/MM/CCYY", "MM/DD/CCYY"

// cells are the values of a column in the sample, without the empty ones.
type cells []string

func (d *draft) describeCSV(guess records.Guess) error {
	if guess.Framing.Kind != records.CSV {
		return fmt.Errorf("%s is not a CSV with a header row: give its layout with --copybook", d.Data)
	}
	headers := guess.Headers
	columns := make([]cells, len(headers))
	for _, row := range guess.Rows {
		for i, cell := range row {
			if cell != "" {
				columns[i] = append(columns[i], cell)
			}
		}
	}
	likeliest := likeliestMarks(columns, guess.Framing.Delimiter)

	d.line(2, "format: csv")
	if guess.Framing.Charset == value.Latin1 && d.Charset == nil {
		guess.Framing.Charset = value.Windows1252 // as spreadsheets save it
	}
	d.encoding(guess.Framing.Charset)
	if m := likeliest[0]; m.point != '.' {
		d.line(2, "decimal: %q", string(m.point))
	}
	if m := likeliest[0]; m.thousands != 0 {
		d.line(2, "thousands: %q", string(m.thousands))
	}
	d.line(2, "fields:   # with the types and decimals that the first %d rows show", len(guess.Rows))
	return d.csvFields(headers, columns, likeliest)
}

func (d *draft) csvFields(headers []string, columns []cells, likeliest []marks) error {
	headings, names := map[string]int{}, map[string]int{}
	for _, header := range headers {
		headings[strings.ToLower(header)]++
	}
	for i, header := range headers {
		if header == "" || headings[strings.ToLower(header)] > 1 {
			d.line(3, "# Column %d, %q, needs a heading of its own before it can be read.", i+1, header)
			continue
		}
		name := cmp.Or(Identifier(header), "column")
		for stem := name; names[name] > 0; {
			names[stem]++
			name = stem + "_" + strconv.Itoa(names[stem])
		}
		names[name]++
		keys, doubt := d.infer(name, columns[i], likeliest)
		if !strings.EqualFold(name, header) {
			keys += ", header: " + Quote(header)
		}
		d.line(3, "- {name: %s, %s}%s", name, keys, doubt)
	}
	if len(names) == 0 {
		return fmt.Errorf("no column of %s has a heading of its own", d.Data)
	}
	return nil
}

// likeliestMarks returns the conventions under which most columns are numbers.
func likeliestMarks(columns []cells, delimiter rune) (likeliest []marks) {
	most := -1
	for _, m := range conventions {
		count := 0
		for _, column := range columns {
			if _, _, ok := column.numbers(m); ok {
				count++
			}
		}
		if count > most {
			most, likeliest = count, nil
		}
		if count == most {
			likeliest = append(likeliest, m)
		}
	}
	if likeliest[0] == conventions[0] && delimiter != ';' {
		return likeliest[:1] // Nothing hints that 1.234 is other than it seems.
	}
	return likeliest
}

// infer returns the keys that give a column's type, and a comment if there is a doubt.
func (d *draft) infer(name string, column cells, likeliest []marks) (keys, doubt string) {
	values, decimals, isNumber := column.numbers(likeliest[0])
	switch {
	case len(column) == 0:
	case (!isNumber || strings.Contains(name, "date")) && (column.all(dayFirst.ParseAny) || column.all(monthFirst.ParseAny)):
		return column.dateKeys()
	case isNumber:
		for _, other := range likeliest[1:] {
			if otherwise, _, ok := column.numbers(other); ok && !slices.Equal(values, otherwise) {
				return "type: text", fmt.Sprintf("   # %q can be read in two ways: make it a number, and give the file decimal and thousands", column[0])
			}
		}
		if decimals == 0 {
			return "type: number", ""
		}
		d.amount = cmp.Or(d.amount, name)
		return "type: number, decimals: " + strconv.Itoa(decimals), ""
	}
	d.key = cmp.Or(d.key, name)
	return "type: text", ""
}

func (c cells) all(parse func(cell []byte) (int64, error)) bool {
	return !slices.ContainsFunc(c, func(cell string) bool {
		_, err := parse([]byte(cell))
		return err != nil
	})
}

// dateKeys describes a column of dates in day-first or month-first order.
func (c cells) dateKeys() (keys, doubt string) {
	switch {
	case !c.all(monthFirst.ParseAny):
		return "type: date, date: " + string(dayFirst), ""
	case !c.all(dayFirst.ParseAny):
		return "type: date, date: " + string(monthFirst), ""
	case c.all(value.ParseDate):
		return "type: date", ""
	}
	return "type: text", "   # day or month first? Write type: date, with date: DD/MM/CCYY or date: MM/DD/CCYY"
}

// numbers reads the cells as numbers, and returns them with the most decimals that one is written with.
// Cells such as 007 and +4420 are codes, which would not survive as numbers.
func (c cells) numbers(m marks) (values []value.Int128, decimals int, ok bool) {
	const scale = 12 // a cell with more decimals than this is taken for text
	format := value.Format{Usage: value.Numeral, Signed: true, Decimals: scale, Point: m.point, Thousands: m.thousands}
	for _, cell := range c {
		n, flaw := format.ReadNumeral([]byte(cell))
		_, fraction, pointed := strings.Cut(cell, string(m.point))
		isCode := !pointed && len(cell) > 1 && (cell[0] == '0' || cell[0] == '+')
		if flaw != value.Sound || isCode {
			return nil, 0, false
		}
		values = append(values, n)
		decimals = max(decimals, len(fraction)-len(strings.TrimLeft(fraction, "0123456789")))
	}
	return values, min(decimals, scale), true
}
