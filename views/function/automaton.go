package function

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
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
	// prefix is up to eight bytes with which every match starts. Most rows fail there, without a branch.
	prefix []byte

	states []state
	byKey  map[string]stateID
	// next has a row for each state, with its successor for each byte. others has those for characters beyond ASCII.
	next   []stateID
	others map[[2]int32]stateID
	sifted [vector.Size]uint16
}

// stateID is where a state's row of the table starts.
type stateID int32

const (
	rowLength = 256
	// These have no rows.
	unknown, matched, failed stateID = -1, -2, -3
	// mostStates bounds the table, at a megabyte. Past it the automaton forgets what it has built.
	mostStates = 1024
	// edge stands for a character before the start or after the end.
	edge rune = -1
)

type state struct {
	waiting []uint32
	before  rune
	// atEnd is matched or failed, for text that ends here.
	atEnd stateID
}

// newAutomaton takes an expression that is known to compile, and any text that all its matches start with.
func newAutomaton(expression string, charset value.Charset, prefix string) *automaton {
	tree, _ := syntax.Parse(expression, syntax.Perl)
	program, _ := syntax.Compile(tree.Simplify())
	a := &automaton{program: program, anchored: program.StartCond()&syntax.EmptyBeginText != 0, runes: charset.Runes(), blank: charset.Blank()}
	if stored, ok := charset.AppendEncoded(nil, []byte(prefix)); ok {
		a.prefix = stored[:min(len(stored), 8)]
	}
	a.forget()
	return a
}

// forget leaves only the first state, whose ID is 0.
func (a *automaton) forget() {
	a.states, a.next, a.byKey, a.others = nil, a.next[:0], map[string]stateID{}, map[[2]int32]stateID{}
	a.enter([]uint32{uint32(a.program.Start)}, edge)
}

// enter returns the ID of a state, which it adds if it is new.
func (a *automaton) enter(waiting []uint32, before rune) stateID {
	key, _ := binary.Append(nil, binary.LittleEndian, append(slices.Clip(waiting), uint32(before)))
	id, known := a.byKey[string(key)]
	if !known {
		id = stateID(len(a.next))
		s := state{waiting, before, failed}
		if _, ends := a.advance(s, edge); ends {
			s.atEnd = matched
		}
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

func (a *automaton) matches(text []byte) bool {
	at, next := stateID(0), a.next
	for i := 0; i < len(text); i++ {
		to := next[int(at)+int(text[i])]
		if to < 0 {
			if to == unknown {
				var size int
				to, size = a.learn(at, text[i:])
				i, next = i+size-1, a.next
			}
			if to < 0 {
				return to == matched
			}
		}
		at = to
	}
	return a.states[at/rowLength].atEnd == matched
}

// test is the automaton as a kernel.
func (a *automaton) test(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
	text := args[0]
	for _, row := range a.sift(dst, text, rows) {
		i := row % vector.Size
		dst.Low[i] = raw.One[int64](a.matches(value.Trim(text.Data[text.Start[i]:][:text.Len[i]], a.blank)))
	}
}

// sift gives all the rows 0, and returns those that may start with the prefix.
func (a *automaton) sift(dst, text *vector.Vector, rows vector.Rows) vector.Rows {
	var first [8]byte
	want, keep := first[:], raw.FirstBytes(copy(first[:], a.prefix))
	data, word, n := raw.Of(text.Data), binary.LittleEndian.Uint64(want), uint(0)
	for _, row := range rows {
		i := row % vector.Size
		dst.Low[i], a.sifted[n%vector.Size] = 0, i
		n += raw.One[uint](data.Little(text.Start[i])&keep == word)
	}
	return a.sifted[:n]
}
