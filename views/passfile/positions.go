package passfile

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
)

// positions says how the fields of a line of UTF-8 are found, where they may be counted in characters.
// An accent takes two bytes, and the program that padded the line counted either those or one character.
type positions struct {
	// stated is set by positions: characters. Otherwise each line is read in the way that gives it one of the layout's lengths.
	stated  bool
	lengths []int
	// plain is plainLength of the line, which all fields share.
	plain *views.Expr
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
	routine := &views.Routine{
		Key:   fmt.Sprintln("characters", field.label(), p.stated, p.lengths, offset, length, padded),
		Label: fmt.Sprintf("characters %d to %d", offset+1, offset+length), Cuts: true,
	}
	routine.New = func() views.RoutineFunc {
		uneven := false                 // Decoders are quickest on one length, so that is claimed until a row has another.
		borrowing := field.shift == nil // The field stays in its line, uncopied, until a line is short or has an accent.
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
			lines, plain := args[0], args[1].Low
			if borrowing {
				if borrowing = borrowField(dst, lines, plain, rows, offset, length); borrowing {
					return
				}
				// An earlier call may have given other rows of this batch, so their text keeps its place.
				dst.Data = nil
				at := dst.Reserve(len(lines.Data))
				copy(dst.Data[at:], lines.Data)
			}
			at := dst.Reserve(len(rows)*length + vector.Slack)
			for _, listed := range rows {
				row, start := int(listed%vector.Size), offset
				if len(args) > 2 {
					start += int(args[2].Low[row])
				}
				line := lines.Bytes(row)
				if start+length <= int(plain[row]) {
					vector.CopyText(dst.Data[at:], line[start:][:length])
					dst.Start[row], dst.Len[row] = uint32(at), uint32(length)
					at += length
					continue
				}
				text, sure := p.find(line, start, start+length)
				if !sure {
					fault(row, positionsInDoubt)
				}
				size := len(text)
				if padded {
					size = max(size, length)
				}
				value.Left.Place(dst.Room(row, size), text, ' ')
				uneven = uneven || size != length
			}
			if dst.Fixed = length; uneven {
				dst.Fixed = 0
			}
		}
	}
	if p.plain == nil {
		p.plain = views.Apply(plainLength(uint32(slices.Max(p.lengths))), value.Type{Kind: value.KindNumber, Digits: 9}, line)
	}
	args := []*views.Expr{line, p.plain}
	if field.shift != nil {
		args = append(args, field.shift)
	}
	return views.Apply(routine, value.Type{Kind: value.KindBytes}, args...)
}

// borrowField points dst at a field's bytes in the lines, and reports whether the field is within the plain length of them all.
func borrowField(dst, lines *vector.Vector, plain *[vector.Size]int64, rows vector.Rows, offset, length int) bool {
	shortest := int64(offset + length)
	from, starts, lengths := lines.Start, dst.Start, dst.Len
	for _, listed := range rows {
		row := listed % vector.Size
		starts[row], lengths[row] = from[row]+uint32(offset), uint32(length)
		shortest = min(shortest, plain[row])
	}
	dst.Data, dst.Fixed = lines.Data, length
	return shortest == int64(offset+length)
}

// plainLength counts the bytes of a line before the first that is not ASCII, up to a limit.
// Fields that end within those bytes are where they seem to be.
func plainLength(limit uint32) *views.Routine {
	count := func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
		text, starts, lengths, plain := raw.Of(args[0].Data), args[0].Start, args[0].Len, dst.Low
		for _, listed := range rows {
			// The last words may take in bytes after the line.
			row := listed % vector.Size
			line, length, at := text.From(int(starts[row])), min(lengths[row], limit), uint32(0)
			for at < length && (line.Little(at)|line.Little(at+8)|line.Little(at+16)|line.Little(at+24))&raw.HighBits == 0 {
				at += 32
			}
			for ; at < length; at += 8 {
				if high := line.Little(at) & raw.HighBits; high != 0 {
					at += uint32(bits.TrailingZeros64(high) / 8)
					break
				}
			}
			plain[row] = int64(min(at, length))
		}
	}
	return &views.Routine{Key: fmt.Sprint("plain length ", limit), Label: "bytes before the first accent", New: func() views.RoutineFunc { return count }}
}

// find returns what a line has between two positions, and reports whether that is beyond doubt.
// It has more bytes than positions only if they are not blanks, so that equal text has equal bytes.
func (p *positions) find(line []byte, start, end int) (text []byte, sure bool) {
	inBytes := line[min(start, len(line)):min(end, len(line))]
	characters := utf8.RuneCount(line)
	if characters == len(line) || !p.stated && !utf8.Valid(line) {
		return inBytes, true
	}
	text = afterCharacters(line, start)
	text = text[:len(text)-len(afterCharacters(text, end-start))]
	trimmed := value.Trim(text, ' ')
	text = text[:max(len(trimmed), min(len(text), end-start))]
	byCharacters, byBytes := slices.Contains(p.lengths, characters), slices.Contains(p.lengths, len(line))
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
