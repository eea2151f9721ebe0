package compute

import (
	"fmt"
	"sync"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Measure returns a function for records.Framing.Measure, which computes a record's length from fields at fixed
// offsets. A graph is slow on one record at a time, so the function caches the length for each value of those fields.
func Measure(length *views.Expr) func(data []byte) (int, error) {
	m := &measurer{record: vector.New(vector.Column{}), known: map[string]int{}}
	m.graph = NewGraph(Options{Leaf: func(n *Node) { n.Vector = m.record }})
	m.length = m.graph.Node(length)
	for part := range length.Parts() {
		if part.Op == views.OpSlice {
			m.fields, m.reach = append(m.fields, part), max(m.reach, part.Offset+part.Length)
		}
	}
	return m.measure
}

type measurer struct {
	// fields are the slices that the length reads, and reach is where the last of them ends.
	fields []*views.Expr
	reach  int

	mu     sync.Mutex
	graph  *Graph
	length *Node
	record *vector.Vector
	key    []byte
	known  map[string]int
}

func (m *measurer) measure(data []byte) (int, error) {
	const mostKnown = 1 << 16
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(data) < m.reach {
		// A short record may need only the first of the fields.
		if length, err := m.evaluate(data); err == nil {
			return length, nil
		}
		return m.reach, nil
	}
	m.key = m.key[:0]
	for _, field := range m.fields {
		m.key = append(m.key, data[field.Offset:][:field.Length]...)
	}
	if length, known := m.known[string(m.key)]; known {
		return length, nil
	}
	length, err := m.evaluate(data[:m.reach])
	if err == nil && len(m.known) < mostKnown {
		m.known[string(m.key)] = length
	}
	return length, err
}

func (m *measurer) evaluate(start []byte) (int, error) {
	row := vector.FirstMask(1)
	m.record.Reset()
	m.record.SetBytes(0, start)
	m.graph.Begin(&row)
	m.length.Need(&row)
	m.length.Use(&row)
	for _, fault := range m.graph.Faults() {
		return 0, fmt.Errorf("its length is unknown, because of %s: %s", fault.Node.Expr.Name, fault.Explain(0))
	}
	length := m.length.Vector.Int(0)
	if m.length.Vector.Empty.Has(0) || length.Sign() <= 0 || !length.Fits(9) {
		return 0, fmt.Errorf("`record_length` gives %s for a record that starts with hex %X: check it against the file",
			m.length.Vector.Show(value.Type{Kind: value.KindNumber}, 0), start[:min(len(start), 16)])
	}
	return int(length.Low), nil
}
