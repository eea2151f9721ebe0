package views

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/onepass/onepass/value"
)

// ViewID identifies a view within its pass.
type ViewID int

// Kind says what becomes of a view's rows after the extract phase.
type Kind uint8

// The kinds of view.
const (
	ExtractOnly Kind = iota // written in input order
	Detail                  // sorted, a row for each record
	Summary                 // sorted, a row for each distinct key
)

// View is one output of a pass and the logic that makes it. Without its
// Sources it is all that the format phase needs, and manifests hold it as extractfile's schema says.
type View struct {
	ID      ViewID
	Name    string
	Kind    Kind
	Sources []Source `json:"-"`
	Columns []Column
	// Keys are the sort keys, outermost first.
	Keys []SortKey `json:",omitempty"`
	// Order, if set, sorts the finished rows again, by any columns. Ties keep their order.
	Order []SortKey
	// Tree is set if some of those keys put the rows in the order of a tree.
	Tree *Tree
	// Summarise lets the extract phase combine rows with equal keys. Every
	// extracted column that is not a key then has an Aggregate.
	Summarise bool `json:",omitempty"`
	// ExtractFile is the n of the EXTRnnn that a Detail or Summary view writes.
	ExtractFile int `json:",omitempty"`
	// ExtractLimit stops the view after that many writes, other than to a token; 0 is no limit.
	ExtractLimit int64 `json:",omitempty"`

	// Having keeps the lowest rows for which it holds.
	Having  *Expr    `json:",omitempty"`
	Asserts []Assert `json:",omitempty"`
	Title   string   `json:",omitempty"`
	// Limit keeps the first rows; 0 keeps them all.
	Limit   int64    `json:",omitempty"`
	Outputs []Output `json:",omitempty"`
	// Exceptions, if set, says that Having should keep no row.
	Exceptions Exceptions
	// Host is set if the view is formatted as GenevaERS's format phase does it.
	Host *HostView `json:",omitempty"`
	At   Position  `json:"-"`
}

// ExtractFileName returns the name of the n-th extract file, such as EXTR001.
func ExtractFileName(n int) string { return fmt.Sprintf("EXTR%03d", n) }

// Source is the logic that a view runs for each record of one file.
type Source struct {
	File *File
	// Each, if set, makes rows of the record, and the logic runs for each of those instead.
	Each  *Each
	Logic []Statement
	// Unmatched is set if the logic, or the Each, tests for Unmatched records.
	Unmatched bool
}

// Area is the part of the extract record that holds a column.
type Area uint8

// The areas, in their order in the record.
const (
	SK       Area = iota // sort keys
	TitleKey             // looked-up titles of sort keys
	DT                   // data, carried as it is
	CT                   // numbers that the format phase adds up or calculates with
	// NotExtracted columns get their values in the format phase.
	NotExtracted
)

// Aggregate says how the values of several rows become one. All skip empty values.
type Aggregate uint8

// The aggregates.
const (
	NoAggregate Aggregate = iota
	Sum
	// Count is a Sum of the 1 or 0 that the view's logic assigns, which is 0
	// rather than empty when there are no rows.
	Count
	Min
	Max
	First
	Last
	// Values keeps a column's values apart, for another column's holistic aggregate. On finished rows it is empty.
	Values
	// CountDistinct counts the different values of the column Of[0], which has Values.
	CountDistinct
	// MiddleTwo is twice the median of the column Of[0], which has Values: the sum of the middle two,
	// which are one if their number is odd. The column Of[1] is a Count of those values.
	MiddleTwo
)

// Holistic reports whether an aggregate needs all of a group's values, and cannot be made from the results of its parts.
// A column that has one is NotExtracted.
func (a Aggregate) Holistic() bool { return a == CountDistinct || a == MiddleTwo }

// Column is one value of a view's rows.
type Column struct {
	Name string
	// Type is that of the values assigned or calculated. Sums may outgrow its Digits.
	Type value.Type
	Area Area
	// Aggregate makes a summary's rows, and Subtotal the totals at the breaks.
	Aggregate Aggregate `json:",omitempty"`
	Subtotal  Aggregate `json:",omitempty"`
	// Calculate works out the column from others, on every row and every total.
	Calculate *Expr `json:",omitempty"`
	// Function, in place of Calculate, works the column out from other rows. Within is how many entries of the view's
	// Ordering its groups share. A total line over more than one such group has no Subtotal of it, other than a Sum.
	Function RowFunction
	Within   int
	// Of indexes the arguments of a Function, or of a holistic Aggregate.
	Of []int
	// Internal is set for a hidden column that the user did not write, and that another is calculated from.
	Internal bool
	// NoTotal keeps Calculate off the total lines.
	NoTotal bool `json:",omitempty"`

	// Format is the column's stored form and look. Its Length is 0 unless the
	// user gave one or the column is a field as it stands.
	Format value.Format
	// Width is the column's own `length`, and so the least that a report gives it.
	Width int `json:",omitempty"`
	// DisplayMask takes the place of Format.Mask in the outputs that people read: reports, workbooks and pages.
	DisplayMask value.Mask
	// DateLook is the column's own `date`, which spells it in text outputs. A
	// Format.Date that it only has from its field does not.
	DateLook value.DateLayout `json:",omitempty"`
	Heading  string           `json:",omitempty"`
	Hidden   bool             `json:",omitempty"`
	// Verbatim, if not 0, indexes a hidden column that fixed outputs store in this one's place: the same text, with any X'00' that pads it.
	Verbatim int
}

// IsPartOfDate reports whether the column is a sort key that keeps only some parts of a date, such as the month of any year.
// It is held as a date so that it sorts in the calendar's order, but its other parts are made up. Its value is the text that DateLook shows.
func (c *Column) IsPartOfDate() bool {
	if c.Area != SK || c.Type.Kind != value.KindDate || c.DateLook == "" {
		return false
	}
	grain, isDate := c.DateLook.Grain()
	return !isDate || grain.Dateless() != c.Type.Grain.Dateless()
}

// SortKey orders a view's rows by one column.
type SortKey struct {
	// Column indexes the view's Columns.
	Column     int
	Descending bool `json:",omitempty"`
	PageBreak  bool `json:",omitempty"`
	// NoTotal drops the total lines that would follow each of the key's values.
	NoTotal bool
}

// Assert must hold on every row of its view, and there must be a row.
type Assert struct {
	Text      string
	Condition *Expr
}

// Ordered reports whether the view's output depends on the order of rows with equal keys.
func (v *View) Ordered() bool {
	return v.Kind != Summary || v.Host != nil || slices.ContainsFunc(v.Columns, func(c Column) bool {
		uncombined := c.Aggregate == NoAggregate && c.Area != SK && c.Area != NotExtracted
		return uncombined || c.Aggregate == First || c.Aggregate == Last
	})
}

// Extracted returns the indexes of the columns that the extract phase writes.
// The view's batches have a vector for each, in this order.
func (v *View) Extracted() []int {
	var indexes []int
	for i, c := range v.Columns {
		if c.Area != NotExtracted {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Summed lists the columns that have control totals: those whose total is the
// same before and after rows with equal keys become one.
func (v *View) Summed() (summed []SummedColumn) {
	for place, index := range v.Extracted() {
		c := &v.Columns[index]
		how := cmp.Or(c.Aggregate, c.Subtotal)
		if c.Type.Kind == value.KindNumber && (how == Sum || how == Count) {
			summed = append(summed, SummedColumn{c, place})
		}
	}
	return summed
}

// SummedColumn is a column that has a control total.
type SummedColumn struct {
	*Column
	// Place is its index in a batch of extracted rows.
	Place int
}
