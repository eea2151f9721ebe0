package extract

import (
	"encoding/binary"
	"fmt"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// These keep the answers of one batch within the 32-bit offsets of a vector.
const (
	// longestFound is the most bytes in a lookup exit's record.
	longestFound = 64 << 10
	// writeBatch is the most calls of a write exit in a batch. Each answer may have exit.MaxAnswer bytes.
	writeBatch = 128
)

// call is the node of an exit's answers. exits.go says how exits are called.
type call struct {
	*compute.Node
	machine *machine
	session *session

	// calls are those about to be made, and rows has the row of each.
	calls []exit.Call
	rows  []int
	// answer is room for the value of a write exit's answer.
	answer []byte

	// skipped and disabling are the records for which the exit gave code 8 and code 12. They are valid in that batch of the machine.
	batch              uint64
	skipped, disabling vector.Mask

	// A fan may run its rows twice, but an exit with state must be called once. So beneath a fan, replays
	// keeps the exit's answers for the worker's current batch. The key is the row's number in each fan.
	replays     map[string]replay
	replayBatch uint64
}

type replay struct {
	code  exit.Code
	value []byte
}

func (m *machine) bindCall(n *compute.Node) {
	for _, e := range n.Expr.Args {
		n.Args = append(n.Args, m.graph.Uncoded(m.graph.Node(e)))
	}
	n.Vector, n.OnDemand = vector.New(n.Column), true
	w := m.worker
	c := &call{Node: n, machine: m, session: w.session(m.set, n.Expr)}
	m.calls[n.Expr], n.Run = c, c.run
	switch {
	case m.fan != nil && !m.fan.Varies(n.Expr):
		n.Run = m.fan.inheritAnswers(n)
	case m.within != nil && n.Expr.Exit.KeepsState:
		c.replays = map[string]replay{}
	}
	if n.Expr.Exit.Kind == exit.Write {
		w.searchSize = min(w.searchSize, writeBatch)
	}
}

// inheritAnswers returns what gives the rows of a record the answer to the one call that the record makes.
func (f *fan) inheritAnswers(n *compute.Node) func(*vector.Mask) {
	outer := f.outer.graph.Node(n.Expr)
	return func(rows *vector.Mask) {
		outer.Need(new(f.origins(rows)))
		for row := range rows.All() {
			n.Vector.CopyRow(row, outer.Vector, int(f.origin[row]))
		}
	}
}

// begin forgets what the exit said of an earlier batch.
func (c *call) begin() {
	if c.batch != c.machine.batch {
		c.batch, c.skipped, c.disabling = c.machine.batch, vector.Mask{}, vector.Mask{}
	}
}

// run gives some rows their answers. After a failure, which the worker keeps, those are empty.
func (c *call) run(rows *vector.Mask) {
	w := c.machine.worker
	c.begin()
	asking := rows.Without(&c.Args[0].Vector.Empty)
	asking.Remove(new(c.Args[0].Failing(&asking)))
	if w.failure == nil {
		w.failure = c.ask(&asking)
	}
	if w.failure != nil {
		asking = vector.Mask{}
	}
	unasked := rows.Without(&asking)
	for row := range unasked.All() {
		c.Vector.SetEmpty(row)
	}
}

func (c *call) ask(rows *vector.Mask) error {
	c.calls, c.rows = c.calls[:0], c.rows[:0]
	switch {
	case c.session.keepsState:
		return c.askInOrder(rows)
	case c.session.answers.inUse():
		return c.askForNewKeys(rows)
	}
	for row := range rows.All() {
		c.add(row)
	}
	return c.send(c.store)
}

// askInOrder calls an exit that keeps state.
func (c *call) askInOrder(rows *vector.Mask) error {
	w, s := c.machine.worker, c.session
	if c.replayBatch != w.batch {
		c.replayBatch = w.batch
		clear(c.replays)
	}
	for row := range rows.All() {
		record := c.machine.recordOf(row)
		if w.barred.Has(record) {
			c.Vector.SetEmpty(row)
			continue
		}
		if c.replays != nil {
			if earlier, known := c.replays[c.replayKey()]; known {
				c.store(row, earlier.code, earlier.value)
				continue
			}
		}
		if s.batch == w.batch && record < s.latest {
			return fmt.Errorf("exit %s keeps state, and this pass cannot call it in record order: make the lookup in a view of its own, and read that view's rows", s.use.Name)
		}
		s.batch, s.latest = w.batch, record
		c.add(row)
	}
	for _, row := range c.rows {
		w.called.Set(c.machine.recordOf(row))
	}
	return c.send(func(row int, code exit.Code, value []byte) {
		if c.store(row, code, value); c.replays != nil {
			c.replays[c.replayKey()] = replay{code, append([]byte(nil), value...)}
		}
	})
}

// replayKey identifies the one row that the machine has, among those that the fans above it make of a record.
func (c *call) replayKey() string {
	var key []byte
	for f := c.machine.within; f != nil; f = f.outer.within {
		key = binary.AppendUvarint(key, f.chunk-f.rewoundAt)
	}
	return string(key)
}

// add queues a row's call.
func (c *call) add(row int) {
	w := c.machine.worker
	first := w.at.record
	if endsWithPartition(c.session) {
		first = c.session.passed + 1
	}
	one := exit.Call{View: uint32(w.caller), Record: uint64(first) + uint64(c.machine.recordOf(row)), Data: c.Args[0].Vector.Bytes(row)}
	if len(c.Args) > 1 {
		one.Event = c.Args[1].Vector.Bytes(row)
	}
	c.calls, c.rows = append(c.calls, one), append(c.rows, row)
}

// send makes the calls that are queued, and gives take the code and the value of each one's answer.
func (c *call) send(take func(row int, code exit.Code, value []byte)) error {
	return c.session.open.Call(c.calls, func(i int, answer exit.Answer) error {
		value, fault := c.valueOf(answer)
		if fault != "" {
			at := c.machine.placeOf(c.rows[i])
			return &control.DataError{Path: at.path, Record: at.record, Reason: fmt.Sprintf("%s exit %s %s", c.Expr.Exit.Kind, c.Expr.Exit.Name, fault)}
		}
		take(c.rows[i], answer.Code, value)
		return nil
	})
}

// valueOf returns the node's value for an answer, or says why the run cannot go on with that answer.
func (c *call) valueOf(answer exit.Answer) (value []byte, fault string) {
	switch x := &c.Expr.Exit; {
	case answer.Code >= exit.Skip && !x.Host:
		return nil, fmt.Sprintf("gave code %d, which only an export's exit may: give 0 with a record, or 4 for none", answer.Code)
	case answer.Code == exit.Disable && !x.Mainframe:
		return nil, fmt.Sprintf("disabled view %d with code 12, which would leave its output short; --rules mainframe goes on as z/OS does", c.machine.worker.caller)
	case len(answer.Records) == 0:
		return nil, ""
	case x.Kind == exit.Write:
		c.answer = views.AppendAnswer(c.answer[:0], answer.Records)
		return c.answer, ""
	case x.Length > 0 && len(answer.Records[0]) != x.Length:
		return nil, fmt.Sprintf("gave a record of %d bytes, but those of its file have %d", len(answer.Records[0]), x.Length)
	case len(answer.Records[0]) > longestFound:
		return nil, fmt.Sprintf("gave a record of more than %d bytes", longestFound)
	}
	return answer.Records[0], ""
}

// store gives a row its answer.
func (c *call) store(row int, code exit.Code, value []byte) {
	switch {
	case code == exit.Disable:
		c.disabling.Set(row)
	case code == exit.Skip && c.Expr.Exit.Kind == exit.Lookup:
		c.skipped.Set(row)
	}
	// A write exit may have given records before it disabled the view.
	if code == exit.OK || len(value) > 0 {
		c.Vector.SetBytes(row, value)
	} else {
		c.Vector.SetEmpty(row)
	}
}

// searchByExit runs the row that calls a lookup exit. A record that the exit skips takes neither branch,
// and is offered to no later view. A record at which the exit disables the view goes on to later views.
func (m *machine) searchByExit(s *step, rows *vector.Mask) {
	m.worker.caller = s.caller()
	s.node.Need(rows)
	s.join.made.Add(rows)
	if remaining := m.selectionOf(s.call.remaining(rows)); remaining != nil {
		m.split(s, remaining)
	}
	if s.call.skipped.Any() && m.offered != nil {
		m.offered = m.selectionOf(m.offered.Without(&s.call.skipped))
	}
}

// caller returns the ID of the row's view, or 0 if the row loads a table.
func (s *step) caller() views.ViewID {
	if s.row.View == nil {
		return 0
	}
	return s.row.View.ID
}

// remaining returns those of some rows that the view goes on with after the call.
func (c *call) remaining(rows *vector.Mask) vector.Mask {
	c.begin()
	remaining := rows.Without(&c.skipped)
	remaining.Remove(&c.disabling)
	return remaining
}

// countCall counts the records that an exit has skipped at a row, and disables the view if the exit has said to.
func (m *machine) countCall(s *step) {
	c, events := s.call, m.worker.tally.events
	c.begin()
	subject := fmt.Sprintf("view %s, exit %s", s.row.View.Name, c.Expr.Exit.Name)
	if rows := s.block.rows.And(&c.skipped); rows.Any() {
		events.add(eventKey{control.SkippedByExit, subject, "the exit skipped the record, for later views too"}, eventTally{int64(rows.Count()), m.placeOf(rows.First())})
	}
	if rows := s.block.rows.And(&c.disabling); rows.Any() {
		events.add(eventKey{control.MainframeRule, subject, "the exit disabled the view, whose output lacks the later records"}, eventTally{1, m.placeOf(rows.First())})
		m.worker.phase.limits.reached[s.row.View] = true
	}
}

// answerIn returns the node of the lookup exit's record that a faulty value is read from, or nil if it is read from no such record.
func answerIn(n *compute.Node) *compute.Node {
	for len(n.Args) > 0 && n.Expr.Op != views.OpExit && n.Expr.Op != views.OpLookup {
		if n.Expr.Op == views.OpChoose {
			n = n.Args[1]
		} else {
			n = n.Args[0]
		}
	}
	if n.Expr.Exit.Kind != exit.Lookup {
		return nil
	}
	return n
}
