package control

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (r *Report) lookupSection() section {
	s := section{Tag: "LKUP", Title: "Lookups", None: "None were made."}
	s.Columns = slices.Concat(columns(words, "Lookup"), columns(figure, "Found", "Not found", "Saved by reuse"), columns(list, "Commonest keys not found"))
	var all Lookup
	var stopped NotFound
	if r.Failure != nil && r.Failure.Record != nil {
		stopped = r.Failure.Record.NotFound
	}
	for _, lookup := range r.Lookups {
		bound := ""
		if lookup.Undercounted {
			bound = "at least "
			s.Note = `"At least": not every key was kept, so these counts are lower bounds, and a commoner key may be left out.`
		}
		var keys []string
		for _, missing := range lookup.Missing {
			keys = append(keys, fmt.Sprintf("%s (%s%s)", missing.spelt(), bound, Count(missing.Count)))
		}
		notFound := Count(lookup.NotFound)
		if lookup.Name == stopped.Lookup { // The batch with the record that stopped the run was never counted.
			notFound, keys = "at least "+Count(lookup.NotFound+1), slices.Insert(keys, 0, stopped.Key+" in "+stopped.Reference)
		}
		s.add(lookup.Name, Count(lookup.Found), notFound, Count(lookup.Reused), strings.Join(allPrintable(keys), "\n")).about(lookup.Name)
		all.add(Lookup{Found: lookup.Found, NotFound: lookup.NotFound, Reused: lookup.Reused})
	}
	if r.Failure == nil {
		s.addTotal("Total", Count(all.Found), Count(all.NotFound), Count(all.Reused), "")
	}
	return s
}

// spelt gives the key exactly, with the dates that it was sought for.
func (m MissingKey) spelt() string {
	key := cmp.Or(m.Quoted, m.Key, `""`)
	switch m.FirstDate {
	case "":
		return key
	case m.LastDate:
		return key + " on " + m.FirstDate
	}
	return key + " from " + m.FirstDate + " to " + m.LastDate
}

// Add counts the same key as another share or join has missed it.
func (m *MissingKey) Add(other MissingKey) {
	m.Count += other.Count
	m.Quoted = cmp.Or(m.Quoted, other.Quoted)
	m.FirstDate = min(cmp.Or(m.FirstDate, other.FirstDate), cmp.Or(other.FirstDate, m.FirstDate))
	m.LastDate = max(m.LastDate, other.LastDate)
}

// AddAmounts adds to the amounts of the records that a lookup did not find.
func (l *Lookup) AddAmounts(more []Amount) {
	l.Amounts = merge(l.Amounts, more, func(a Amount) [2]string { return [2]string{a.Source, a.Field} }, func(a *Amount, other Amount) {
		a.Positive, a.Negative = addDecimals(a.Positive, other.Positive), addDecimals(a.Negative, other.Negative)
	})
}

// describeAmounts names each amount's source, if they have several: a later stage may look up the same records again.
func (l *Lookup) describeAmounts() (amounts []string) {
	for _, amount := range l.Amounts {
		text := amount.String()
		if slices.ContainsFunc(l.Amounts, func(other Amount) bool { return other.Source != amount.Source }) {
			text += " in " + amount.Source
		}
		amounts = append(amounts, text)
	}
	return amounts
}

// String gives the field with whichever of its sums are not zero: "amount 1,200.00 and -80.00".
func (a Amount) String() string {
	switch {
	case isZero(a.Negative):
		return a.Field + " " + grouped(a.Positive)
	case isZero(a.Positive):
		return a.Field + " " + grouped(a.Negative)
	}
	return a.Field + " " + grouped(a.Positive) + " and " + grouped(a.Negative)
}
