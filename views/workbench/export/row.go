package export

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// MaxLength is z/OS's longest record, and so bounds every length and position.
const MaxLength = 32760

// row is a Record element. Its empty elements have no cell.
type row struct {
	table    string
	document int
	at       views.Position
	cells    []cell
}

// cell is an element of a row, and where its text starts.
type cell struct {
	name, text   string
	line, column int
}

func (r *row) cell(name string) cell {
	for _, c := range r.cells {
		if c.name == name {
			return c
		}
	}
	return cell{line: r.at.Line}
}

// text is an element as it stands, and code is one without its padding.
func (r *row) text(name string) string { return r.cell(name).text }
func (r *row) code(name string) string { return strings.TrimSpace(r.text(name)) }

// id is 0 for none.
func (r *row) id(name string) int {
	id, _ := strconv.Atoi(r.code(name))
	return id
}

func (r *row) flag(name string) bool { return r.id(name) != 0 }

func (r *row) entity(id string) Entity { return Entity{ID: r.id(id), Name: r.code("NAME"), At: r.at} }

// lineBreak is how the Workbench ends a line of logic.
var lineBreak = regexp.MustCompile(`(?i)<BR/>\n?`)

func (r *row) logic(name string) Logic {
	c := r.cell(name)
	return Logic{lineBreak.ReplaceAllLiteralString(c.text, "\n"), views.Position{File: r.at.File, Line: c.line, Column: c.column}}
}

// reading is a row whose faults belong to an entity.
type reading struct {
	*row
	owner *Entity
}

// refuse gives the owner a fault at one of the row's elements.
func (r reading) refuse(name, hint, format string, args ...any) {
	at := views.Position{File: r.at.File, Line: r.cell(name).line}
	message := fmt.Sprintf("%s of %s: ", r.table, cmp.Or(r.owner.Name, strconv.Itoa(r.owner.ID))) + fmt.Sprintf(format, args...)
	r.owner.Faults = append(r.owner.Faults, views.Diagnostic{At: at, Message: message, Hint: hint})
}

// number reads a whole number within bounds. An empty element is 0.
func (r reading) number(name string, least, most int) int {
	n, err := strconv.Atoi(cmp.Or(r.code(name), "0"))
	if err != nil || n < least || n > most {
		r.refuse(name, fmt.Sprintf("it can be %d to %d", least, most), "%s is %q", name, r.code(name))
		return least
	}
	return n
}

// oneOf reads a code.
func oneOf[T any](r reading, name string, codes map[string]T) T {
	meaning, known := codes[r.code(name)]
	if !known {
		names := strings.TrimPrefix(strings.Join(slices.Sorted(maps.Keys(codes)), ", "), ", ")
		r.refuse(name, "it can be "+names, "%s is %q", name, r.code(name))
	}
	return meaning
}

// optional follows a link that need not be set.
func optional[T any](r reading, name string, targets map[int]*T) *T {
	if code := r.code(name); code == "" || code == "0" {
		return nil
	}
	return required(r, name, targets)
}

// required follows a link, and returns nil if it leads nowhere.
func required[T any](r reading, name string, targets map[int]*T) *T {
	target := targets[r.id(name)]
	if target == nil {
		r.refuse(name, "export the view again with all that it uses, or name the other export too", "%s %q names nothing in the export", name, r.code(name))
	}
	return target
}

var (
	usages = map[string]value.Usage{
		"ALNUM": value.Text, "ALPHA": value.Text, "NUMER": value.Zoned, "PACKD": value.Packed, "PSORT": value.SortablePacked,
		"BINRY": value.Binary, "BSORT": value.SortableBinary, "BCD": value.BCD, "MSKNM": value.Masked, "EDNUM": value.Edited,
	}
	justifications = map[string]value.Justify{"": value.Left, "NONE": value.Left, "LEFT": value.Left, "CNTER": value.Centre, "RIGHT": value.Right}
)

// formatCells names the elements that make a format, which differ from table to table.
type formatCells struct{ usage, length, signed, decimals, date string }

var (
	fieldCells   = formatCells{"FLDFMTCD", "MAXLEN", "SIGNEDIND", "DECIMALCNT", "FLDCONTENTCD"}
	sortKeyCells = formatCells{"SKFLDFMTCD", "SKFLDLEN", "SKSIGNED", "SKDECIMALCNT", "SKFLDCONTENTCD"}
	keyPartCells = formatCells{"VALUEFMTCD", "VALUELEN", "SIGNED", "DECIMALCNT", "FLDCONTENTCD"}
)

func (r reading) format(cells formatCells) value.Format {
	const mostDecimals = 31
	layout, known := zos.DateCode(r.code(cells.date))
	if !known {
		r.refuse(cells.date, "", "%s is %q, which is no date or time code", cells.date, r.code(cells.date))
	}
	return value.Format{
		Usage: oneOf(r, cells.usage, usages), Length: r.number(cells.length, 1, MaxLength), Signed: r.flag(cells.signed),
		Decimals: r.number(cells.decimals, 0, mostDecimals), Date: layout, Charset: zos.Charset,
	}
}
