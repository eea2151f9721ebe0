package report

import (
	"slices"

	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// indenter prints the labels of a tree as text, after two blanks for each node above.
type indenter struct {
	*output.Tree
	look cell.Look
}

// newIndenter makes the spec describe the columns that indent gives. It returns nil if there is no tree.
func newIndenter(spec *output.Spec) *indenter {
	tree := spec.Tree()
	if tree == nil {
		return nil
	}
	spec.Columns = slices.Clone(spec.Columns)
	label := &spec.Columns[tree.Label]
	in := &indenter{tree, label.Look()}
	label.Type, label.Format, label.DateLook = value.Type{Kind: value.KindText, Optional: true}, value.Format{}, ""
	return in
}

// indent returns a batch's columns with the labels of its rows indented. That of a total follows the word Total, and so is not.
func (in *indenter) indent(batch *vector.Batch, levels *output.Levels) []*vector.Vector {
	columns := slices.Clone(batch.Columns)
	labels := vector.New(vector.Column{Type: value.Type{Kind: value.KindText}})
	var text []byte
	for _, row := range batch.Rows {
		text = text[:0]
		if output.LevelOf(levels, row) == output.Row {
			text = appendBlanks(text, 2*min(in.Steps(columns, int(row)), output.DeepestIndent))
		}
		text = in.look.Append(text, columns[in.Label], int(row))
		labels.SetBytes(int(row), text)
	}
	columns[in.Label] = labels
	return columns
}
