package passfile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

type param struct {
	name  text
	spec  *paramSpec
	value *views.Expr
}

var paramKinds = map[string]value.Kind{"text": value.KindText, "number": value.KindNumber, "date": value.KindDate}

func (r *reader) setParams() {
	set := map[*param]string{}
	for _, name := range slices.Sorted(maps.Keys(r.settings.Params)) {
		if p := r.params.get(name); p != nil {
			set[p] = r.settings.Params[name]
		} else {
			r.errorf(views.Position{}, "--set %s: the pass has no such parameter", name).Hint = r.suggest(name, r.params.names)
		}
	}
	for _, p := range r.params.all {
		t := value.Type{Kind: paramKinds[p.spec.Type.value]}
		given, isSet := set[p]
		var err error
		switch {
		case p.spec.bad:
		case isSet:
			if p.value, err = r.parseConstant(given, t); err != nil {
				r.errorf(p.name.at, "--set %s=%s: %v", p.name.value, given, err)
			}
		case p.spec.Default.given():
			p.value = r.constant(p.spec.Default, t)
		case r.settings.Unbound:
			p.value = r.zero(t)
		default:
			r.errorf(p.name.at, "parameter %s has no value", p.name.value).Hint = "give --set " + p.name.value + "=VALUE, or a default"
		}
		if p.value != nil {
			p.value = r.withDecimals(p).Named(p.name.value)
			r.pass.Parameters[p.name.value] = spell(p.value)
		}
	}
}

// withDecimals returns a parameter's value with the places that it declares, if it does. It is never rounded.
func (r *reader) withDecimals(p *param) *views.Expr {
	x, decimals := p.value, p.spec.Decimals
	if x.Type.Kind != value.KindNumber {
		r.misplaced(decimals.place, "decimals", "a number")
	} else if decimals.given() && x.Op == views.OpConstant {
		n, fits := value.Rescale(x.Int, x.Type.Scale, decimals.value, value.Cut)
		if back, _ := value.Rescale(n, decimals.value, x.Type.Scale, value.Cut); fits && back == x.Int {
			return views.Number(n, decimals.value)
		}
		r.errorf(p.name.at, "parameter %s is %s, which %d decimals cannot hold", p.name.value, spell(x), decimals.value)
	}
	return x
}

// spell returns a constant as outputs show it.
func spell(constant *views.Expr) string {
	switch t := constant.Type; {
	case constant.Op == views.OpEmpty:
		return ""
	case t.Kind == value.KindNumber:
		return string(value.AppendDecimal(nil, constant.Int, t.Scale))
	case t.Kind == value.KindDate:
		return string(value.AppendDate(nil, int64(constant.Int.Low), t.Grain))
	}
	return string(constant.Type.Charset.AppendUTF8(nil, constant.Text))
}

var placeholder = regexp.MustCompile(`\$?\{ *([\pL_][\pL\d_-]*) *\}`)

// interpolate replaces each {name} of a parameter with its value.
func (r *reader) interpolate(t text) string {
	return placeholder.ReplaceAllStringFunc(t.value, func(braced string) string {
		name := strings.Trim(braced, "${ }")
		if r.params.get(name) == nil {
			d := r.errorf(t.at, "%s is no parameter, so it stays as it is", braced)
			d.Warning, d.Hint = true, r.suggest(name, r.params.names)
			return braced
		}
		return r.pass.Parameters[r.params.get(name).name.value]
	})
}

// constant reads a default, which has the kind of what it stands in for.
func (r *reader) constant(t text, like value.Type) *views.Expr {
	switch {
	case t.bad:
		return nil
	case t.null() || t.value == "" && like.Kind != value.KindText:
		return views.Empty(like)
	}
	written := t.value
	if len(written) > 1 && written[0] == '"' && strings.IndexByte(written[1:], '"') == len(written)-2 {
		written = written[1 : len(written)-1] // as logic text would have it
	}
	e, err := r.parseConstant(written, like)
	if err == nil {
		return e
	}
	if like.Kind == value.KindDate {
		switch tree, _ := logictext.ParseValue(t.source()); tree.(type) {
		case *logictext.Date, *logictext.Clock:
			if e = (&scope{reader: r}).value(tree); e != nil {
				return regrain(e, like.Grain)
			}
			return nil
		}
	}
	r.errorf(t.at, "default %s: %v", t.value, err)
	return nil
}

func (r *reader) parseConstant(written string, like value.Type) (*views.Expr, error) {
	switch like.Kind {
	case value.KindText:
		return inCharset(views.Text(written, r.collation), like.Charset), nil
	case value.KindDate:
		return views.ParseDate(written, like.Grain)
	}
	n, scale, err := value.ParseDecimal(strings.TrimSpace(written))
	return views.Number(n, scale), err
}

// regrain is views.Regrain, but a constant stays one.
func regrain(x *views.Expr, grain value.Grain) *views.Expr {
	if x.Op == views.OpConstant {
		return views.Date(value.Regrain(int64(x.Int.Low), x.Type.Grain, grain), grain)
	}
	return views.Regrain(x, grain)
}

// inCharset returns constant text in a charset, if that has all its characters. It spares the text beside it a recoding.
func inCharset(constant *views.Expr, charset value.Charset) *views.Expr {
	encoded, ok := charset.AppendEncoded(nil, constant.Text)
	if !ok || constant.Type.Charset != value.UTF8 {
		return constant
	}
	return storedText(encoded, charset, constant.Type.Collation)
}

// storedText is constant text whose bytes are in a charset already.
func storedText(stored []byte, charset value.Charset, collation value.Collation) *views.Expr {
	e := views.Text(string(stored), collation)
	e.Type.Charset = charset
	return e
}

// zero is blank text, the number 0, or an empty date.
func (r *reader) zero(t value.Type) *views.Expr {
	switch t.Kind {
	case value.KindText:
		return inCharset(views.Text("", r.collation), t.Charset)
	case value.KindDate:
		return views.Empty(t)
	}
	return views.Integer(0)
}

func isNumeric(t value.Type) bool {
	return t.Kind == value.KindNumber || t.Kind == value.KindReal || t.Kind == value.KindFraction
}

func sameKind(a, b value.Type) bool { return a.Kind == b.Kind || isNumeric(a) && isNumeric(b) }

func kindName(t value.Type) string {
	switch {
	case t.Kind == value.KindDate && t.Grain == value.Clock:
		return "a time"
	case t.Kind == value.KindDate:
		return "a date"
	case isNumeric(t):
		return "a number"
	}
	return "text"
}

// describe names a value and its kind for a message.
func describe(x *views.Expr) string {
	name := x.Name
	if x.Op == views.OpConstant {
		name = cmp.Or(name, spell(x))
	}
	if name == "" {
		return kindName(x.Type)
	}
	return name + " (" + kindName(x.Type) + ")"
}
