package format

import (
	"cmp"

	"github.com/onepass/onepass/format/xlsx"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
)

// workbooks are the files that hold the sheets of several outputs.
type workbooks struct {
	books    []*xlsx.Book
	sections map[*views.Output]xlsx.Section
}

func newWorkbooks(list []*views.View, scratch store.Scratch) *workbooks {
	w := &workbooks{sections: map[*views.Output]xlsx.Section{}}
	for _, sheets := range views.SharedWorkbooks(list) {
		book := xlsx.NewBook(scratch)
		w.books = append(w.books, book)
		for _, sheet := range sheets {
			w.sections[sheet.Output] = book.Add(outputColumns(sheet.View, *sheet.Output))
		}
	}
	return w
}

func (w *workbooks) close() (err error) {
	for _, book := range w.books {
		err = cmp.Or(err, book.Close())
	}
	return err
}
