package views

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/value"
)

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
				found, err = true, errors.Join(err, b.bind(&view.Outputs[i]))
			}
		}
	}
	return found, err
}

// Extension returns the ending that says what a file holds, in lower case: .csv for SALES.CSV.gz.
func Extension(name string) string {
	plain, _ := store.CutCompression(name)
	return strings.ToLower(path.Ext(plain))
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
	if implied := OutputFormat(strings.TrimPrefix(Extension(b.Path), ".")); (implied == XLSX || implied == Parquet) && implied != output.Format {
		return fmt.Errorf("the view writes %s, whatever the file is called; give it output: %s", output.Format, implied)
	}
	return b.bind(output)
}

func (b Binding) bind(output *Output) error {
	switch {
	case output.Path != "":
		return errors.New("an output has only one path")
	case output.SplitBy != nil && b.Path != "":
		return errors.New("the files of a split_by output stay in --out")
	}
	if output.Path, output.Discard = b.Path, b.Path == ""; b.Charset != nil {
		output.Charset = *b.Charset
	}
	switch framed := output.Format == Records || output.Format == Fixed; {
	case !framed && output.Format != CSV && output.Charset != value.UTF8:
		return fmt.Errorf("%s is always UTF-8; csv and fixed take an encoding", output.Format)
	case !framed:
		return nil
	}
	if b.RecordLength > 0 {
		output.RecordLength = b.RecordLength
	}
	switch {
	case strings.HasPrefix(b.RecordFormat, "F"):
		output.Framing = records.Fixed
	case b.RecordFormat != "":
		output.Framing = records.Variable
	case b.Charset != nil && !b.Charset.EBCDIC() && output.Format == Records:
		output.Framing = records.Lines
	}
	return nil
}
