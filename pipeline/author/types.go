package author

import "github.com/onepass/onepass/views/workbench/importer"

type (
	// ImportedView is what became of one of an export's views. Its method Fate gives the worst of its notes.
	//
	//	type ImportedView struct {
	//		ID int
	//		// Name is the view's name in the pass file.
	//		Name  string
	//		At    Position
	//		Notes []Note
	//		// Outputs has one for each file that the view writes. A view that only feeds others has none.
	//		Outputs []ImportedOutput
	//	}
	ImportedView = importer.View
	// ImportedOutput is the view of the pass file that stands for one of the export's output files.
	//
	//	type ImportedOutput struct {
	//		DD, Name string
	//	}
	ImportedOutput = importer.Output
	// Note names one thing that was not carried over, and what that makes of its view.
	//
	//	type Note struct {
	//		Fate Fate
	//		Text string
	//	}
	Note = importer.Note
	// Fate says how much of a view was carried over.
	//
	//	type Fate uint8
	Fate = importer.Fate
)

// The fates, from the best to the worst.
const (
	// Whole views give the same values, although perhaps not in the same layout.
	Whole = importer.Whole
	// Differs views run, but some of their values or their order can differ.
	Differs = importer.Differs
	// LeftOut views are there only as comments.
	LeftOut = importer.LeftOut
)
