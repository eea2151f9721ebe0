// Package export reads GenevaERS Workbench XML exports into linked entities. It
// knows the tables and their codes, and what the names in logic text refer to.
//
// An export holds much that a run never uses, so a fault in an entity does not
// stop the reading: it is kept in that entity's Faults, for whoever uses it. The
// links of an entity with faults may be nil. Nothing changes once Read has returned.
package export

import (
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// Export is the entities of one or more documents, each list in order of ID.
type Export struct {
	Views        []*View
	Lookups      []*Lookup
	LogicalFiles []*LogicalFile
	Exits        []*Exit
	// Warnings are about entities of one document that another has replaced.
	Warnings views.Diagnostics
}

// Entity is what everything with an ID has.
type Entity struct {
	ID     int
	Name   string
	At     views.Position
	Faults views.Diagnostics
}

// Is reports whether the entity has that name, in any case.
func (e *Entity) Is(name string) bool { return strings.EqualFold(e.Name, name) }

// View is a view with its columns, keys and sources, each in their order.
type View struct {
	Entity
	Kind    views.Kind
	Columns []*Column
	Keys    []*SortKey
	Sources []*Source
	// Output is nil if the view writes to its default DD.
	Output *PhysicalFile
	// Host has the view's own settings for the format phase, but no columns, keys or logic.
	Host         views.HostView
	FormatFilter Logic
	FormatExit   *Exit
	// ControlRecord is the ID that selects a fiscal date.
	ControlRecord int
	WorkFile      int
	ExtractLimit  int64
	// Aggregates is EXTRACTSUMMARYIND.
	Aggregates bool
	// Writes are the WRITE statements of all its sources.
	Writes []Write
}

// Formatted reports whether the view has a format phase.
func (v *View) Formatted() bool { return v.Kind != views.ExtractOnly }

// IsReport reports whether the view's medium is the printed page.
func (v *View) IsReport() bool { return v.Host.Media == views.HostReport }

// Column is a View-Column.
type Column struct {
	At     views.Position
	Number int
	// Format has the mask code that the column was given, whether or not that can apply.
	Format value.Format
	Area   views.Area
	Hidden bool
	// Host has no calculation.
	Host        views.HostColumn
	Calculation Logic
	// Key is nil unless the column is in the sort key area.
	Key *SortKey
}

// Stored is the format of an SK or DT column's bytes in the extract record.
func (c *Column) Stored() value.Format {
	if c.Key != nil {
		return c.Key.Host.Format
	}
	return c.Format
}

// Heading is the column's heading lines as one.
func (c *Column) Heading() string {
	return strings.Join(strings.Fields(strings.Join(c.Host.Headings[:], " ")), " ")
}

// SortKey is a View-SortKey.
type SortKey struct {
	Column     *Column
	Descending bool
	// Host has the decimals as exported, and no title.
	Host views.HostKey
	// Title is the field that describes the key's value in a report, if any.
	Title *Field
}

// Source is a View-Source.
type Source struct {
	At     views.Position
	Record *Record
	File   *LogicalFile
	Filter Logic
	// Columns go with the view's.
	Columns []ColumnSource
	// Output is the record logic.
	Output Logic
}

// ColumnSource is a View-Column-Source.
type ColumnSource struct {
	Logic Logic
	// TitleLookup leads to the Title of the column's sort key.
	TitleLookup *Lookup
	Title       *Field
}

// Record is a logical record: a layout.
type Record struct {
	Entity
	// Fields are in order of position.
	Fields []*Field
	// Key is the index, and From and To the effective dates, which may be nil.
	Key      []*Field
	From, To *Field
	// Exit, if set, answers lookups in place of a file.
	Exit          *Exit
	ExitParameter string

	byName map[string]*Field
}

// Field returns the field of that name, in any case, or nil.
func (r *Record) Field(name string) *Field { return r.byName[strings.ToUpper(name)] }

// Length is where the last field ends.
func (r *Record) Length() (length int) {
	for _, f := range r.Fields {
		length = max(length, f.Offset+f.Format.Length)
	}
	return length
}

// Dated reports whether the record is effective-dated.
func (r *Record) Dated() bool { return r.From != nil || r.To != nil }

// Field is a field of a logical record. Its Offset counts from 0.
type Field struct {
	Entity
	Record *Record
	Offset int
	Format value.Format
}

// Lookup is a lookup path. It has at least one step, unless it has faults.
type Lookup struct {
	Entity
	Source *Record
	Steps  []*Step
}

// Target is the record whose fields logic can read.
func (l *Lookup) Target() *Record { return l.Steps[len(l.Steps)-1].Record }

// Step is one search of a lookup.
type Step struct {
	At     views.Position
	Record *Record
	File   *LogicalFile
	Key    []KeyPart
}

// KeyPart is a part of a step's key: a field, or else a symbol, or else a constant.
type KeyPart struct {
	At     views.Position
	Format value.Format
	Field  *Field
	// Step indexes the earlier step that finds the Field's record, or is EventRecord.
	Step int
	// Value is the constant, or the default of the Symbol.
	Symbol, Value string
}

// EventRecord is the Step of a key part that no search supplies.
const EventRecord = -1

// LogicalFile is a set of physical files, in order.
type LogicalFile struct {
	Entity
	Files []*PhysicalFile
}

// PhysicalFile is one data set, pipe or token.
type PhysicalFile struct {
	Entity
	// Pipe is set for a token too.
	Pipe, Token bool
	// Writers and Readers are all the export's views that use a pipe, in order of ID.
	Writers, Readers []*View
	// Access is ACCESSMETHODCD, or empty for a sequential file.
	Access string
	// InputDD and OutputDD are in capitals, and have their defaults filled in.
	InputDD, OutputDD string
	DataSet           string
	// Exit, if set, supplies the records.
	Exit          *Exit
	ExitParameter string
}

// Exit is a program that GenevaERS would call.
type Exit struct {
	Entity
	Module string
	// Optimisable is set if a lookup exit's answer holds for the whole of an event record.
	Optimisable bool
}
