package control

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"strings"
)

// TakeIn gives the report of a format run the definitions and the counts of its
// extracts, whose reports it uses up. Each site is all the shares of one extract.
func (r *Report) TakeIn(sites [][]*Report) {
	first := sites[0][0]
	r.RunDate = first.RunDate
	r.Fingerprint = first.Fingerprint
	r.Definitions, r.WorkingFolder = first.Definitions, first.WorkingFolder
	r.Warnings = first.Warnings
	r.LeftOut = first.LeftOut
	maps.Copy(r.Parameters, first.Parameters)
	for _, shares := range sites {
		r.Sources = append(r.Sources, addSources(shares)...)
		// Every share has read the whole of each reference file.
		for _, reference := range shares[0].References {
			if !slices.Contains(r.References, reference) {
				r.References = append(r.References, reference)
			}
		}
		for _, share := range shares {
			r.add(share)
		}
	}
	slices.SortStableFunc(r.Views, func(a, b View) int { return cmp.Compare(a.ID, b.ID) }) // Each stage has brought its own.
	for i, lookup := range r.Lookups {
		r.Lookups[i].Missing = Commonest(lookup.Missing, MissingKeysListed)
	}
}

// addSources adds up the parts that some shares have read of each partition.
func addSources(shares []*Report) (sources []Source) {
	for _, share := range shares {
		for i, source := range share.Sources {
			if i == len(sources) {
				sources = append(sources, Source{Name: source.Name, Path: source.Path, Concatenated: source.Concatenated, Again: source.Again, Checksum: source.Checksum, Stream: source.Stream, OutputOf: source.OutputOf})
			}
			sources[i].add(source)
		}
	}
	return sources
}

func (r *Report) add(other *Report) {
	r.Views = merge(r.Views, other.Views, View.Identity, (*View).add)
	r.Datasets = merge(r.Datasets, other.Datasets, func(v View) string { return v.Name }, (*View).add)
	r.Lookups = merge(r.Lookups, other.Lookups, func(l Lookup) string { return l.Name }, (*Lookup).add)
	r.Phases = merge(r.Phases, other.Phases, func(p Phase) string { return p.Name }, (*Phase).add)
	r.addHandovers(other.Handovers)
	r.AddExits(other.Exits)
	r.Rejects = append(r.Rejects, other.Rejects...)
	r.AddEvents(other.Events)
	r.addNoted(other)
}

func (r *Report) addNoted(other *Report) {
	for _, sentence := range other.Noted {
		r.Caution(sentence)
	}
}

// AddEvents counts more events.
func (r *Report) AddEvents(events []Event) {
	r.Events = merge(r.Events, events, Event.sort, func(e *Event, other Event) { e.Count += other.Count })
}

// sort is the same for events that are counted together.
func (e Event) sort() Event { return Event{Kind: e.Kind, Subject: e.Subject, What: e.What} }

// Unite turns the report of a format run into that of a whole run, with the help of
// the others that read the same extracts and formatted the rest of the views.
func (r *Report) Unite(others []*Report) {
	r.Command = "run"
	// A run would have had one file of each name, where the shares had one each.
	r.ExtractFiles = merge(nil, r.ExtractFiles, func(f ExtractFile) string { return f.Name },
		func(f *ExtractFile, other ExtractFile) { f.Records += other.Records })
	for i := range r.ExtractFiles {
		r.ExtractFiles[i].Path = ""
	}
	for _, other := range others {
		r.addNoted(other)
		takeFormatted(r.Views, other.Views)
		takeFormatted(r.Datasets, other.Datasets)
		// Every report repeats the extract phase's events, and only one has more of a view's own.
		r.Events = merge(r.Events, other.Events, Event.sort, func(e *Event, other Event) { e.Count = max(e.Count, other.Count) })
		r.Exits = merge(r.Exits, other.Exits, Exit.identity, func(*Exit, Exit) {}) // The same goes for exits.
		// So too the phases, of which only the last is a report's own.
		if len(r.Phases) > 0 && len(other.Phases) > 0 {
			r.Phases[len(r.Phases)-1].add(other.Phases[len(other.Phases)-1])
		}
	}
}

func takeFormatted(into, from []View) {
	for i := range min(len(into), len(from)) {
		if from[i].Formatted {
			into[i] = from[i]
		}
	}
}

func (s *Source) add(other Source) {
	if s.Records == 0 {
		s.AbsentKeys = other.AbsentKeys
	} else if other.Records > 0 {
		seenByOther := func(key string) bool { return !slices.Contains(strings.Split(other.AbsentKeys, ", "), key) }
		s.AbsentKeys = strings.Join(slices.DeleteFunc(strings.Split(s.AbsentKeys, ", "), seenByOther), ", ")
	}
	s.Records += other.Records
	s.Bytes += other.Bytes
	s.Rejected += other.Rejected
	s.Titles += other.Titles
	s.Skipped += other.Skipped
}

func (p *Phase) add(other Phase) {
	p.Seconds += other.Seconds
	p.Memory = max(p.Memory, other.Memory)
	p.Spilled += other.Spilled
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
	v.OutputLimitReached = v.OutputLimitReached || other.OutputLimitReached
	if v.Layouts == nil {
		v.Layouts = other.Layouts
	}
	for i := range min(len(v.Asserts), len(other.Asserts)) {
		mine, theirs := &v.Asserts[i], other.Asserts[i]
		mine.Rows, mine.Failed = mine.Rows+theirs.Rows, mine.Failed+theirs.Failed
		mine.Holds, mine.Values = mine.Holds && theirs.Holds, cmp.Or(mine.Values, theirs.Values)
	}
	for i := range min(len(v.Totals), len(other.Totals)) {
		v.Totals[i].AtExtract = addDecimals(v.Totals[i].AtExtract, other.Totals[i].AtExtract)
		v.Totals[i].AtFormat = addDecimals(v.Totals[i].AtFormat, other.Totals[i].AtFormat)
	}
}

func (l *Lookup) add(other Lookup) {
	// A key may be listed on one side, and among those left off the other's list.
	overlap := l.NotFound > 0 && other.NotFound > 0 && (!l.listsAll() || !other.listsAll())
	l.Undercounted = l.Undercounted || other.Undercounted || overlap
	l.TestedOnly = l.TestedOnly && other.TestedOnly
	l.Found += other.Found
	l.NotFound += other.NotFound
	l.Reused += other.Reused
	l.Duplicates = max(l.Duplicates, other.Duplicates) // Every share has read the whole reference file.
	l.Missing = merge(l.Missing, other.Missing, func(m MissingKey) string { return m.Key },
		(*MissingKey).Add)
	l.AddAmounts(other.Amounts)
}

// listsAll reports whether the keys listed account for every failed search.
func (l *Lookup) listsAll() bool {
	var listed int64
	for _, key := range l.Missing {
		listed += key.Count
	}
	return listed == l.NotFound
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
			places[key(item)] = len(items)
			items = append(items, item)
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
