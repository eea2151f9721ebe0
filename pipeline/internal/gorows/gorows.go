// Package gorows lets a Go program give a pass its rows as structs, and take a view's rows as structs.
//
// Both directions first match the struct's members with the pass's names (this file), and refuse any
// member whose type could lose a digit. That happens before a record is read.
//
// Rows in (source.go) become a stream, which the run reads as it would standard input: JSON lines for a
// file that is declared as a table, and fixed records for any other (encode.go). So they are counted,
// checksummed, rejected and kept for a second reading by the same code as a file's records.
//
// Rows out (sink.go) are read from the store in which the run has kept the view's finished rows.
package gorows

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// tagKey is the key of the struct tag that gives a member another name, or "-" to leave it out.
const tagKey = "onepass"

// member is an exported field of a struct. It is called so here to tell it from a field of a file.
type member struct {
	name  string
	index []int
	// Type is that of its values. If optional is set, the member is a pointer to one, and nil stands for an empty value.
	reflect.Type
	optional bool
	// partner indexes the field or the column that it goes with.
	partner int
}

var timeType = reflect.TypeFor[time.Time]()

// matchMembers pairs each member of a struct with one of the names of the fields or columns, which is what they are.
func matchMembers(row reflect.Type, names []string, what string) (members []member, err error) {
	if row == nil || row.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a row must be a struct, not %v", row)
	}
	var leftOut [][]int
	for _, f := range reflect.VisibleFields(row) {
		tag := f.Tag.Get(tagKey)
		switch {
		case slices.ContainsFunc(leftOut, func(outer []int) bool { return slices.Equal(outer, f.Index[:min(len(outer), len(f.Index))]) }):
			continue
		case tag == "-":
			leftOut = append(leftOut, f.Index)
			continue
		case f.Anonymous && f.Type.Kind() == reflect.Pointer:
			return nil, fmt.Errorf("%v embeds the pointer %v: embed the struct itself", row, f.Type)
		case !f.IsExported() || f.Anonymous && f.Type.Kind() == reflect.Struct && tag == "":
			continue
		}
		m := member{name: f.Name, index: f.Index, Type: f.Type, optional: f.Type.Kind() == reflect.Pointer}
		if m.optional {
			m.Type = f.Type.Elem()
		}
		if m.partner, err = findName(cmp.Or(tag, f.Name), names, what); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		members = append(members, m)
	}
	if members == nil {
		return nil, fmt.Errorf("%v has no exported fields", row)
	}
	return members, nil
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// findName prefers the exact name, and otherwise ignores case and separators, so that AccountID finds ACCOUNT-ID.
func findName(wanted string, names []string, what string) (int, error) {
	if i := slices.Index(names, wanted); i >= 0 {
		return i, nil
	}
	alike := func(name string) bool {
		return strings.EqualFold(withoutSeparators.Replace(name), withoutSeparators.Replace(wanted))
	}
	i := slices.IndexFunc(names, alike)
	switch {
	case i < 0:
		hint := cmp.Or(views.DidYouMean(wanted, names), `name it in a tag, or leave it out with onepass:"-"`)
		return 0, fmt.Errorf("there is no %s %s (%s)", what, wanted, hint)
	case slices.ContainsFunc(names[i+1:], alike):
		return 0, fmt.Errorf("several %ss are spelled like %s: name one exactly, as in onepass:%q", what, wanted, names[i])
	}
	return i, nil
}

// mismatch says that a member's type does not suit the values of its partner.
func (m member) mismatch(partner string, t value.Type) error {
	suitable := "is text: use a string"
	switch {
	case t.Kind == value.KindNumber && t.Scale == 0:
		suitable = "is a whole number: use an integer or a pipeline.Decimal"
	case t.Kind == value.KindNumber:
		suitable = "is an exact number with decimals: use a pipeline.Decimal"
	case t.Kind == value.KindReal:
		suitable = "is a float: use a float64"
	case t.Kind == value.KindDate:
		suitable = "is a date or a time: use a time.Time"
	}
	return fmt.Errorf("%s is %v, but %s %s", m.name, m.Type, partner, suitable)
}

// implements reports whether a pointer to the member's value has the methods of I.
func implements[I any](m member) bool {
	return reflect.PointerTo(m.Type).Implements(reflect.TypeFor[I]())
}

func (m member) isSigned() bool   { return reflect.Zero(m.Type).CanInt() }
func (m member) isUnsigned() bool { return reflect.Zero(m.Type).CanUint() }
