package views

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/value"
)

// FramingKeys are the keys of a pass file's file that a binding can state too.
var FramingKeys = []string{
	"format", "record_length", "rdw", "bdw", "header_bytes", "trailer_bytes", "positions", "delimiter", "header", "skip", "other_totals", "sheet",
}

// Option is one KEY=VALUE of a binding. A key within another has a dot, as in rdw.size.
type Option struct{ Key, Value string }

func (o Option) String() string {
	if strings.ContainsAny(o.Value, `,/\"`) || o.Value != strings.TrimSpace(o.Value) {
		return o.Key + `="` + strings.ReplaceAll(o.Value, `"`, `""`) + `"`
	}
	return o.Key + "=" + o.Value
}

func (o Option) isFraming() bool {
	outer, _, _ := strings.Cut(o.Key, ".")
	return slices.Contains(FramingKeys, outer)
}

// lastOption matches the last option of a binding. A value with a comma or a slash stands in double quotes.
var lastOption = regexp.MustCompile(`,\s*([A-Za-z][A-Za-z_.]*)=(?:"((?:[^"]|"")*)"|([^,/\\]*))$`)

// cutOptions takes the options off the end of a path. Any other comma belongs to the path.
func cutOptions(text string) (path string, options []Option) {
	for match := lastOption.FindStringSubmatch(text); match != nil; match = lastOption.FindStringSubmatch(text) {
		option := Option{strings.ToLower(match[1]), strings.ReplaceAll(match[2], `""`, `"`) + strings.TrimSpace(match[3])}
		if strings.ContainsAny(option.Key, "_.") && !option.isFraming() {
			break // as in a folder called a,run_date=5
		}
		text, options = strings.TrimSuffix(text, match[0]), append(options, option)
	}
	slices.Reverse(options)
	return text, options
}

// ParseBinding reads NAME=PATH or NAME+=PATH, and any options after it, as --dd takes them.
func ParseBinding(text string) (b Binding, err error) {
	name, path, _ := strings.Cut(text, "=")
	name, joined := strings.CutSuffix(strings.TrimSpace(name), "+")
	b.Name = strings.TrimSpace(name)
	if joined {
		b.Concatenate = new(true)
	}
	path, options := cutOptions(path)
	for _, option := range options {
		if err := b.set(option); err != nil {
			return b, err
		}
	}
	if b.Name == "" || path == "" {
		return b, errors.New("write it as NAME=PATH, or NAME=DUMMY for an empty file")
	}
	if path != "DUMMY" {
		b.Path = path
	}
	return b, nil
}

func (b *Binding) set(o Option) (err error) {
	switch {
	case o.Key == "recfm":
		// Blocking means nothing in a file of bytes, and spanned records are always joined.
		format := strings.Replace(strings.ToUpper(o.Value), "S", "", 1)
		if format != "" && !strings.Contains(format, "B") {
			format = format[:1] + "B" + format[1:]
		}
		if !slices.Contains([]string{"FB", "VB", "FBA", "VBA"}, format) {
			return fmt.Errorf("%s: give FB, VB, FBA or VBA", o)
		}
		b.RecordFormat = format
	case o.Key == "lrecl":
		if b.RecordLength, err = strconv.Atoi(o.Value); err != nil || b.RecordLength < 1 {
			return fmt.Errorf("%s: give a length in bytes", o)
		}
	case o.Key == "encoding":
		charset, err := value.ParseCharset(o.Value)
		b.Charset = &charset
		return err
	case o.Key == "concatenate":
		concatenate, err := strconv.ParseBool(o.Value)
		if err != nil || b.Concatenate != nil && *b.Concatenate != concatenate {
			return fmt.Errorf("%s: give true, as += does, or else false", o)
		}
		b.Concatenate = &concatenate
	case o.isFraming():
		b.Framing = strings.TrimPrefix(b.Framing+","+o.String(), ",")
	default:
		keys := slices.Concat([]string{"recfm", "lrecl", "encoding", "concatenate"}, FramingKeys)
		return fmt.Errorf("unknown option %s: a binding takes %s", o.Key, strings.Join(keys, ", "))
	}
	return nil
}

// FramingOptions returns the options of Framing, in order.
func (b Binding) FramingOptions() ([]Option, error) {
	if b.Framing == "" {
		return nil, nil
	}
	rest, options := cutOptions("," + b.Framing)
	if rest != "" || slices.ContainsFunc(options, func(o Option) bool { return !o.isFraming() }) {
		return nil, fmt.Errorf("%s: write KEY=VALUE for each of %s that applies, with commas between them", b.Framing, strings.Join(FramingKeys, ", "))
	}
	return options, nil
}

// Text spells the binding as ParseBinding reads it.
func (b Binding) Text() string {
	parts := []string{b.Name + "=" + cmp.Or(b.Path, "DUMMY")}
	if b.Concatenate != nil && *b.Concatenate {
		parts[0] = b.Name + "+=" + cmp.Or(b.Path, "DUMMY")
	} else if b.Concatenate != nil {
		parts = append(parts, "concatenate=false")
	}
	if b.RecordFormat != "" {
		parts = append(parts, "recfm="+b.RecordFormat)
	}
	if b.RecordLength > 0 {
		parts = append(parts, fmt.Sprint("lrecl=", b.RecordLength))
	}
	if b.Framing != "" {
		parts = append(parts, b.Framing)
	}
	if b.Charset != nil {
		parts = append(parts, "encoding="+b.Charset.Name())
	}
	return strings.Join(parts, ",")
}
