package extract

import (
	"slices"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/extract/reference"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// join is the state of one join in the current batch.
type join struct {
	// A merger, or a fetcher from a table on disk, changes the table with each batch.
	table     *reference.Table
	badValues *badValues
	prober    *reference.Prober
	keys      []*vector.Vector
	// asOf is the date that a dated join seeks.
	asOf *compute.Node
	// hits holds the table's row for each record, or 0.
	hits  [vector.Size]int32
	tally *joinTally
	// lookups are the nodes that read the records found.
	lookups []*compute.Node
	// node is the condition that the join finds a record. Beneath a fan, outer is the join that is made once for the whole record.
	node  *compute.Node
	outer *join
	// inherited is set if the join is the outer of another. It is then counted through users.
	inherited bool
	users     []*joinUser

	batch uint64
	// made is the records for which some view has searched. asked is those for which view, the latest to run, has needed the join.
	made, asked vector.Mask
	view        *views.View
	// missed is the records for which the latest search found nothing.
	missed vector.Mask
}

// position returns the position of the reference record that a row found. The table must keep positions.
func (j *join) position(row int) logictable.Position {
	return logictable.Position(j.table.Position(j.hits[row]))
}

// bindJoin binds the condition that a join finds a record.
func (m *machine) bindJoin(n *compute.Node) {
	compiled := m.worker.phase.program.Joins[n.Expr.JoinID-1]
	j := &join{node: n}
	if loaded := m.worker.phase.loadedTable(compiled.Table); loaded != nil {
		j.table, j.badValues = loaded.table, loaded.badValues
	}
	m.joins[compiled.ID] = j
	var args []*compute.Node
	for _, e := range n.Expr.Args {
		args = append(args, m.graph.Node(e))
	}
	guard, parts := args[0], args[1:]
	n.Guard(guard, parts...)

	var find func(*vector.Mask) vector.Mask
	switch {
	case m.fan != nil && m.fan.Join == compiled:
		m.joins[compiled.ID] = m.fan.found
		m.fan.bindFound(n, guard, parts)
		return
	case m.fan != nil && !m.fan.Varies(n.Expr):
		find = m.fan.inheritJoin(j, n.Expr)
	default:
		find = m.bindSearch(j, compiled, guard, parts)
	}
	var sought vector.Mask
	n.Run = func(rows *vector.Mask) {
		guard.Need(rows)
		sought = rows.And(&guard.Holds)
		for _, part := range parts {
			part.Need(&sought)
		}
		found := find(&sought)
		n.Holds.Add(&found)
		missed := rows.Without(&found)
		for row := range missed.All() {
			j.hits[row] = 0
		}
	}
}

// bindSearch returns the search of a join, which gives the rows that it finds a record for.
func (m *machine) bindSearch(j *join, compiled *logictable.Join, guard *compute.Node, parts []*compute.Node) func(*vector.Mask) vector.Mask {
	table, last := compiled.Table, parts[max(len(parts)-1, 0):]
	if table == nil {
		keys := parts[:len(parts)-1]
		if compiled.Dated {
			keys, j.asOf = keys[:len(keys)-1], keys[len(keys)-1]
		}
		m.bindTally(j, compiled, keys)
		return func(rows *vector.Mask) vector.Mask { return rows.Without(&last[0].Vector.Empty) }
	}
	shown := slices.Clip(parts[:len(table.Keys)])
	var asOf, within *vector.Vector
	if table.Source.Dates != nil {
		asOf = parts[len(table.Keys)].Vector
	}
	if table.Range != nil {
		within = last[0].Vector
	}
	fetch := func() {}
	switch {
	case table.Source.Merged:
		m.mergers = append(m.mergers, newMerger(m.worker, j, compiled, guard, shown))
	case j.table.OnDisk():
		fetch = m.bindFetch(j, table, guard, parts, asOf, within)
	default:
		j.prober = j.table.NewProber()
	}
	if asOf != nil {
		j.asOf = parts[len(table.Keys)]
	}
	if within != nil {
		shown = append(shown, last[0])
	}
	m.bindTally(j, compiled, shown)
	keys := j.keys[:len(table.Keys)]
	return func(rows *vector.Mask) vector.Mask {
		fetch()
		return j.prober.Find(keys, asOf, within, m.graph.Rows(rows), &j.hits)
	}
}

// bindFetch binds a join whose table is on disk. The function that it returns reads the current batch's records into a small table.
func (m *machine) bindFetch(j *join, table *logictable.Table, guard *compute.Node, parts []*compute.Node, asOf, within *vector.Vector) func() {
	w, fetcher, fetched := m.worker, j.table.NewFetcher(), uint64(0)
	w.searchSize, j.table = min(w.searchSize, j.table.BatchSize()), nil
	if needsState(j.node.Expr) {
		w.searchSize = 1 // A fetch takes the keys of the whole batch, whether or not a record reaches the lookup.
	}
	return func() {
		if fetched == m.batch {
			return
		}
		fetched = m.batch
		// Later views may search for other records, and the hits of all must be in one table.
		guard.Need(&m.live)
		keyed := m.live.And(&guard.Holds)
		for _, part := range parts {
			part.Need(&keyed)
		}
		var err error
		if j.table, err = fetcher.Fetch(j.keys, asOf, within, m.graph.Rows(&keyed)); err != nil {
			w.failure = loadError(table, err)
			j.table, _ = fetcher.Fetch(j.keys, asOf, within, nil) // which reads nothing
		}
		j.prober = j.table.NewProber()
	}
}

// bindTally gives a join its counts, and the keys that the control report shows.
func (m *machine) bindTally(j *join, compiled *logictable.Join, keys []*compute.Node) {
	var schema vector.Schema
	for _, key := range keys {
		j.keys = append(j.keys, key.Vector)
		schema = append(schema, key.Column)
	}
	j.tally = m.worker.tally.ofJoin(compiled, schema, m.worker.phase.misses)
}

// bindLookup binds a value of the record that a join found.
func (m *machine) bindLookup(n *compute.Node) {
	found, index := m.graph.Node(n.Expr.Args[0]), n.Expr.TableValue
	j := m.joins[found.Expr.JoinID]
	n.Args = []*compute.Node{found}
	perBatch := j.table == nil
	if !perBatch {
		n.Column.Dictionary = j.table.Column(index).Dictionary
		j.lookups = append(j.lookups, n)
	}
	n.Vector = vector.New(n.Column)
	gather := func(rows vector.Rows) { j.table.Gather(index, n.Vector, &j.hits, rows) }
	if perBatch && (n.Column.Kind == value.KindText || n.Column.Kind == value.KindReal) {
		// Such a table's dictionary lasts only a batch, so its codes cannot travel.
		coded, room := &vector.Vector{Code: new([vector.Size]int32)}, new(vector.Vector)
		gather = func(rows vector.Rows) {
			coded.Empty, coded.Dictionary = n.Vector.Empty, j.table.Column(index).Dictionary
			j.table.Gather(index, coded, &j.hits, rows)
			*n.Vector = *coded.Spans(rows, room)
		}
	}
	n.Run = func(rows *vector.Mask) {
		gather(m.graph.Rows(rows))
		j.checkBadValues(n, rows)
		// A record's other values are in the cache now, and will not be a few views later.
		for _, other := range j.lookups {
			other.Anticipate()
		}
	}
}
