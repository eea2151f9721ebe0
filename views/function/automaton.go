package function

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// automaton says whether a regular expression matches, with one table lookup for each byte and in the
// text's own code page. Package regexp needs UTF-8, and takes five to ten times as long on a short field.
//
// It is a DFA built as the text needs it. A state is the set of the instructions of Go's compiled
// program that are waiting for the next character, and the sort of character that came before,
// which ^, $ and \b depend on. An automaton belongs to one thread.
type automaton struct {
	program *syntax.Prog
	// anchored is set if a match can begin only at the start of the text.
	anchored bool
	// runes is nil for UTF-8, in which only ASCII goes through the table.
	runes *[256]rune
	blank byte

	states []state
	byKey  map[string]stateID
	// next has a row for each state, with its successor for each byte. others has those for characters beyond ASCII.
	next   []stateID
	others map[[2]int32]stateID
	sifted [vector.Size]uint16
}

// stateID is where a state's row of the table starts.
type stateID int32

// No byte leads out of the first three states. unknown stands for a step that has not been worked out yet.
const (
	unknown stateID = iota * rowLength
	matched
	failed
	_
	start
)

const (
	rowLength = 256
	// mostStates bounds the table, at a megabyte. Past it the automaton forgets what it has built.
	mostStates = 1024
	// edge stands for a character before the start or after the end.
	edge rune = -1
)

type state struct {
	waiting []uint32
	before  rune
	// accepts says whether text that ends here matches.
	accepts bool
}

// newAutomaton takes an expression that is known to compile.
func newAutomaton(expression string, charset value.Charset) *automaton {
	program := compileProgram(expression)
	a := &automaton{program: program, anchored: program.StartCond()&syntax.EmptyBeginText != 0, runes: charset.Runes(), blank: charset.Blank()}
	a.forget()
	return a
}

func compileProgram(expression string) *syntax.Prog {
	tree, _ := syntax.Parse(expression, syntax.Perl)
	program, _ := syntax.Compile(tree.Simplify())
	return program
}

// forget leaves only the states up to start.
func (a *automaton) forget() {
	a.states, a.next, a.byKey, a.others = nil, a.next[:0], map[string]stateID{}, map[[2]int32]stateID{}
	for id := unknown; id < start; id += rowLength {
		a.states = append(a.states, state{accepts: id == matched})
		a.next = append(a.next, slices.Repeat([]stateID{id}, rowLength)...)
	}
	a.enter([]uint32{uint32(a.program.Start)}, edge)
}

// enter returns the ID of a state, which it adds if it is new.
func (a *automaton) enter(waiting []uint32, before rune) stateID {
	key, _ := binary.Append(nil, binary.LittleEndian, append(slices.Clip(waiting), uint32(before)))
	id, known := a.byKey[string(key)]
	if !known {
		id = stateID(len(a.next))
		s := state{waiting: waiting, before: before}
		_, s.accepts = a.advance(s, edge)
		a.byKey[string(key)], a.states = id, append(a.states, s)
		a.next = append(a.next, slices.Repeat([]stateID{unknown}, rowLength)...)
	}
	return id
}

// advance returns the instructions that wait once a character has been read, or reports that a match ends before it.
func (a *automaton) advance(from state, r rune) (waiting []uint32, ends bool) {
	context, seen := syntax.EmptyOpContext(from.before, r), make([]bool, len(a.program.Inst))
	for pending := slices.Clone(from.waiting); len(pending) > 0; {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[at] {
			continue
		}
		seen[at] = true
		switch inst := &a.program.Inst[at]; inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				pending = append(pending, inst.Out)
			}
		default:
			if inst.MatchRune(r) {
				waiting = append(waiting, inst.Out)
			}
		}
	}
	if !a.anchored {
		waiting = append(waiting, uint32(a.program.Start))
	}
	slices.Sort(waiting)
	return slices.Compact(waiting), false
}

