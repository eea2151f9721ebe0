package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// longestExpression limits a column's expression, which can double each time that a COL.n is replaced by another expression.
const longestExpression = 100_000

// term rewrites a value of logic text.
func (b *branch) term(e logictext.Expr) term {
	switch e := e.(type) {
	case *logictext.Number:
		return numeral(e.Text)
	case *logictext.String:
		return b.string(e)
	case *logictext.Name:
		return b.name(e)
	case *logictext.ColumnRef:
		return b.bounded(b.readColumn(e.Number))
	case *logictext.Cast:
		return b.cast(e)
	case *logictext.Date:
		return b.dateConstant(e.Text, e.Layout)
	case *logictext.Clock:
		return clock(e)
	case *logictext.Unary:
		return b.signed(e)
	case *logictext.Call:
		return b.call(e)
	}
	if operation := e.(*logictext.Binary); operation.Op != logictext.Concatenate {
		return b.bounded(b.arithmetic(operation))
	}
	return b.bounded(b.concatenation(e))
}

func (b *branch) bounded(x term) term {
	if len(x.text) > longestExpression {
		return b.fail("its logic would be more than %d characters long", longestExpression)
	}
	return x
}

func (b *branch) string(e *logictext.String) term {
	if !e.Hex {
		x := literal(e.Text)
		if e.Text == "" {
			x.value, x.format.Length, x.full = " ", 1, false // To GenevaERS it is a blank.
		}
		return x
	}
	x := literal(cmp.Or(string(zos.Charset.AppendUTF8(nil, []byte(e.Text))), " "))
	if x.isHex = true; x.text == x.hex() && b.input.file == nil {
		return b.fail("%s is no text, and a view's rows have no bytes", x.text)
	}
	return x
}

func (b *branch) name(e *logictext.Name) term {
	record, lookup := b.source.Record, (*lookup)(nil)
	if e.Lookup != "" {
		if lookup = b.lookup(e); lookup == nil {
			return term{text: e.String()}
		}
		record = lookup.file.record
	}
	f := record.Field(e.Field)
	switch {
	case f == nil || f.Faults != nil:
		return b.fail("%s has no valid field %s", record.Name, e.Field)
	case lookup != nil:
		return b.fieldFound(lookup, f)
	}
	return b.field(f)
}

// field reads some bytes of the branch's input: a field of its layout, or of any other.
func (b *branch) field(f *export.Field) term {
	if b.input.file != nil {
		return b.fieldOf(b.input.file, f)
	}
	return b.piped(b.input.feeder, f)
}

var castNames = map[value.Usage]string{
	value.Text: "ALPHA", value.Zoned: "ZONED", value.Packed: "PACKED", value.Binary: "BINARY", value.BCD: "BCD",
	value.Edited: "EDITED", value.Masked: "ZONED", value.SortablePacked: "PSORT", value.SortableBinary: "BSORT",
}

func (b *branch) cast(e *logictext.Cast) term {
	x := b.term(e.X)
	if x.kind == unknown {
		return x
	}
	x, f := undated(x), x.format
	if e.NoDate {
		f.Date = ""
	}
	if e.Usage == nil || *e.Usage == f.Usage {
		x.format = f
		return x
	}
	f.Usage, f.Mask = *e.Usage, ""
	if !x.isField {
		return b.read([]term{*cmp.Or(x.origin, &x)}, 0, f)
	}
	if f.Usage == value.Edited || f.Usage == value.Binary && x.format.Usage == value.Text {
		b.differs("the cast of %s may read its sign or its decimals otherwise than z/OS does", x.text)
	}
	return recast(x, f)
}

// recast reads a field's bytes in another format.
func recast(x term, f value.Format) term {
	y := derive(number, "<%s>%s", castNames[f.Usage], x)
	switch y.isField = true; {
	case f.Usage == value.Text:
		y.kind = text
	case x.format.Usage != value.Text:
		y.decimals = f.Decimals
	case f.Decimals > 0: // Text is declared without its decimals.
		y = y.shifted(-f.Decimals)
	}
	y.format = f
	return y
}

func (b *branch) call(e *logictext.Call) term {
	switch e.Function {
	case logictext.Current:
		return b.term(e.Args[0])
	case logictext.Prior:
		return b.prior(b.term(e.Args[0]))
	case logictext.All, logictext.Repeat:
		x := b.term(e.Args[0])
		if x.form = filler; x.kind == unknown || e.Function == logictext.All {
			return x
		}
		if e.Counts[0] > export.MaxLength/x.format.Length {
			return b.fail("REPEAT makes text that is too long")
		}
		return x.filled(x.format.Length * e.Counts[0])
	case logictext.Left, logictext.Right, logictext.Substring:
		return b.substring(e)
	}
	x := derive(number, "%s(%s, %s)", e.Function, b.day(b.term(e.Args[0])), b.day(b.term(e.Args[1])))
	x.form = result
	return x
}

func (b *branch) prior(x term) term {
	if b.input.file == nil {
		b.differs("PRIOR of %s need not be the record that z/OS had from the pipe before", x.text)
	}
	x.text, x.origin = "PRIOR("+x.text+")", nil
	return x
}

// substring is LEFT, RIGHT or SUBSTR, which on z/OS count trailing blanks.
func (b *branch) substring(e *logictext.Call) term {
	x := b.textual(e.Args[0])
	skip, length := 0, e.Counts[len(e.Counts)-1]
	switch e.Function {
	case logictext.Right:
		skip = x.format.Length - length
	case logictext.Substring:
		skip = e.Counts[0] - 1
	}
	switch {
	case x.kind == unknown:
		return x
	case skip < 0 || length < 1 || skip+length > x.format.Length:
		return b.fail("%s reaches outside its text, which has %d bytes", e.Function, x.format.Length)
	}
	x = x.part(skip, length).sized(length)
	x.pieces = nil
	return x
}

