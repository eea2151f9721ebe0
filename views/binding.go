package views

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
)

// Binding ties a DD name, or a name in a pass file, to a path.
type Binding struct {
	Name string
	// Path is empty for DUMMY, and "-" for standard input or output.
	Path string
	// RecordFormat is FB, VB, FBA, VBA or empty.
	RecordFormat string
	// RecordLength is 0 if not given. For VB it counts the RDW.
	RecordLength int
	// Charset is nil if not given.
	Charset *value.Charset
	// Framing has an input's other options as --dd takes them, such as "bdw=true,header_bytes=80".
	Framing string
	// Concatenate, if true, is NAME+=PATH: the input's files go on with the partition of the binding of
	// that name before it. If false, each file is a partition. It is nil if not given.
	Concatenate *bool
}

// ExitPath, as the path of an export's input, stands for the DD's read exit. Such a binding says how the exit frames its records.
const ExitPath = "EXIT"

// BindOutput sends an output where the binding says: that of the view with its
// name, or else every output whose file has its name. It reports whether there was one.
func (b Binding) BindOutput(list []*View) (found bool, err error) {
	for _, view := range list {
		if view.Host == nil && strings.EqualFold(view.Name, b.Name) {
			return true, b.bindView(view)
		}
	}
	for _, view := range list {
		for i, output := range view.Outputs {
			if strings.EqualFold(output.Name, b.Name) {
				found = true
				err = errors.Join(err, b.bind(&view.Outputs[i]))
			}
		}
	}
	return found, err
}

// bindView tells a view's several outputs apart by the extension of the binding's path. DUMMY drops them all.
func (b Binding) bindView(view *View) error {
	if b.Path == "" || len(view.Outputs) == 0 {
		for i := range view.Outputs {
			view.Outputs[i].Discard = true
		}
		return nil
	}
	i := slices.IndexFunc(view.Outputs, func(o Output) bool { return Extension(o.Name) == Extension(b.Path) })
	if i < 0 && len(view.Outputs) > 1 {
		return errors.New("the view has several outputs; name one, as in --dd " + view.Outputs[0].Name + "=PATH")
	}
	output := &view.Outputs[max(i, 0)]
	implied := OutputFormat(strings.TrimPrefix(Extension(b.Path), "."))
	if (implied == XLSX || implied == Parquet) && implied != output.Format {
		return fmt.Errorf("the view writes %s, whatever the file is called; give it output: %s", output.Format, implied)
	}
	return b.bind(output)
}

func (b Binding) bind(output *Output) error {
	switch {
	case output.Path != "":
		return errors.New("an output has only one path")
	case b.Framing != "":
		return errors.New("an output takes only recfm, lrecl and encoding")
	case b.Concatenate != nil:
		return errors.New("only inputs can be concatenated: an output is always written afresh")
	case output.SplitsFiles() && b.Path != "":
		return errors.New("the files of a split_by output stay in --out")
	}
	output.Path, output.Discard = b.Path, b.Path == ""
	if b.Charset != nil {
		output.Charset = *b.Charset
	}
	switch {
	case !output.Charset.Positional():
		return fmt.Errorf("%s can be read, but not written", output.Charset)
	case output.Format == Records || output.Format == Fixed:
		b.frame(output)
	case b.RecordFormat != "" || b.RecordLength > 0:
		return fmt.Errorf("%s has no recfm or lrecl: leave them out, or give the view output: fixed", output.Format)
	case output.Format != CSV && output.Charset != value.UTF8:
		return fmt.Errorf("%s is always UTF-8; csv and fixed take an encoding", output.Format)
	}
	return nil
}

// frame gives an output of records the binding's recfm and lrecl.
func (b Binding) frame(output *Output) {
	if b.RecordLength > 0 {
		output.RecordLength = b.RecordLength
	}
	switch {
	case strings.HasPrefix(b.RecordFormat, "F"):
		output.Framing = records.Fixed
	case b.RecordFormat != "":
		output.Framing = records.Variable
	case b.Charset != nil && !b.Charset.EBCDIC() && output.Format == Records: // to be read off the host
		output.Framing = records.Lines
	}
}
