package control

import (
	"bytes"
	"cmp"
	"maps"
	"math/big"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Change is one thing that differs between two runs. A side that lacks it is empty.
type Change struct {
	Subject string `json:"subject"`
	Item    string `json:"item"`
	Before  string `json:"before"`
	After   string `json:"after"`
	// Difference is After less Before, for a count or a total.
	Difference string `json:"difference,omitempty"`
	// File is the input whose checksum changed, as the later run names it.
	File string `json:"file,omitempty"`
}

// Changes lists what differs between two runs.
type Changes []Change

// Compare lists what changed in definitions, inputs, counts and totals. It leaves out
// what depends on the machine: times, options, folders, and how many records a
// summary view summed during the extract.
func Compare(before, after *Report) Changes {
	changes := before.facts()
	for i := range changes {
		changes[i].Before, changes[i].After = changes[i].After, ""
	}
	changes = merge(changes, after.facts(), Change.key, func(c *Change, now Change) {
		// A run that has no checksum of an input says nothing of whether it changed.
		if c.File != "" && (c.Before == "" || now.After == "") {
			now.After = c.Before
		}
		c.After, c.File = now.After, now.File
	})
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Before == c.After })
	for i, c := range changes {
		if c.Difference == measured {
			changes[i].Difference = combineDecimals(c.After, c.Before, (*big.Rat).Sub)
		}
	}
	return changes
}

func (c Change) key() [2]string { return [2]string{c.Subject, c.Item} }

// measured stands for the Difference of a count or total until it is worked out.
const measured = "?"

// facts lists all that Compare looks at, with the values as After.
func (r *Report) facts() (facts Changes) {
	var subject string
	seen := map[string]int{}
	about := func(kind, name string) {
		subject = strings.TrimSpace(kind + " " + name)
		seen[subject]++
		if seen[subject] > 1 {
			subject += " #" + strconv.Itoa(seen[subject])
		}
	}
	text := func(item, value string) { facts = append(facts, Change{Subject: subject, Item: item, After: value}) }
	amount := func(item, value string) {
		facts = append(facts, Change{Subject: subject, Item: item, After: value, Difference: measured})
	}
	count := func(item string, n int64) { amount(item, strconv.FormatInt(n, 10)) }

	about("run", "")
	text("verdict", r.Verdict())
	text("product", r.Product)
	text("run date", r.RunDate)
	about("parameter", "")
	for _, name := range slices.Sorted(maps.Keys(r.Parameters)) {
		text(name, r.Parameters[name])
	}
	for _, definition := range r.Definitions {
		about("definition", path.Base(filepath.ToSlash(definition.Path)))
		text("SHA-256", definition.SHA256)
	}
	files := func(kind string, sources []Source) {
		for _, source := range sources {
			about(kind, source.Name)
			text("file", path.Base(filepath.ToSlash(source.Path)))
			count("records", source.Records)
			count("bytes", source.Bytes)
			count("rejected", source.Rejected)
			facts = append(facts, Change{Subject: subject, Item: "checksum", After: source.Checksum, File: source.Path})
		}
	}
	files("source", r.Sources)
	files("reference", r.References)
	for _, view := range r.streams() {
		about("view", view.Name)
		count("read", view.Read)
		count("extracted", view.Extracted.Extracted)
		if view.Formatted {
			count("rows written", view.RowsWritten)
		}
		for _, total := range view.Totals {
			amount("total of "+total.Column, total.AtExtract)
		}
		for _, assert := range view.Asserts {
			text("assert "+assert.Text, strconv.FormatBool(assert.Holds))
		}
	}
	for _, lookup := range r.Lookups {
		about("lookup", lookup.Name)
		count("found", lookup.Found)
		count("not found", lookup.NotFound)
	}
	for _, event := range r.Events {
		about("event in", event.Subject)
		count(event.What, event.Count)
	}
	for _, output := range r.Outputs {
		if output.Views != nil {
			about("output", output.Place())
			count("records", output.Records)
			text("checksum", output.Checksum)
		}
	}
	return facts
}

// Text returns the changes as a table, with checksums cut short.
func (changes Changes) Text() []byte {
	s := section{None: "Nothing changed in definitions, counts or totals."}
	s.Columns = slices.Concat(columns(words, "Subject", "Item"), columns(figure, "Before", "After", "Difference"))
	for _, c := range changes {
		switch {
		case c.Difference != "":
			c.Before, c.After, c.Difference = grouped(c.Before), grouped(c.After), grouped(c.Difference)
			if c.Difference[0] != '-' {
				c.Difference = "+" + c.Difference
			}
		case c.Item == "checksum" || c.Item == "SHA-256":
			c.Before, c.After = abridge(c.Before), abridge(c.After)
			if c.File != "" {
				c.Item += " of " + path.Base(filepath.ToSlash(c.File))
			}
		}
		s.add(c.Subject, c.Item, cmp.Or(c.Before, "(none)"), cmp.Or(c.After, "(none)"), c.Difference)
	}
	var b bytes.Buffer
	s.writeText(&b)
	return b.Bytes()
}

func abridge(checksum string) string {
	digits := checksum[strings.IndexByte(checksum, ':')+1:]
	return digits[:min(len(digits), 12)]
}
