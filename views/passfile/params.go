package passfile

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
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
			r.errorf(views.Position{}, "--set %s: the pass has no such parameter", name).Hint = r.params.suggest(name)
		}
	}
	for _, p := range r.params.all {
		if x := r.paramValue(p, set); x != nil {
			p.value = r.withDecimals(p, x).Named(p.name.value)
			r.pass.Parameters[p.name.value] = spell(p.value)
		}
	}
}

// paramValue returns what --set gives a parameter, or else its default.
func (r *reader) paramValue(p *param, set map[*param]string) *views.Expr {
	t := value.Type{Kind: paramKinds[p.spec.Type.value]}
	switch typed, isSet := set[p]; {
	case p.spec.bad:
	case isSet:
		x, err := r.parseConstant(typed, t)
		if err == nil {
			return x
		}
		r.errorf(p.name.at, "--set %s=%s: %v", p.name.value, typed, err)
	case p.spec.Default.given():
		return r.constant(p.spec.Default, t)
	case r.settings.Unbound:
		return r.zero(t)
	default:
		r.errorf(p.name.at, "parameter %s has no value", p.name.value).Hint = "give --set " + p.name.value + "=VALUE, or a default"
	}
	return nil
}

// withDecimals returns a parameter's value with the places that it declares, if it does. It is never rounded.
func (r *reader) withDecimals(p *param, x *views.Expr) *views.Expr {
	decimals := p.spec.Decimals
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

var placeholder = regexp.MustCompile(`\$?\{ *([\pL_][\pL\d_-]*) *\}`)

// interpolate replaces each {name} of a parameter with its value.
func (r *reader) interpolate(t text) string {
	return placeholder.ReplaceAllStringFunc(t.value, func(braced string) string {
		name := strings.Trim(braced, "${ }")
		p := r.params.get(name)
		if p == nil {
			r.warnf(t.at, "%s is no parameter, so it stays as it is", braced).Hint = r.params.suggest(name)
			return braced
		}
		return r.pass.Parameters[p.name.value]
	})
}
