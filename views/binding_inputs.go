package views

import (
	"cmp"
	"fmt"
	"strings"
)

// BoundInput is a binding of an input, with its place among the other bindings of that name.
type BoundInput struct {
	Binding
	// Concatenation is as in records.Partition.
	Concatenation int
}

// BindingsOf returns the bindings that have a name, in any letter case, or nil.
func BindingsOf(bindings []Binding, name string) (found []Binding) {
	for _, b := range bindings {
		if strings.EqualFold(b.Name, name) {
			found = append(found, b)
		}
	}
	return found
}

// BindInputs groups the bindings of one input into concatenations. Those that do not say are concatenated if byDefault is set.
// A later file of a concatenation is read as the one before it, unless it states the same for itself.
func BindInputs(bindings []Binding, byDefault bool) (inputs []BoundInput, err error) {
	concatenations := 0
	for i, b := range bindings {
		inputs = append(inputs, BoundInput{Binding: b})
		if !*cmp.Or(b.Concatenate, &byDefault) {
			continue
		}
		input, before := &inputs[i], &inputs[max(i-1, 0)]
		if before.Concatenation == 0 {
			concatenations++
			before.Concatenation = concatenations
		}
		input.Concatenation = before.Concatenation
		input.Binding = b.Like(before.Binding)
		switch {
		case b.Path == "":
		case before.Path == "":
			err = fmt.Errorf("--dd %s: z/OS reads nothing after a DUMMY in a concatenation: leave out either the DUMMY or %s", b.Name, b.Path)
		case !input.FramedLike(before.Binding):
			err = fmt.Errorf("--dd %s: %s and %s are concatenated, so they must have one record format: state it on the first alone", b.Name, before.Path, b.Path)
		}
	}
	return inputs, err
}

// CheckReplacing refuses the first binding of a name, which takes the place of the paths that were given earlier,
// if it is NAME+=PATH. That reads as adding to them.
func (b Binding) CheckReplacing(earlier string) error {
	if b.Concatenate == nil || !*b.Concatenate {
		return nil
	}
	return fmt.Errorf("%s+=%s would replace what %s gives for %[1]s, not add to it: bind every file here, the first as %[1]s=PATH", b.Name, cmp.Or(b.Path, "DUMMY"), earlier)
}

// Like returns the binding with another's record format, if it states none itself, and likewise its encoding.
func (b Binding) Like(other Binding) Binding {
	if b.RecordFormat == "" && b.RecordLength == 0 && b.Framing == "" {
		b.RecordFormat, b.RecordLength, b.Framing = other.RecordFormat, other.RecordLength, other.Framing
	}
	b.Charset = cmp.Or(b.Charset, other.Charset)
	return b
}

// FramedLike reports whether two bindings cut their files into records in the same way.
func (b Binding) FramedLike(other Binding) bool {
	if b.Framing != other.Framing || strings.TrimSuffix(b.RecordFormat, "A") != strings.TrimSuffix(other.RecordFormat, "A") {
		return false
	}
	return b.RecordLength == other.RecordLength || strings.HasPrefix(b.RecordFormat, "V")
}
