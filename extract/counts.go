package extract

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/extract/reference"
	"github.com/onepass/onepass/logictable"
)

// Counts returns what the phase has counted. It is called once, when the phase has ended, well or badly.
func (p *Phase) Counts() control.Scan {
	slices.SortFunc(p.loaded, func(a, b *loadedTable) int { return cmp.Compare(a.of.Set.Rows[0].Number, b.of.Set.Rows[0].Number) })
	scan := control.Scan{Sources: p.sourceCounts(), Rejects: p.rejects.first, Lookups: p.lookupCounts(), Events: p.eventCounts()}
	for _, loaded := range p.loaded {
		scan.References = append(scan.References, loaded.sources...)
	}
	scan.References = append(scan.References, p.sequencer.references...)
	for _, view := range p.stage.Views {
		counts := control.Extracted{ID: int(view.ID), Name: view.Name, LimitReached: p.limits.reached[view] && view.ExtractLimit > 0}
		for _, w := range p.workers {
			t := w.tally.of(view)
			counts.Read += t.read
			counts.Extracted += t.extracted
			counts.Filed += t.filed
			counts.LookupsPerformed += t.performed
			counts.LookupsReused += t.reused
		}
		scan.Views = append(scan.Views, counts)
	}
	return scan
}

// sourceCounts lists the partitions on disk that the phase has come to.
func (p *Phase) sourceCounts() (sources []control.Source) {
	rest := p.sequencer.sources
	for _, set := range p.stage.Sets {
		own := rest[:min(len(rest), len(set.File.Partitions))]
		rest = rest[len(own):]
		for _, source := range own {
			if source.Again = set.Again; set.File.View == nil {
				sources = append(sources, source)
			}
		}
	}
	return sources
}

func (p *Phase) lookupCounts() []control.Lookup {
	var lookups []control.Lookup
	missed, unsummed := map[string][]*reference.Misses{}, map[string]int64{}
	for _, join := range p.program.Joins {
		i := slices.IndexFunc(lookups, func(l control.Lookup) bool { return l.Name == join.Lookup })
		if i < 0 {
			i = len(lookups)
			lookups = append(lookups, control.Lookup{Name: join.Lookup, TestedOnly: true})
		}
		lookups[i].TestedOnly = lookups[i].TestedOnly && !join.GivesValues && join.Among == nil
		lookups[i].Duplicates = max(lookups[i].Duplicates, p.duplicatesIn(join.Table))
		var misses *reference.Misses
		for _, w := range p.workers {
			t := w.tally.joins[join]
			if t == nil {
				continue
			}
			lookups[i].Found += t.found
			lookups[i].NotFound += t.notFound
			lookups[i].Reused += t.reused
			lookups[i].AddAmounts(t.amounts.list())
			unsummed[join.Lookup] += t.notFound - t.amounts.records
			if misses == nil {
				misses = t.misses
			} else {
				misses.Merge(t.misses)
				t.misses = nil
			}
		}
		if misses != nil {
			missed[join.Lookup] = append(missed[join.Lookup], misses)
		}
	}
	for i := range lookups {
		if unsummed[lookups[i].Name] > 0 {
			lookups[i].Amounts = nil // A part of a sum would mislead.
		}
		joins := missed[lookups[i].Name]
		lookups[i].Missing = commonest(joins)
		lookups[i].Undercounted = slices.ContainsFunc(joins, (*reference.Misses).Undercounted)
	}
	return lookups
}

// duplicatesIn counts the records of a table that were passed over for another with the same key.
func (p *Phase) duplicatesIn(table *logictable.Table) int64 {
	if loaded := p.loadedTable(table); loaded != nil {
		return loaded.table.Duplicates()
	}
	return p.sequencer.merged[table].duplicates
}

// commonest lists the keys that a lookup's joins have missed most, taken together.
// Their keys may differ in type, so they are added up by spelling.
func commonest(joins []*reference.Misses) []control.MissingKey {
	if len(joins) == 1 {
		return joins[0].Commonest(control.MissingKeysListed)
	}
	all := map[string]control.MissingKey{}
	for _, misses := range joins {
		for _, key := range misses.Commonest(math.MaxInt) {
			key.Add(all[key.Key])
			all[key.Key] = key
		}
	}
	return control.Commonest(slices.Collect(maps.Values(all)), control.MissingKeysListed)
}

func (p *Phase) eventCounts() []control.Event {
	all := eventTallies{}
	for _, w := range p.workers {
		all.addAll(w.tally.events)
	}
	for _, loaded := range p.loaded {
		all.addAll(loaded.events)
	}
	for _, table := range p.stage.Tables {
		all.addAll(p.sequencer.merged[table].events)
	}
	var events []control.Event
	for _, key := range slices.SortedFunc(maps.Keys(all), func(a, b eventKey) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.subject, b.subject), cmp.Compare(a.what, b.what))
	}) {
		event := all[key]
		events = append(events, control.Event{
			Kind: key.kind, Subject: key.subject, What: key.what, Count: event.count,
			First: fmt.Sprintf("%s record %d", event.first.path, event.first.record),
		})
	}
	return events
}
