package views

import "slices"

// Exceptions says that a view should have no rows, and what follows if it has some. It is empty for any other view.
type Exceptions string

// The outcomes of a view of exceptions that has rows.
const (
	WarnOfExceptions Exceptions = "warn" // the run publishes, with exit code 4
	FailOnExceptions Exceptions = "fail"
)

// Checks counts the view's business checks.
func (v *View) Checks() int {
	if v.Exceptions != "" {
		return len(v.Asserts) + 1
	}
	return len(v.Asserts)
}

// Placeholder is what stands, in a Title or a Sheet, for the value of the column that an output is split by.
func Placeholder(column string) string { return "{" + column + "}" }

// SplitsFiles reports whether the output is a set of files.
func (o *Output) SplitsFiles() bool { return o.SplitBy != nil && !o.SheetEach }

// Sheet is one view's part of a workbook.
type Sheet struct {
	View *View
	*Output
}

// SharedWorkbooks returns the parts of each workbook that more than one output writes, in the order of their views' IDs.
// One job must format them all.
func SharedWorkbooks(list []*View) [][]Sheet {
	type file struct{ name, path string }
	var books [][]Sheet
	places := map[file]int{}
	for _, view := range slices.SortedStableFunc(slices.Values(list), func(a, b *View) int { return int(a.ID - b.ID) }) {
		for i, o := range view.Outputs {
			if o.Format != XLSX || o.Discard {
				continue
			}
			place, known := places[file{o.Name, o.Path}]
			if !known {
				place, books = len(books), append(books, nil)
				places[file{o.Name, o.Path}] = place
			}
			books[place] = append(books[place], Sheet{view, &view.Outputs[i]})
		}
	}
	return slices.DeleteFunc(books, func(sheets []Sheet) bool { return len(sheets) == 1 })
}

// SharesWorkbook reports whether the view has a part in one of the SharedWorkbooks of a list.
func (v *View) SharesWorkbook(list []*View) bool {
	return slices.ContainsFunc(v.Outputs, func(o Output) bool { return o.Format == XLSX }) &&
		slices.ContainsFunc(slices.Concat(SharedWorkbooks(list)...), func(sheet Sheet) bool { return sheet.View == v })
}
