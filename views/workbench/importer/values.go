package importer

import (
	"fmt"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// term rewrites a value of logic text.
func (b *branch) term(e logictext.Expr) term {
	switch e := e.(type) {
	case *logictext.Number:
		return numeral(e.Text)
	case *logictext.String:
		if e.Hex {
			return term{text: fmt.Sprintf(`"\x%X"`, e.Text), kind: text, length: len(e.Text)}
		}
		return literal(e.Text)
	case *logictext.Name:
		return b.name(e)
	case *logictext.ColumnRef:
		return b.columnRef(e.Number)
	case *logictext.Cast:
		return b.cast(e)
	case *logictext.Date:
		return term{text: fmt.Sprintf("DATE(%q, %s)", e.Text, e.Layout), kind: date, code: e.Layout, constant: true}
	case *logictext.Clock:
		return term{text: e.String(), kind: date, code: e.Grain.Layout(), constant: true}
	case *logictext.Unary:
		x := b.numeric(b.term(e.X))
		x.stored = nil
		if e.Op == logictext.Subtract {
			x.text, x.looseness, x.reckoned = "-"+x.within(tight), tight, true
		}
		return x
	case *logictext.Call:
		return b.call(e)
	}
	return b.operation(e.(*logictext.Binary))
}

func (b *branch) name(e *logictext.Name) term {
	record, lookup := b.source.Record, ""
	if e.Lookup != "" {
		var path *export.Lookup
		path, lookup = b.lookup(e)
		if path == nil {
			return term{text: e.String()}
		}
		record = path.Target()
	}
	f := record.Field(e.Field)
	if f == nil || f.Faults != nil {
		return b.fail("%s has no sound field %s", record.Name, e.Field)
	}
	if f.Format.Usage == value.Edited && f.Format.Decimals == 0 && (b.onDisk || lookup != "") {
		b.differs("the edited field %s needs decimals if its text has any, which z/OS finds for itself", f.Name)
	}
	if lookup != "" {
		return b.fieldFound(lookup, f)
	}
	return b.field(f)
}

var castNames = map[value.Usage]string{
	value.Text: "ALPHA", value.Zoned: "ZONED", value.Packed: "PACKED", value.Binary: "BINARY", value.BCD: "BCD",
	value.Edited: "EDITED", value.Masked: "MASKED", value.SortablePacked: "PSORT", value.SortableBinary: "BSORT",
}

func (b *branch) cast(e *logictext.Cast) term {
	x := b.term(e.X)
	if x.stored == nil {
		return b.fail("%s has a cast, and is not a field", x.text)
	}
	if e.NoDate {
		x = x.undated()
	}
	if e.Usage == nil {
		return x
	}
	f := *x.stored
	f.Usage = *e.Usage
	return x.recast(castNames[f.Usage], f)
}

func (b *branch) call(e *logictext.Call) term {
	switch e.Function {
	case logictext.Current:
		return b.term(e.Args[0])
	case logictext.Prior:
		x := b.term(e.Args[0])
		x.text = "PRIOR(" + x.text + ")"
		return x
	case logictext.All:
		return term{text: "ALL(" + b.term(e.Args[0]).text + ")", kind: text}
	case logictext.Repeat:
		x := b.term(e.Args[0])
		return term{text: fmt.Sprintf("REPEAT(%s, %d)", x.text, e.Counts[0]), kind: text, length: x.length * e.Counts[0]}
	case logictext.Left:
		return b.textual(e.Args[0]).part(1, e.Counts[0])
	case logictext.Right:
		// A pass file's RIGHT would pass over trailing blanks.
		x := b.textual(e.Args[0])
		return x.part(x.length-e.Counts[0]+1, e.Counts[0])
	case logictext.Substring:
		return b.textual(e.Args[0]).part(e.Counts[0], e.Counts[1])
	}
	x, y := b.term(e.Args[0]), b.term(e.Args[1])
	return term{text: fmt.Sprintf("%s(%s, %s)", e.Function, x.text, y.text), kind: number, lookedUp: x.lookedUp || y.lookedUp, reckoned: true}
}

func (b *branch) operation(e *logictext.Binary) term {
	if e.Op == logictext.Concatenate {
		x, y := b.textual(e.X), b.textual(e.Y)
		b.differs("& drops the trailing blanks of fields, and z/OS keeps them")
		return term{text: x.text + " & " + y.text, looseness: sum, kind: text, length: x.length + y.length, lookedUp: x.lookedUp || y.lookedUp}
	}
	x, y := b.numeric(b.term(e.X)), b.numeric(b.term(e.Y))
	z := term{kind: number, looseness: product, decimals: inexact, lookedUp: x.lookedUp || y.lookedUp, reckoned: true}
	switch e.Op {
	case logictext.Add, logictext.Subtract:
		z.looseness, z.decimals = sum, max(x.decimals, y.decimals)
	case logictext.Multiply:
		z.decimals = min(x.decimals+y.decimals, inexact)
	}
	z.text = fmt.Sprint(x.within(z.looseness), " ", e.Op, " ", y.within(z.looseness-1))
	return z
}

// numeric is a term as a number. Text is read as zoned.
func (b *branch) numeric(x term) term {
	x = x.undated()
	switch {
	case x.kind == text && x.constant:
		return numeral(strings.TrimSpace(strings.Trim(x.text, `"`)))
	case x.kind == text && x.stored != nil:
		x.text, x.kind = "<ZONED>"+x.text, number
	case x.kind == text || x.kind == date:
		return b.fail("%s is used as a number", x.text)
	}
	return x
}

func (b *branch) textual(e logictext.Expr) term {
	x := b.term(e).undated()
	if x.kind == number || x.kind == date {
		return b.fail("%s is used as text", x.text)
	}
	return x
}
