package parquet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
)

// Column is a column of a Parquet file.
type Column struct {
	// Name has a dot after the name of each structure that the column lies in.
	Name string
	// Type is that of text, a number, a date or a real. A truth value is the text true or false.
	Type value.Type
	// Unreadable says what the column is, if it is one that cannot be read, such as "a list or a map".
	Unreadable string

	physical format.Type
	// width is the bytes of a stored value, or 0 if each follows its length. A truth value counts as 1.
	width int
	// level is the definition level of a value that is not null.
	level int32
	// nanos is the length of a time's unit, in nanoseconds.
	nanos int64
	// allNull marks a column whose writer knew no type for it, as it had no values.
	unsigned, uuid, allNull bool
}

var physicalWidths = map[format.Type]int{format.Boolean: 1, format.Int32: 4, format.Int64: 8, format.Int96: 12, format.Float: 4, format.Double: 8}

// spanned reports whether stored values are runs of bytes, rather than words.
func (c *Column) spanned() bool {
	return c.physical == format.ByteArray || c.physical == format.FixedLenByteArray || c.physical == format.Int96
}

// describe settles the column's type from its element of the schema.
func (c *Column) describe(e *format.SchemaElement) {
	c.physical, c.width = e.Type.V, physicalWidths[e.Type.V]
	c.Type = value.Type{Kind: value.KindText}
	sound := true
	switch c.physical {
	case format.Int32:
		c.Type = value.Type{Kind: value.KindNumber, Digits: 10}
	case format.Int64:
		c.Type = value.Type{Kind: value.KindNumber, Digits: 19}
	case format.Int96:
		c.Type = value.Type{Kind: value.KindDate, Grain: value.MicroMoment}
	case format.Float, format.Double:
		c.Type = value.Type{Kind: value.KindReal}
	case format.FixedLenByteArray:
		c.width = int(e.TypeLength.V)
		sound = 0 < c.width && c.width <= records.MaxLength
	case format.Boolean, format.ByteArray:
	default:
		sound = false
	}
	integer := c.Type.Kind == value.KindNumber
	switch t := logicalType(e).(type) {
	case nil:
		sound = sound && (c.physical != format.FixedLenByteArray || c.width != 16) // Polars stores a 128-bit integer so.
	case *format.StringType, *format.EnumType, *format.JsonType:
	case *format.NullType:
		c.Type, c.allNull = value.Type{Kind: value.KindText}, true
	case *format.UUIDType:
		c.uuid, sound = true, c.width == 16
	case *format.IntType:
		c.unsigned, sound = !t.IsSigned, integer
		if c.unsigned && c.physical == format.Int64 {
			c.Type.Digits = 20
		}
	case *format.DecimalType:
		sound = sound && (integer || c.spanned() && c.physical != format.Int96) && 0 <= t.Scale && t.Scale <= min(t.Precision, value.MaxDigits) && t.Precision > 0
		c.Type = value.Type{Kind: value.KindNumber, Scale: int(t.Scale), Digits: min(int(t.Precision), value.MaxDigits)}
	case *format.DateType:
		c.Type, sound = value.Type{Kind: value.KindDate, Grain: value.Day}, integer
	case *format.TimestampType:
		c.Type, c.nanos = value.Type{Kind: value.KindDate, Grain: value.MicroMoment}, nanosIn(t.Unit)
		sound = integer && c.nanos > 0
	case *format.TimeType:
		c.Type, c.nanos = value.Type{Kind: value.KindDate, Grain: value.MicroClock}, nanosIn(t.Unit)
		sound = integer && c.nanos > 0
	default:
		sound = false
	}
	if !sound && c.Unreadable == "" {
		c.Unreadable = "of a type that is no text, number, date or time"
	}
	c.Type.Optional = true
}

// logicalType returns an element's logical type, or the one that its older converted type stands for.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return new(format.StringType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &format.IntType{IsSigned: true}
	}
	return new(format.BsonType) // like an interval, it is not read
}

func nanosIn(unit format.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 1e6
	case *format.MicroSeconds:
		return 1e3
	case *format.NanoSeconds:
		return 1
	}
	return 0
}

// Find returns the index of the column that a field reads, or -1. A name that no column has
// exactly may differ from one column's in case, and in blanks, hyphens, underscores and dots.
func Find(columns []Column, field records.Field) int {
	if field.Column > 0 {
		if field.Column > len(columns) {
			return -1
		}
		return field.Column - 1
	}
	if i := slices.IndexFunc(columns, func(c Column) bool { return c.Name == field.Header }); i >= 0 {
		return i
	}
	found, name := -1, separators.Replace(field.Header)
	for i := range columns {
		if strings.EqualFold(separators.Replace(columns[i].Name), name) {
			if found >= 0 && columns[found].Name != columns[i].Name {
				return -1
			}
			found = i
		}
	}
	return found
}

var separators = strings.NewReplacer(" ", "", "-", "", "_", "", ".", "")

// Columns returns the columns of the first of some files. Each number's type is wide enough for that column of them all.
func Columns(ctx context.Context, inputs store.Inputs, paths []string) ([]Column, error) {
	footers, err := readFooters(ctx, inputs, paths)
	if err != nil {
		return nil, err
	}
	columns := footers[0].columns
	for _, other := range footers[1:] {
		for i := range columns {
			j := i
			if j >= len(other.columns) || other.columns[j].Name != columns[i].Name {
				j = Find(other.columns, records.Field{Header: columns[i].Name})
			}
			if j >= 0 {
				columns[i].widen(&other.columns[j])
			}
		}
	}
	return columns, nil
}

func (c *Column) widen(other *Column) {
	switch a, b := c.Type, other.Type; {
	case c.allNull:
		c.Type, c.allNull = b, other.allNull
	case a.Kind == value.KindNumber && b.Kind == value.KindNumber:
		c.Type.Scale = max(a.Scale, b.Scale)
		c.Type.Digits = min(max(a.Digits-a.Scale, b.Digits-b.Scale)+c.Type.Scale, value.MaxDigits)
	case a.Kind == value.KindNumber && b.Kind == value.KindReal:
		c.Type = b // as when pandas has met a null among integers
	}
}

// readFooters reads a few at a time, because a store may be far away. An empty path has no rows.
func readFooters(ctx context.Context, inputs store.Inputs, paths []string) ([]*footer, error) {
	footers, faults := make([]*footer, len(paths)), make([]error, len(paths))
	var group errgroup.Group
	group.SetLimit(8)
	for i, path := range paths {
		if footers[i] = new(footer); path != "" {
			group.Go(func() error {
				footers[i], faults[i] = readFooter(ctx, inputs, path)
				return nil
			})
		}
	}
	_ = group.Wait() // The faults are kept apart, so that the first is always the same.
	return footers, cmp.Or(faults...)
}
