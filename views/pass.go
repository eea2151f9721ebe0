// Package views is the checked model of a pass. The readers beneath it turn pass
// files and Workbench exports into the same model, and settle as they do so
// every name, type, parameter and rule. Only a [HostView] and an [Exit] still tell the two apart.
//
// A [Pass] has [File]s and [View]s. For each of its sources a view has logic:
// [Statement]s, whose conditions and values are typed [Expr]s. The functions that
// build an Expr are the specification of its operation, which the compiler and
// the evaluator follow. They trust their arguments: checking is the reader's job.
//
// Nothing here locks. A pass is adjusted, as by a [Binding], before its run
// starts; threads then share it and only read.
package views

import (
	"time"

	"github.com/onepass/onepass/exit/runner"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/records/commonkey"
	"github.com/onepass/onepass/value"
)

// Pass is everything that one run does.
type Pass struct {
	// Files are read in this order, if a view has them as a source.
	Files []*File
	// Views are in order of ID, which is the order that they run in within a stage.
	Views []*View
	// LeftOut are the views that --view keeps from running. Only their names and checks are of use.
	LeftOut []*View
	// Datasets are outputs that several views' writes may share. Each is an
	// extract-only view with one column of bytes and no sources of its own.
	Datasets []*View

	// Exits are those of the Settings.
	Exits *runner.Set
	// Unread are the paths or globs of the files that are declared, but that this run does not read:
	// its views do not need them, or others are bound in their place.
	Unread []string
	// Documents are the definition files that were read, copybooks included.
	Documents []Document
	// Parameters are the values in force, by name, as the control report shows them.
	Parameters map[string]string
	RunDate    time.Time
	Warnings   []Diagnostic
}

// File is a source of records: files on disk, a pipe that views write, or the finished rows of a view.
type File struct {
	Name string
	// Partitions may hold globs as their paths, until the run expands them.
	Partitions []records.Partition
	// Merge, if set, merges the partitions on a common key, rather than reading them in turn.
	Merge *commonkey.Merge
	// View is set if the records are its rows. Such a file is not among the pass's Files.
	View *View
	// Pipe gives the types of a pipe's or token's inputs; it is nil for a file on disk.
	Pipe []value.Type
	// Token marks a pipe that GenevaERS calls a token.
	Token bool
	// Limit ends each partition after that many records; 0 is no limit.
	Limit int64
	// Claimed, if set, holds for the records that meet some when of the file. The control report counts the others.
	Claimed *Expr
	// RefuseCopies stops the run if two partitions have the same bytes.
	RefuseCopies bool
	// Fields are the declared fields, in order.
	Fields []*Field
}

// Field is a named part of a logical record.
type Field struct {
	Name   string
	Format value.Format
	// Offset counts from 0; in a CSV it is the index of the field's header.
	Offset int
	// Derived is set if the field is worked out from others, and so has no bytes of its own.
	Derived bool
	// Value reads the field from the inputs of its file.
	Value *Expr
}

// Table is a reference file as one lookup searches it. Its expressions read the
// reference file's records. Joins that share a *Table share its memory.
type Table struct {
	File *File
	// Where, if set, picks the records that can be found.
	Where *Expr
	Keys  []*Expr
	// Dates, if set, makes the table effective-dated. With From, a search takes
	// the latest start not after its date, provided that To has not passed; with
	// To alone, the earliest end not before it. An empty bound is open.
	Dates *Bounds
	// Range, if set, makes it a range table.
	Range      *Bounds
	Duplicates Duplicates
	// Parent, if set, makes the table a tree. It is the last of the Keys of the record's
	// parent, whose other keys are the record's own. It is empty in a root.
	Parent *Expr
	// Merged tables are never loaded. The file, and each partition of the events, is sorted on the Keys.
	Merged bool
}

// Bounds are inclusive; either may be nil.
type Bounds struct{ From, To *Expr }

// Duplicates says which of two reference records with one key is found.
type Duplicates uint8

// The ways to treat duplicates.
const (
	RefuseDuplicates Duplicates = iota
	FirstDuplicate
	LastDuplicate
	// AllDuplicates finds them all, in the order of the file. With both bounds of Dates, that is every record in force.
	AllDuplicates
)

// Join is one step of a lookup. Its expressions read the event record, and may
// use earlier joins; it fails if one of those fails or a key is empty. Joins
// with equal contents are made once for a record, whichever views use them.
type Join struct {
	// Lookup is the name that the control report counts the join under.
	Lookup string
	Table  *Table
	// Keys, AsOf and Within answer the table's Keys, Dates and Range. Each has
	// the kind of its counterpart; the compiler evens out scales and charsets.
	Keys   []*Expr
	AsOf   *Expr
	Within *Expr
	// Record, in place of a Table, is the bytes of the record found, or empty.
	// The Keys and AsOf are then only for the control report.
	Record *Expr
	// Layout is set if a reference file declares that record's fields.
	Layout *RecordLayout
	// Each is set on the Join of an Each, which finds one record in each row: the
	// duplicates in turn or, in a tree, the record and then its ancestors.
	Each bool
}
