package pipeline

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/pipeline/internal/definition"
	"github.com/onepass/onepass/pipeline/internal/parms"
	"github.com/onepass/onepass/value"
)

// bindingOption is the last KEY=VALUE of a binding. Any other comma belongs to the path.
var bindingOption = regexp.MustCompile(`,\s*([A-Za-z]+)=([^,/\\]*)$`)

// ParseBinding reads NAME=PATH[,recfm=FB|VB|FBA|VBA][,lrecl=N][,encoding=CHARSET], as --dd takes it.
func ParseBinding(text string) (Binding, error) {
	name, path, _ := strings.Cut(text, "=")
	binding := Binding{Name: strings.TrimSpace(name)}
	for option := bindingOption.FindStringSubmatch(path); option != nil; option = bindingOption.FindStringSubmatch(path) {
		if err := setBindingOption(&binding, strings.ToLower(option[1]), strings.TrimSpace(option[2])); err != nil {
			return binding, refused(err)
		}
		path = strings.TrimSuffix(path, option[0])
	}
	if binding.Name == "" || path == "" {
		return binding, refused(errors.New("write it as NAME=PATH, or NAME=DUMMY for an empty file"))
	}
	if path != "DUMMY" {
		binding.Path = path
	}
	return binding, nil
}

func setBindingOption(binding *Binding, key, setting string) (err error) {
	switch key {
	case "recfm":
		format := strings.ToUpper(setting)
		if format != "" && !strings.Contains(format, "B") {
			format = format[:1] + "B" + format[1:] // Blocking means nothing in a file of bytes.
		}
		if !slices.Contains([]string{"FB", "VB", "FBA", "VBA"}, format) {
			return fmt.Errorf("recfm=%s: give FB, VB, FBA or VBA", setting)
		}
		binding.RecordFormat = format
	case "lrecl":
		if binding.RecordLength, err = strconv.Atoi(setting); err != nil || binding.RecordLength < 1 {
			return fmt.Errorf("lrecl=%s: give a length in bytes", setting)
		}
	case "encoding":
		charset, err := value.ParseCharset(setting)
		binding.Charset = &charset
		return err
	default:
		return fmt.Errorf("unknown option %s: a binding takes recfm, lrecl and encoding", key)
	}
	return nil
}

// ParseShare reads I/N, as --part takes it.
func ParseShare(text string) (Share, error) {
	first, second, _ := strings.Cut(text, "/")
	part, _ := strconv.Atoi(first) // What is no number is 0, which Check refuses.
	parts, _ := strconv.Atoi(second)
	share := Share{Part: part, Parts: parts}
	return share, refused(share.Check())
}

// ReadParms returns the parameters in a file such as EXTRPARM or MR88PARM: one
// KEYWORD=VALUE a line, then any remark, with * to start a line of comment.
func ReadParms(path string) ([]string, error) {
	file, err := definition.ReadFile(path)
	if err != nil {
		return nil, refused(err)
	}
	lines, err := parms.Lines(file)
	return lines, refused(err)
}
