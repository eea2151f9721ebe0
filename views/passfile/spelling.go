package passfile

import (
	"strings"

	"github.com/onepass/onepass/value"
)

// isNumberInText reports whether a format spells a number as people do, with no picture to say how.
func isNumberInText(format value.Format) bool {
	return (format.Usage == value.Numeral || format.Usage == value.Edited) && format.Picture == ""
}

// canBeEmpty reports whether `empty` applies to a format.
func canBeEmpty(format value.Format) bool {
	return format.Usage != value.National && format.Type().Kind != value.KindReal
}

// withSpelling gives a format those of a file's or a field's keys that apply to it.
func withSpelling(format value.Format, spec *spellingSpec) value.Format {
	if spec.Empty != nil && canBeEmpty(format) {
		format.Empty = ""
		for _, word := range spec.Empty {
			format.Empty = format.Empty.With(word.value)
		}
	}
	if !isNumberInText(format) {
		return format
	}
	if spec.Negative.usable() {
		format.Negative = strings.ToUpper(spec.Negative.value)
	}
	switch {
	case format.Decimals == 0:
	case spec.Point.value == "implied":
		format.NoPoint = value.ImpliedPoint
	case spec.Point.value == "written":
		format.NoPoint = value.WholeNumber
	}
	return format
}

// respell gives a format its field's own keys, which overrule the file's, and reports those that do not apply to it.
func (f *file) respell(format value.Format, spec *spellingSpec) value.Format {
	if !isNumberInText(format) {
		f.misplaced(spec.Negative.place, "negative", "type: number or edited")
		f.misplaced(spec.Point.place, "point", "type: number or edited")
	}
	if len(spec.Empty) > 0 && !canBeEmpty(format) {
		f.misplaced(spec.Empty[0].place, "empty", "fields other than national and float ones")
	}
	return withSpelling(format, spec)
}
