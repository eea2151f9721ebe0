package passfile

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
)

// positions says how the fields of a line of UTF-8 are found, where they may be counted in characters.
// An accent takes two bytes, and the program that padded the line counted either those or one character.
type positions struct {
	// stated is set by positions: characters. Otherwise each line is read in the way that gives it one of the layout's lengths.
	stated  bool
	lengths []int
}

// settlePositions leaves the file's positions nil if they are bytes.
func (f *file) settlePositions(root *copybook.Item) {
	key := f.spec.Positions
	if f.framing.Kind != records.Lines {
		f.misplaced(key.place, "positions", "format: lines")
	}
	if key.value == "characters" && f.framing.Layout.Binary {
		f.errorf(key.at, "packed and binary fields have no characters, so positions must be bytes")
	}
	if f.framing.Kind != records.Lines || f.framing.Charset != value.UTF8 || key.value == "bytes" || f.framing.Layout.Binary {
		return
	}
	f.positions = &positions{stated: key.given(), lengths: []int{root.Format.Length}}
	for _, record := range root.Children {
		if record.Overlaid {
			f.positions.lengths = append(f.positions.lengths, record.Format.Length)
		}
	}
	for it := range root.All() {
		it.Format.CountsCharacters = it.Format.Usage == value.Text
	}
}

const positionsInDoubt = "the line has characters of several bytes, and the layout's length neither in characters nor in bytes, " +
	"so this field could be in two places: give the file `positions: characters` if its columns line up in an editor, and otherwise `positions: bytes`"

// cut returns the bytes of a field. If padded is set, blanks stand for what a short line lacks.
func (p *positions) cut(line *views.Expr, field *field, padded bool) *views.Expr {
	offset, length := field.offset, field.format.Length
	routine := &views.Routine{Key: fmt.Sprint("characters", *p, offset, length, padded), Label: fmt.Sprintf("characters %d to %d", offset+1, offset+length)}
	routine.New = func() views.RoutineFunc {
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
			for _, listed := range rows {
				row, start := int(listed), offset
				if len(args) > 1 {
					start += int(args[1].Low[row])
				}
				text, sure := p.find(args[0].Bytes(row), start, start+length)
				if !sure {
					fault(row, positionsInDoubt)
				}
				room := dst.Room(row, len(text))
				if padded && len(text) < length {
					room = dst.Room(row, length)
					value.Fill(room, ' ')
				}
				copy(room, text)
			}
		}
	}
	args := []*views.Expr{line}
	if field.shift != nil {
		args = append(args, field.shift)
	}
	return views.Apply(routine, value.Type{Kind: value.KindBytes}, args...)
}

// find returns what a line has between two positions, and reports whether that is beyond doubt.
// It has more bytes than positions only if they are not blanks, so that equal text has equal bytes.
func (p *positions) find(line []byte, start, end int) (text []byte, sure bool) {
	inBytes := line[min(start, len(line)):min(end, len(line))]
	if isASCII(line[:min(end, len(line))]) || !p.stated && !utf8.Valid(line) {
		return inBytes, true
	}
	text = afterCharacters(line, start)
	text = text[:len(text)-len(afterCharacters(text, end-start))]
	trimmed := value.Trim(text, ' ')
	text = text[:max(len(trimmed), min(len(text), end-start))]
	byCharacters, byBytes := slices.Contains(p.lengths, utf8.RuneCount(line)), slices.Contains(p.lengths, len(line))
	switch {
	case p.stated || byCharacters && !byBytes:
		return text, true
	case byBytes && !byCharacters:
		return inBytes, true
	}
	return inBytes, bytes.Equal(trimmed, value.Trim(inBytes, ' '))
}

func afterCharacters(text []byte, n int) []byte {
	for ; n > 0 && len(text) > 0; n-- {
		_, size := utf8.DecodeRune(text)
		text = text[size:]
	}
	return text
}

// isASCII may load the slack after a vector's text.
func isASCII(text []byte) bool {
	if len(text) == 0 {
		return true
	}
	var all uint64
	words, whole := raw.Of(text), uint32(len(text)&^7)
	for at := uint32(0); at < whole; at += 8 {
		all |= words.Little(at)
	}
	return (all|words.Little(whole)&raw.FirstBytes(len(text)&7))&raw.HighBits == 0
}