func (b *branch) concatenation(e logictext.Expr) term {
	var pieces []term
	var gather func(logictext.Expr)
	gather = func(e logictext.Expr) {
		if joint, ok := e.(*logictext.Binary); ok && joint.Op == logictext.Concatenate {
			gather(joint.X)
			gather(joint.Y)
		} else if s, ok := e.(*logictext.String); !ok || s.Text != "" {
			pieces = append(pieces, b.textual(e))
		}
	}
	if gather(e); pieces == nil {
		return literal(" ")
	}
	x := joined(pieces...)
	x.form, x.pieces = item, pieces
	return x
}

// textual rewrites an operand that must be text.
func (b *branch) textual(e logictext.Expr) term {
	switch x := b.term(e); {
	case x.form == dateFunction:
		return b.spell(x, x.format.Date)
	case x.kind != unknown && !x.isText():
		return b.fail("%s is used as text", x.text)
	default:
		return b.characters(x)
	}
}

func (b *branch) signed(e *logictext.Unary) term {
	x := b.term(e.X)
	switch {
	case x.isNumeral() && e.Op == logictext.Subtract:
		return numeral(strings.TrimPrefix("-"+x.text, "--"))
	case x.isNumeral():
		return x
	}
	x = b.numeric(x)
	y := derive(number, "%s", x.asOperand(primary))
	if e.Op == logictext.Subtract {
		y.text = "-" + y.text
	}
	y.form, y.decimals, y.recurring = result, x.decimals, x.recurring
	return y
}

func (b *branch) arithmetic(e *logictext.Binary) term {
	x, y := b.numeric(b.term(e.X)), b.numeric(b.term(e.Y))
	precedence, decimals, recurring := product, inexact, x.recurring || y.recurring
	// z/OS rounds each quotient to 34 digits, and a pass file keeps it exact. The results
	// can differ only if a later step cancels the recurring digits, as in 1 / 3 * 3.
	var cancels bool
	switch e.Op {
	case logictext.Add, logictext.Subtract:
		precedence, decimals, cancels = sum, max(x.decimals, y.decimals), x.recurring && y.recurring
	case logictext.Multiply:
		decimals, cancels = min(x.decimals+y.decimals, inexact), recurring && !hasOnlyTwosAndFives(x) && !hasOnlyTwosAndFives(y)
	default:
		cancels, recurring = y.recurring, x.recurring || !hasOnlyTwosAndFives(y)
	}
	if cancels {
		b.differs("z/OS rounds a quotient to 34 digits before it goes on, so a result that is exactly half-way can round the other way")
	}
	z := derive(number, "%s %s %s", x.asOperand(precedence), e.Op, y.asOperand(precedence-1))
	z.form, z.precedence, z.decimals, z.recurring = result, precedence, decimals, recurring
	return z
}

// hasOnlyTwosAndFives reports whether a term is a constant, such as 100 or 0.25, that divides any number without recurring.
func hasOnlyTwosAndFives(x term) bool {
	digits, _, _ := value.ParseDecimal(x.value)
	n, narrow := digits.Abs().Int64()
	if !x.isNumeral() || !narrow || n == 0 {
		return false
	}
	for _, factor := range []int64{2, 5} {
		for n%factor == 0 {
			n /= factor
		}
	}
	return n == 1
}

// numeric is a term as a number. Text is read as zoned, and a string as an edited number.
func (b *branch) numeric(x term) term {
	if x.form == dateFunction {
		x = b.spell(x, x.format.Date)
	}
	x = undated(x)
	f := x.format
	switch {
	case x.kind != text:
		return x
	case x.form != item:
		stored, _ := zos.Charset.AppendEncoded(nil, []byte(x.value))
		n, scale, err := zos.ParseEdited(stored)
		if err != nil {
			return b.fail("%v", err)
		}
		return numeral(string(value.AppendDecimal(nil, n, scale)))
	case x.isField:
		zoned := f
		zoned.Usage = value.Zoned
		x = recast(x, zoned)
	default:
		x = derive(number, "NUMBER(%s, 0)", x).shifted(-f.Decimals)
	}
	x.format = f
	return x
}

// characters is the bytes of an item or a string as text. A number has them only if it is stored in characters.
func (b *branch) characters(x term) term {
	if x.origin != nil {
		y := b.characters(*x.origin)
		y.format = x.format
		return y
	}
	x = undated(x)
	f := x.format
	var y term
	switch {
	case x.kind != number:
		return x
	case !slices.Contains([]value.Usage{value.Text, value.Zoned, value.Edited, value.Masked}, f.Usage) && f.Mask == "":
		return b.fail("the bytes of %s are read as text, and it is %s", x.text, f.Usage)
	case x.isField:
		return recast(x, textOf("", f.Length).format)
	case f.Mask != "":
		y = derive(text, `LPAD(TEXT(%s, "%s"), %d, " ")`, x, f.Mask.Picture(f.Length).Mask(), f.Length)
		if f.Mask.SignFollows() { // Where there is no sign, a blank follows.
			y = derive(text, `LPAD(TEXT(%s, "%s"), CASE WHEN %s < 0 THEN %d ELSE %d END, " ")`, x, f.Mask.Picture(f.Length).Mask(), x, f.Length, f.Length-1)
		}
	default:
		x.decimals = f.Decimals
		y = derive(text, `LPAD(TEXT(%s), %d, "0")`, x.shifted(f.Decimals), f.Length)
	}
	b.forbidSign(x)
	if x.digitsUnknown != "" {
		b.differs("%s is read as text, and %s", x.text, x.digitsUnknown)
	}
	return y.sized(f.Length)
}
