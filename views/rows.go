package views

import (
	"slices"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
)

// Rows returns a file whose records are the view's finished rows, for other views to read or look up.
// They are the rows that it outputs, in that order and without total lines. Input i is column i.
func (v *View) Rows() *File {
	return &File{Name: v.Name, View: v, Partitions: []records.Partition{{Name: v.Name, Path: v.Name}}}
}

// RowValue returns a column as the readers of the view's rows get it.
func (v *View) RowValue(column int) *Expr {
	c := &v.Columns[column]
	t := c.Type
	if c.Aggregate == Sum || c.Aggregate == Count {
		t.Digits = value.MaxDigits
	}
	// A summary without keys has its one row even if no record came.
	t.Optional = t.Optional || c.Area == NotExtracted || c.Aggregate == Values || v.Kind == Summary && len(v.Keys) == 0
	input := Input(column, t).Named(c.Name)
	input.View = v.ID
	return input
}

// IsPipe reports whether each of the view's writes is one of its rows, in the same order.
// Its readers can then run within its own logic, and see the place of the record that a row came from.
func (v *View) IsPipe() bool {
	return v.Kind == ExtractOnly && v.Having == nil && v.Limit == 0 && v.Order == nil && !v.HasRowFunctions()
}

// WithoutOutputs returns the view as it is formatted for its rows alone: with no files and, unless it is checked, none of its checks.
func (v *View) WithoutOutputs(checked bool) *View {
	plain := *v
	if plain.Outputs = nil; !checked {
		plain.Asserts, plain.Exceptions = nil, ""
	}
	return &plain
}

// Walker visits the expressions of some logic, each once for every file that it reads.
type Walker struct {
	// Visit is given the source's own file, or else the reference file of a lookup.
	Visit func(reads *File, e *Expr)
	seen  map[reading]bool
}

type reading struct {
	file *File
	expr *Expr
}

// Source visits all that a view works out for the records of one source.
func (w *Walker) Source(s Source) {
	for _, each := range s.Each.Levels() {
		w.exprs(s.File, each.Where, each.Count)
		if each.Join != nil {
			w.exprs(s.File, Found(each.Join))
		}
	}
	w.statements(s.File, s.Logic)
}

func (w *Walker) statements(file *File, logic []Statement) {
	for _, statement := range logic {
		switch s := statement.(type) {
		case *If:
			w.exprs(file, s.Condition)
			w.statements(file, slices.Concat(s.Then, s.Else))
		case *Assign:
			w.exprs(file, s.Value)
		case *Write:
			w.exprs(file, s.Values...)
		case *Repeat:
			w.exprs(file, s.Call)
			w.statements(file, s.Logic)
		}
	}
}

func (w *Walker) exprs(file *File, exprs ...*Expr) {
	if w.seen == nil {
		w.seen = map[reading]bool{}
	}
	for _, e := range exprs {
		if e == nil || w.seen[reading{file, e}] {
			continue
		}
		w.seen[reading{file, e}] = true
		w.Visit(file, e)
		if e.Join != nil && e.Join.Record != nil && e.Join.Record.Op == OpExit {
			w.exprs(file, e.Join.Record)
		}
		if e.Join != nil && e.Join.Layout != nil {
			w.exprs(e.Join.Layout.File, append([]*Expr{e.Join.Layout.Where}, e.Args...)...)
			continue
		}
		if e.Join == nil || e.Join.Table == nil {
			w.exprs(file, e.Args...)
			continue
		}
		if e.Op != OpUnmatched {
			w.exprs(file, slices.Concat(e.Join.Keys, []*Expr{e.Join.AsOf, e.Join.Within})...)
		}
		table := e.Join.Table
		w.exprs(table.File, slices.Concat(e.Args, table.Keys, []*Expr{table.Where, table.Parent})...)
		for _, bounds := range []*Bounds{table.Dates, table.Range} {
			if bounds != nil {
				w.exprs(table.File, bounds.From, bounds.To)
			}
		}
	}
}

// FilesRead returns the sources of some views, and the reference files of their lookups, each once.
func FilesRead(readers ...*View) (files []*File) {
	listed := map[*File]bool{}
	add := func(file *File) {
		if !listed[file] {
			listed[file] = true
			files = append(files, file)
		}
	}
	w := Walker{Visit: func(_ *File, e *Expr) {
		if e.Join != nil && e.Join.Table != nil {
			add(e.Join.Table.File)
		}
	}}
	for _, view := range readers {
		for _, source := range view.Sources {
			add(source.File)
			w.Source(source)
		}
	}
	return files
}
