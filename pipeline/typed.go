package pipeline

import (
	"iter"
	"maps"
	"reflect"
	"slices"

	"github.com/onepass/onepass/pipeline/internal/gorows"
)

// Source gives a file of a pass file its rows, as structs, in place of its paths. See [Pass.Sources].
//
// Each exported field of the struct fills the file's field of the same name, where case, _, - and blanks
// do not count. The tag `onepass:"name"` gives another name, and `onepass:"-"` leaves the field out.
// The struct must have every field that the pass reads.
//
//	the file's field   the struct's
//	text               a string, an integer, or an encoding.TextMarshaler
//	number             a Decimal, an integer, or a string or TextMarshaler that spells a decimal; never a float
//	date or time       a time.Time, as its own clock shows it, less any parts that the field lacks
//
// A pointer to any of these is empty where it is nil. A number is never rounded, nor text cut: one that does not fit is an error.
type Source struct{ rows gorows.Source }

// FromSlice returns the source whose rows are the slice's.
func FromSlice[T any](rows []T) Source {
	return FromSeq(func(yield func(T, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	})
}

// FromSeq returns the source whose rows an iterator yields. An error from it fails the run, and nothing is published.
//
// A run ranges over it at most once, on a goroutine of its own, and does not return before the iterator has.
// So an iterator that waits for its rows should give up when the run's context is cancelled.
func FromSeq[T any](rows iter.Seq2[T, error]) Source {
	return Source{gorows.Source{Row: reflect.TypeFor[T](), Range: func(visit func(reflect.Value) error) (err error) {
		current := new(T)
		row := reflect.ValueOf(current).Elem()
		for *current, err = range rows {
			if err == nil {
				err = visit(row)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}}}
}

// Sink takes the rows of a view of a pass file, as structs. See [Pass.Sinks].
//
// It gets them in the view's order, without total lines, and only once the whole run is known to be in balance.
// They are counted and added up again on the way, for the report's Handovers. The outputs are published after the last row.
//
// The struct's fields are matched with the view's columns as a [Source]'s are with a file's fields. It need not have them all.
//
//	the column     the struct's field
//	text           a string, in UTF-8 and without trailing blanks
//	number         a Decimal or, if it has no decimals, an integer; never a float
//	date or time   a time.Time in UTC; a time of day falls on 1 January 1970
//	float          a float64
//
// Any column can also fill a string or an encoding.TextUnmarshaler, with a date in ISO 8601.
// An empty value leaves a pointer nil and a string blank, and is an error for any other type.
type Sink struct{ rows gorows.Sink }

// ToFunc returns the sink that calls a function with each row, on the goroutine that called Run or Format.
// An error from it fails the run, and nothing is published.
func ToFunc[T any](take func(row T) error) Sink {
	return Sink{gorows.Sink{Row: reflect.TypeFor[T](), Take: func(row reflect.Value) error { return take(*row.Addr().Interface().(*T)) }}}
}

// ToSlice returns the sink that appends each row to a slice.
func ToSlice[T any](rows *[]T) Sink {
	return ToFunc(func(row T) error {
		*rows = append(*rows, row)
		return nil
	})
}

func sortedNames[T any](byName map[string]T) []string { return slices.Sorted(maps.Keys(byName)) }