// learn works out where the first character of some text leads, and returns that with the character's length.
func (a *automaton) learn(from stateID, text []byte) (to stateID, size int) {
	r, size := utf8.DecodeRune(text)
	if a.runes != nil {
		r, size = a.runes[text[0]], 1
	} else if to, known := a.others[[2]int32{int32(from), r}]; known {
		return to, size
	}
	s := a.states[from/rowLength]
	if len(a.states) >= mostStates || len(a.others) >= 16*mostStates {
		a.forget()
		from = a.enter(s.waiting, s.before)
	}
	switch waiting, ends := a.advance(s, r); {
	case ends:
		to = matched
	case len(waiting) == 0:
		to = failed
	case syntax.IsWordChar(r):
		to = a.enter(waiting, 'a')
	case r == '\n':
		to = a.enter(waiting, r)
	default:
		to = a.enter(waiting, ' ')
	}
	if a.runes != nil || r < utf8.RuneSelf {
		a.next[int(from)+int(text[0])] = to
	} else {
		a.others[[2]int32{int32(from), r}] = to
	}
	return to, size
}

// matches takes one text through the table, and works out the steps that it lacks.
func (a *automaton) matches(text []byte) bool {
	at := start
	for len(text) > 0 && at >= start {
		to, size := a.next[int(at)+int(text[0])], 1
		if to == unknown {
			to, size = a.learn(at, text)
		}
		at, text = to, text[size:]
	}
	return a.states[at/rowLength].accepts
}

// test is the automaton as a kernel. It sifts the rows by their first byte, and walks the rest four at a time:
// one row's steps must wait for each other, but not for another's.
func (a *automaton) test(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
	text := args[0]
	possible := a.sift(dst, text, rows)
	for some := range slices.Chunk(possible.Rows(&a.sifted), 4) {
		var starts, lengths [4]uint32
		for i, row := range some {
			starts[i] = text.Start[row%vector.Size]
			lengths[i] = uint32(len(trim(text.Data[starts[i]:][:text.Len[row%vector.Size]], a.blank)))
		}
		reached := walk(a.next, raw.Of(text.Data), &starts, &lengths)
		for i, row := range some {
			dst.Low[row%vector.Size] = raw.One[int64](a.states[reached[i]/rowLength].accepts)
		}
		for i, row := range some { // afterwards, since learning may renumber the states
			if reached[i] == unknown {
				dst.Low[row] = raw.One[int64](a.matches(text.Data[starts[i]:][:lengths[i]]))
			}
		}
	}
}

// sift gives all the rows 0, and returns those that their first byte does not rule out.
//
//go:noinline
func (a *automaton) sift(dst, text *vector.Vector, rows vector.Rows) vector.Mask {
	var possible vector.Flags
	data, first := raw.Of(text.Data), (*[rowLength]stateID)(a.next[start:])
	blankMatches := a.states[start/rowLength].accepts
	for _, row := range rows {
		i := row % vector.Size
		dst.Low[i] = 0
		possible.Set(i, blankMatches || first[*data.Byte(text.Start[i])] != failed)
	}
	return possible.Mask()
}

// walk returns the states that four texts lead to.
//
//go:noinline
func walk(next []stateID, data raw.Bytes, starts, lengths *[4]uint32) [4]stateID {
	step := func(from stateID, text int, i uint32) stateID {
		to := next[from+stateID(*data.Byte(starts[text] + min(i, lengths[text])))]
		return from ^ (from^to)&-raw.One[stateID](i < lengths[text])
	}
	a, b, c, d := start, start, start, start
	i := uint32(0)
	for shortest := min(lengths[0], lengths[1], lengths[2], lengths[3]); i < shortest && a|b|c|d > failed|matched; i++ {
		a, b = next[a+stateID(*data.Byte(starts[0] + i))], next[b+stateID(*data.Byte(starts[1] + i))]
		c, d = next[c+stateID(*data.Byte(starts[2] + i))], next[d+stateID(*data.Byte(starts[3] + i))]
	}
	for longest := max(lengths[0], lengths[1], lengths[2], lengths[3]); i < longest && a|b|c|d > failed|matched; i++ {
		a, b, c, d = step(a, 0, i), step(b, 1, i), step(c, 2, i), step(d, 3, i)
	}
	return [4]stateID{a, b, c, d}
}
