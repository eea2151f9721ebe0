// Package compose writes Workbench exports from short descriptions, for tests and benchmarks.
//
// Entities refer to one another by name, and get their IDs in the order written.
// A format is the Workbench's codes as words: the type, the length with any
// decimals after a point, and then any of "signed", a date code, a mask and a
// justification, as in "PACKD 8.2 signed". Nothing is checked, so that an export
// can be given a fault on purpose.
package compose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/value"
)

// Cells are further elements of a row, which override those worked out.
type Cells map[string]any

// Export describes an export. A file that is named but not described is one disk file.
type Export struct {
	Files   []File
	Records []Record
	Lookups []Lookup
	Views   []View
	// Exits are the modules of exits, whose IDs count from 1.
	Exits []string
	// Optimisable are those of the modules that are marked so.
	Optimisable []string
}

// File is a logical file. Its Partitions, or else its Name, name the physical files and their DDs.
type File struct {
	Name       string
	Partitions []string
	// Type is DISK, the default, or PIPE or TOKEN.
	Type  string
	Cells Cells
}

// Record is a logical record.
type Record struct {
	Name string
	// Fields are each a name and a format, and follow one another.
	Fields []string
	// Key, From and To name the fields of its index.
	Key      []string
	From, To string
	Cells    Cells
}

// Lookup is a path from a record.
type Lookup struct {
	Name, From string
	Steps      []Step
}

// Step is one search. Its File defaults to the name of its Record.
type Step struct {
	Record, File string
	// Key parts are RECORD.FIELD, =CONSTANT or $SYMBOL=DEFAULT, and then a format, which a field can do without.
	Key []string
}

// View is a view, whose ID defaults to its place.
type View struct {
	ID   int
	Name string
	// Type is the view's type and its media, such as "SUMRY HCOPY". The default is "EXTR FILE".
	Type    string
	Sources []Source
	Columns []Column
	// Header holds the texts of the page header's first row.
	Header []string
	Cells  Cells
}

// Source is a source of a view. Its File defaults to the name of its Record, and its Output to a plain WRITE.
type Source struct {
	Record, File   string
	Filter, Output string
	// Logic overrides that of some columns, by number.
	Logic map[int]string
}

// Column is a column of a view.
type Column struct {
	Format string
	// Logic that is a value alone is assigned to the column.
	Logic   string
	Heading string
	// Sort is ASCND or DSCND, and makes the column the next sort key.
	Sort string
	// Title is the LOOKUP.FIELD that describes a sort key.
	Title string
	// Subtotal or Calculate puts the column in the calculated area.
	Subtotal, Calculate string
	Cells, KeyCells     Cells
}

// composer gathers the rows of each table.
type composer struct {
	Export
	tables map[string][]Cells
	// ids are by table and name.
	ids map[[2]string]int
	// formats are those of fields, by RECORD.FIELD.
	formats map[string]string
}

// XML returns the export as the Workbench would write it.
func (e Export) XML() []byte {
	c := &composer{Export: e, tables: map[string][]Cells{}, ids: map[[2]string]int{}, formats: map[string]string{}}
	c.add("Generation", Cells{"XMLVERSION": 3, "TYPE": "ViewFolder"})
	c.add("ControlRecord", Cells{"CONTROLRECID": 1, "NAME": "Example"})
	for i, module := range e.Exits {
		c.add("Exit", Cells{"EXITID": i + 1, "NAME": module, "MODULEID": module})
		if slices.Contains(e.Optimisable, module) {
			c.tables["Exit"][i]["OPTIMIZEIND"] = 1
		}
	}
	for _, file := range e.Files {
		c.file(file)
	}
	for _, record := range e.Records {
		c.record(record)
	}
	for _, lookup := range e.Lookups {
		c.lookup(lookup)
	}
	for i, view := range e.Views {
		view.ID = cmp.Or(view.ID, i+1)
		c.view(view)
	}
	return c.render()
}

func (c *composer) add(table string, parts ...Cells) {
	row := Cells{}
	for _, part := range parts {
		maps.Copy(row, part)
	}
	c.tables[table] = append(c.tables[table], row)
}

// id returns the ID of a name, and whether it is new.
func (c *composer) id(table, name string) (id int, fresh bool) {
	key := [2]string{table, name}
	fresh = c.ids[key] == 0
	if fresh {
		c.ids[key] = len(c.ids) + 1
	}
	return c.ids[key], fresh
}

func (c *composer) idOf(table, name string) int {
	id, _ := c.id(table, name)
	return id
}

func (c *composer) render() []byte {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;")
	text := []byte("<?xml version='1.0'?>\n<safrxml>\n")
	for _, table := range slices.Sorted(maps.Keys(c.tables)) {
		text = fmt.Appendf(text, "<%s>\n", table)
		for _, row := range c.tables[table] {
			text = append(text, "  <Record>"...)
			for _, name := range slices.Sorted(maps.Keys(row)) {
				switch cell := fmt.Sprint(row[name]); {
				case cell == "":
				case strings.HasSuffix(name, "LOGIC"):
					text = fmt.Appendf(text, "<%s><![CDATA[%s]]></%[1]s>", name, strings.ReplaceAll(cell, "\n", "<BR/>\n"))
				default:
					text = fmt.Appendf(text, "<%s>%s</%[1]s>", name, escape.Replace(cell))
				}
			}
			text = append(text, "</Record>\n"...)
		}
		text = fmt.Appendf(text, "</%s>\n", table)
	}
	return append(text, "</safrxml>\n"...)
}

// formatCells names the elements that make a format, which differ from table to table.
type formatCells struct{ usage, length, decimals, signed, date string }

var (
	fieldCells   = formatCells{"FLDFMTCD", "MAXLEN", "DECIMALCNT", "SIGNEDIND", "FLDCONTENTCD"}
	sortKeyCells = formatCells{"SKFLDFMTCD", "SKFLDLEN", "SKDECIMALCNT", "SKSIGNED", "SKFLDCONTENTCD"}
	keyPartCells = formatCells{"VALUEFMTCD", "VALUELEN", "DECIMALCNT", "SIGNED", "FLDCONTENTCD"}
)

// spell returns the elements of a format, and its length.
func (names formatCells) spell(text string) (cells Cells, length int) {
	words := append(strings.Fields(text), "", "")
	size, decimals, _ := strings.Cut(words[1], ".")
	length, _ = strconv.Atoi(size)
	cells = Cells{names.usage: words[0], names.length: size, names.decimals: decimals}
	for _, word := range words[2:] {
		switch {
		case word == "signed":
			cells[names.signed] = 1
		case word == "LEFT" || word == "CNTER" || word == "RIGHT":
			cells["JUSTIFYCD"] = word
		case value.Mask(word).Valid():
			cells["RPTMASK"] = word
		case word != "":
			cells[names.date] = word
		}
	}
	return cells, length
}
