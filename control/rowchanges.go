package control

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// RowChange is a row that differs between two files. Before is nil for one that was added, and After for one that was removed.
type RowChange struct{ Before, After []string }

// Comparison is what differs between two files of one output.
type Comparison struct {
	Output string
	// Identical is set if the files have the same bytes. Their rows are then not read.
	Identical bool
	// New marks an output that only the later run has, and Gone one that only the earlier has.
	New, Gone bool
	// Skipped says why the rows were not compared, if they were not.
	Skipped error
	// Columns are those that both files have, the Keys first. Every RowChange has a cell for each.
	Columns []string
	Keys    int
	// Numbers indexes the Columns that hold numbers.
	Numbers []int
	// OnlyBefore and OnlyAfter are the other columns.
	OnlyBefore, OnlyAfter []string
	// These count rows.
	Added, Removed, Changed, Unchanged int64
	// First are the first of the rows that differ.
	First []RowChange
}

// Summary says in one line how the files differ. It calls them the same only if their bytes are.
func (c *Comparison) Summary() string {
	var text string
	switch {
	case c.Skipped != nil:
		text = "rows not compared: " + c.Skipped.Error()
	case c.Identical:
		text = "the same, byte for byte"
	case c.differing() == 0 && c.OnlyBefore == nil && c.OnlyAfter == nil && !c.New && !c.Gone:
		text = fmt.Sprintf("the files differ, though not in the values of their %s: look at order, signs, padding, encoding and trailer", Plural(c.Unchanged, "row"))
	default:
		text = fmt.Sprintf("%s added, %s removed, %s changed, %s unchanged", Plural(c.Added, "row"), Count(c.Removed), Count(c.Changed), Count(c.Unchanged))
	}
	if c.New {
		text += "; only the second run has this file"
	} else if c.Gone {
		text += "; only the first run has this file"
	}
	if c.OnlyBefore != nil {
		text += "; columns removed: " + strings.Join(c.OnlyBefore, ", ")
	}
	if c.OnlyAfter != nil {
		text += "; columns added: " + strings.Join(c.OnlyAfter, ", ")
	}
	return Printable(c.Output + ": " + text)
}

func (c *Comparison) differing() int64 { return c.Added + c.Removed + c.Changed }

// Text returns the summary, and a table of the first rows that differ.
func (c *Comparison) Text() []byte {
	b := bytes.NewBufferString(c.Summary() + "\n")
	if len(c.First) == 0 || c.Skipped != nil {
		return b.Bytes()
	}
	s := section{Columns: columns(words, slices.Concat([]string{"Row"}, allPrintable(slices.Clone(c.Columns[:c.Keys])), []string{"Values"})...)}
	for _, change := range c.First {
		what, row := "changed", change.After
		if change.Before == nil {
			what = "added"
		} else if change.After == nil {
			what, row = "removed", change.Before
		}
		s.add(slices.Concat([]string{what}, row[:c.Keys], []string{c.values(change)})...)
	}
	if more := c.differing() - int64(len(c.First)); more > 0 {
		s.Note = "And " + Count(more) + " more, which --rows lists."
	}
	s.writeText(b)
	return b.Bytes()
}

// values spells the cells that are not keys: those that changed, or those with a value in a row that is on one side alone.
func (c *Comparison) values(change RowChange) string {
	shown := func(cell string) string {
		if cell == "" {
			return "(empty)"
		}
		return cell
	}
	var parts []string
	for i := c.Keys; i < len(c.Columns); i++ {
		var part string
		switch {
		case change.Before == nil:
			part = change.After[i]
		case change.After == nil:
			part = change.Before[i]
		case change.Before[i] != change.After[i]:
			part = shown(change.Before[i]) + " -> " + shown(change.After[i])
			if by := combineDecimals(change.After[i], change.Before[i], (*big.Rat).Sub); by != "" && slices.Contains(c.Numbers, i) {
				part += " (" + strings.Replace("+"+by, "+-", "-", 1) + ")"
			}
		}
		if part != "" {
			parts = append(parts, c.Columns[i]+" "+part)
		}
	}
	return strings.Join(parts, "; ")
}
