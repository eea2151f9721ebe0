package starter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/records/workbook"
)

// sniffTable looks at the data as a table, and settles whether it has a header.
func (d *draft) sniffTable() (records.Guess, error) {
	hints := records.Hints{Table: true, Charset: d.Charset, Skip: new(records.Skip), Sheet: d.Sheet}
	for _, skip := range d.Skip {
		if err := hints.Skip.Add(skip.Pattern); err != nil {
			return records.Guess{}, fmt.Errorf("--skip %s: %w", skip.Pattern, err)
		}
	}
	headed := d.Header != nil && *d.Header
	if headed {
		hints.Header = records.HeaderStated
	}
	guess, err := records.Sniff(d.ctx, d.inputs, d.Data, hints)
	if several, ok := errors.AsType[*workbook.SeveralSheetsError](err); ok {
		return guess, fmt.Errorf("%s has several sheets (%s): say which to read with --sheet", d.Data, strings.Join(several.Names, ", "))
	}
	switch container := guess.Framing.Container; {
	case err != nil || guess.Framing.Kind != records.CSV:
		return guess, err
	case d.Sheet != "" && container != records.Workbook:
		return guess, errors.New("--sheet is for a workbook")
	case container != records.Delimited && container != records.Workbook:
		if d.Header != nil || d.Skip != nil || d.NoTotals {
			err = errors.New("--header and --skip are for a CSV or a workbook")
		}
		return guess, err
	}
	if d.Header == nil {
		if headed, err = isHeader(guess.Headers, columnsOf(guess)); headed {
			err = checkSubheadings(guess)
		}
		if err != nil {
			return guess, fmt.Errorf("%s: %w", d.Data, err)
		}
	}
	if !headed {
		hints.Header = records.NoHeader
		guess, err = records.Sniff(d.ctx, d.inputs, d.Data, hints)
		guess.Framing.Header = records.NoHeader
	}
	return guess, err
}

func columnsOf(guess records.Guess) []cells {
	columns := make([]cells, len(guess.Headers))
	for _, row := range guess.Rows {
		for i, cell := range row {
			if cell != "" {
				columns[i] = append(columns[i], cell)
			}
		}
	}
	return columns
}

func (d *draft) describeCSV(guess records.Guess) error {
	if guess.Framing.Kind != records.CSV {
		return fmt.Errorf("%s is not a CSV, with rows of one number of cells: give its layout with --copybook", d.Data)
	}
	if !guess.Complete {
		d.sampled = len(guess.Rows)
	}
	headers, columns := guess.Headers, columnsOf(guess)
	// Closing delimiters make no columns, unless a row beyond the sample might fill one.
	for last := len(headers) - 1; guess.Complete && last > 0 && headers[last] == "" && len(columns[last]) == 0; last-- {
		headers, columns = headers[:last], columns[:last]
	}
	d.json = guess.Framing.Container == records.JSONLines
	likeliest := likeliestMarks(columns, guess.Framing.Delimiter)

	d.line(2, "format: %s", guess.Framing.Container)
	if d.Sheet != "" {
		d.line(2, "sheet: %s", Quote(d.Sheet))
	}
	d.encoding(guess.Framing.Charset)
	switch {
	case guess.Framing.Header == records.NoHeader:
		d.line(2, "header: false   # the first row is a record, so name the fields as you like")
		if guess.Framing.Container == records.Delimited {
			d.line(2, "delimiter: %q", string(guess.Framing.Delimiter))
		}
	case d.Header != nil:
		d.line(2, "header: true")
	}
	if d.NoTotals && len(d.Skip) == 0 {
		d.line(2, "skip: []   # no row is a total")
	} else if len(d.Skip) > 0 {
		if d.NoTotals {
			d.line(2, "other_totals: false")
		}
		d.line(2, "skip:   # lines that match are left out, and counted in the control report")
	}
	for _, skip := range d.Skip {
		d.line(3, "- '%s'%s", strings.ReplaceAll(skip.Pattern, "'", "''"), comment(skip.Why))
	}
	if m := likeliest[0]; m.point != '.' {
		d.line(2, "decimal: %q", string(m.point))
	}
	if m := likeliest[0]; m.thousands != 0 && guess.Framing.Container != records.Delimited {
		d.line(2, "thousands: %q   # a guess, for the numbers that are stored as text: check that 1%[2]c250 is 1250", string(m.thousands), m.thousands)
	} else if m.thousands != 0 {
		d.line(2, "thousands: %q", string(m.thousands))
	}
	d.line(2, "fields:   # with the types and decimals that the first %d rows show", len(guess.Rows))
	d.csvFields(headers, columns, likeliest, guess.Framing)
	return nil
}

func comment(text string) string {
	if text == "" {
		return ""
	}
	return "   # " + text
}

func (d *draft) csvFields(headers []string, columns []cells, likeliest []marks, framing records.Framing) {
	folded, uses, names := make([]string, len(headers)), map[string]int{"": 1}, map[string]int{}
	for i, header := range headers {
		folded[i] = records.FoldHeading(header)
		uses[folded[i]]++
	}
	for i, header := range headers {
		if framing.Container == records.Workbook && framing.Header != records.NoHeader && d.sampled == 0 && header == "" && len(columns[i]) == 0 {
			continue // a margin
		}
		name := cmp.Or(Identifier(header), "column_"+strconv.Itoa(i+1))
		for stem := name; names[name] > 0; {
			names[stem]++
			name = stem + "_" + strconv.Itoa(names[stem])
		}
		names[name]++
		keys, caveat := d.infer(name, columns[i], likeliest)
		switch {
		case framing.Header == records.NoHeader:
		case uses[folded[i]] > 1 && framing.Container == records.JSONLines:
			keys += ", header: " + Quote(header)
		case uses[folded[i]] > 1:
			keys += ", column: " + strconv.Itoa(i+1)
		case !strings.EqualFold(name, header):
			keys += ", header: " + Quote(header)
		}
		d.line(3, "- {name: %s, %s}%s", name, keys, comment(caveat))
	}
}

// cells are the values of a column in the sample, without the empty ones.
type cells []string

// every and most are false where there are no cells.
func (c cells) every(test func(cell string) bool) bool {
	return len(c) > 0 && !slices.ContainsFunc(c, func(cell string) bool { return !test(cell) })
}

func (c cells) most(test func(cell string) bool) bool {
	return 2*len(slices.DeleteFunc(slices.Clone(c), test)) < len(c)
}
