package control

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
)

// missingKeysKept is how many keys not found a lookup lists once reports are added.
const missingKeysKept = 10

// AddShare adds the counts of another share of the same extract.
func (r *Report) AddShare(other *Report) {
	for i, source := range other.Sources {
		if i == len(r.Sources) {
			r.Sources = append(r.Sources, Source{Name: source.Name, Path: source.Path})
		}
		r.Sources[i].Records += source.Records
		r.Sources[i].Bytes += source.Bytes
		r.Sources[i].Rejected += source.Rejected
	}
	r.add(other)
}

// AddExtract adds the counts of an extract of the same pass over other inputs.
func (r *Report) AddExtract(other *Report) {
	r.Sources = append(r.Sources, other.Sources...)
	for _, reference := range other.References {
		if !slices.Contains(r.References, reference) {
			r.References = append(r.References, reference)
		}
	}
	r.add(other)
}

func (r *Report) add(other *Report) {
	viewName := func(v View) string { return v.Name }
	r.Views = merge(r.Views, other.Views, func(v View) Extracted { return Extracted{ID: v.ID, Name: v.Name} }, (*View).add)
	r.Datasets = merge(r.Datasets, other.Datasets, viewName, (*View).add)
	r.Lookups = merge(r.Lookups, other.Lookups, func(l Lookup) string { return l.Name }, (*Lookup).add)
	r.Phases = merge(r.Phases, other.Phases, func(p Phase) string { return p.Name }, func(p *Phase, other Phase) {
		p.Seconds, p.Memory, p.Spilled = p.Seconds+other.Seconds, max(p.Memory, other.Memory), p.Spilled+other.Spilled
	})
	r.Rejects = append(r.Rejects, other.Rejects...)
	r.AddEvents(other.Events)
}

// AddEvents counts more events.
func (r *Report) AddEvents(events []Event) {
	sort := func(e Event) Event { return Event{Kind: e.Kind, Subject: e.Subject, What: e.What} }
	r.Events = merge(r.Events, events, sort, func(e *Event, other Event) { e.Count += other.Count })
}

func (v *View) add(other View) {
	v.Read += other.Read
	v.Extracted.Extracted += other.Extracted.Extracted
	v.Filed += other.Filed
	v.LookupsPerformed += other.LookupsPerformed
	v.LookupsReused += other.LookupsReused
	v.LimitReached = v.LimitReached || other.LimitReached
	v.ExtractRecords += other.ExtractRecords
	v.HeaderRecords += other.HeaderRecords
	v.RowsRead += other.RowsRead
	v.RowsFiltered += other.RowsFiltered
	v.RowsWritten += other.RowsWritten
	for i := range min(len(v.Totals), len(other.Totals)) {
		v.Totals[i].AtExtract = addDecimals(v.Totals[i].AtExtract, other.Totals[i].AtExtract)
		v.Totals[i].AtFormat = addDecimals(v.Totals[i].AtFormat, other.Totals[i].AtFormat)
	}
}

func (l *Lookup) add(other Lookup) {
	l.Found += other.Found
	l.NotFound += other.NotFound
	l.Reused += other.Reused
	l.Missing = merge(l.Missing, other.Missing, func(m MissingKey) string { return m.Key },
		func(m *MissingKey, other MissingKey) { m.Count += other.Count })
	slices.SortFunc(l.Missing, func(a, b MissingKey) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Key, b.Key)) })
	l.Missing = l.Missing[:min(len(l.Missing), missingKeysKept)]
}

// merge adds each of more to the item with its key, or else appends it.
func merge[T any, K comparable](items, more []T, key func(T) K, add func(*T, T)) []T {
	if len(more) == 0 {
		return items
	}
	places := make(map[K]int, len(items))
	for i, item := range items {
		places[key(item)] = i
	}
	for _, item := range more {
		if i, ok := places[key(item)]; ok {
			add(&items[i], item)
		} else {
			places[key(item)], items = len(items), append(items, item)
		}
	}
	return items
}

// addDecimals adds exact decimals of any size. The sum is empty unless both are numbers.
func addDecimals(a, b string) string { return combineDecimals(a, b, (*big.Rat).Add) }

func combineDecimals(a, b string, op func(z, x, y *big.Rat) *big.Rat) string {
	if strings.Trim(a+b, "-.0123456789") != "" {
		return ""
	}
	x, okX := new(big.Rat).SetString(a)
	y, okY := new(big.Rat).SetString(b)
	if !okX || !okY {
		return ""
	}
	_, fractionA, _ := strings.Cut(a, ".")
	_, fractionB, _ := strings.Cut(b, ".")
	return op(x, x, y).FloatString(max(len(fractionA), len(fractionB)))
}
