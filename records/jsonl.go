package records

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/valyala/fastjson"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// objects is the shape of one file of JSON lines.
type objects struct {
	fields []Field
	// seen marks the fields whose key some record has had.
	seen []atomic.Bool
}

func newObjects(fields []Field) *objects {
	return &objects{fields: fields, seen: make([]atomic.Bool, len(fields))}
}

// frameObjects cuts the body into lines, and passes over blank ones and the trailer that this engine writes.
func (b *body) frameObjects(f *Framing) error {
	if bytes.HasPrefix(bytes.TrimSpace(b.head), []byte("[")) {
		return errors.New("the file is a JSON array, but JSON lines have an object on each line: convert it, as with jq -c '.[]'")
	}
	patterns := []string{`^\s*$`}
	if !slices.ContainsFunc(f.Fields, func(field Field) bool { return strings.HasPrefix(fold(field.Header)+".", "trailer.") }) {
		patterns = append(patterns, `^\{"trailer":\{("(count|sum\(.*?\))":[^,{}]+,?)+\}\}$`)
	}
	skip := new(Skip)
	for _, pattern := range patterns {
		if err := skip.Add(pattern); err != nil {
			return err
		}
	}
	d := newDialect(f.Charset)
	d.siftBy(skip)
	b.cutter, b.objects = d, newObjects(f.Fields)
	return nil
}

// key is a place in an object, such as customer.id, as a file spells it.
type key struct {
	path string
	// fields are the needed ones that read it, and leads says that others lie within it.
	fields []int
	leads  bool
	within map[string]*key
}

// mostKeys bounds what a picker remembers of objects whose keys are data.
const mostKeys = 10_000

// picker takes the needed cells out of a batch of JSON lines, for one thread.
type picker struct {
	*objects
	parser fastjson.Parser
	needed []bool
	root   *key
	keys   int
	inputs []*vector.Vector

	// These belong to the current row. A field's key is spelt exactly, or only alike, as in another case.
	row     int
	matches []match
	fault   string
	reasons map[int]string
	text    []byte
}

type match uint8

const (
	unmatched match = iota
	alike
	exactly
)

// pick fills the needed inputs of a batch from its first, and adds to its bad rows.
func (p *picker) pick(b *Batch, needed []bool) {
	if p.objects != b.body.objects {
		p.objects, p.needed, p.root, p.keys = b.body.objects, needed, &key{within: map[string]*key{}}, 0
		p.matches, p.reasons = make([]match, len(p.fields)), map[int]string{}
	}
	p.inputs = b.Inputs[firstCell:]
	for _, v := range p.inputs {
		v.Reset()
	}
	for p.row = range b.Count {
		clear(p.matches)
		p.fault = ""
		if object, err := p.parser.ParseBytes(b.Inputs[0].Bytes(p.row)); err == nil && object.Type() == fastjson.TypeObject {
			p.visit(object.GetObject(), p.root)
		} else {
			p.fault = fmt.Sprintf("the line is not one whole JSON object, nested at most %d deep: it may be cut short, or the objects may be spread over several lines", fastjson.MaxDepth)
		}
		if p.fault != "" {
			b.Bad.Set(p.row)
			p.reasons[p.row] = p.fault
		}
		for field, m := range p.matches {
			if m == unmatched || p.fault != "" {
				p.inputs[field].SetEmpty(p.row)
			}
		}
	}
}

func (p *picker) visit(object *fastjson.Object, parent *key) {
	object.Visit(func(name []byte, content *fastjson.Value) {
		k := parent.within[string(name)]
		if k == nil {
			k = p.learn(parent, string(name))
		}
		for _, field := range k.fields {
			p.set(field, k, content)
		}
		switch {
		case !k.leads:
		case content.Type() == fastjson.TypeObject:
			p.visit(content.GetObject(), k)
		case content.Type() != fastjson.TypeNull && k.fields == nil:
			p.fault = "key " + k.path + " holds no object, but a field's header reaches into it"
		}
	})
}

// learn works out what a key within another is for.
func (p *picker) learn(parent *key, name string) *key {
	k := &key{path: name}
	if parent != p.root {
		k.path = parent.path + "." + name
	}
	folded := fold(k.path)
	declared := slices.ContainsFunc(p.fields, func(field Field) bool { return field.Header == k.path })
	for i, field := range p.fields {
		header := field.Header
		for at := range len(header) {
			k.leads = k.leads || header[at] == '.' && isNeeded(p.needed, firstCell+i) && fold(header[:at]) == folded
		}
		if fold(header) == folded && (header == k.path || !declared) {
			p.seen[i].Store(true)
			if isNeeded(p.needed, firstCell+i) {
				k.fields = append(k.fields, i)
			}
		}
	}
	if k.leads {
		k.within = map[string]*key{}
	}
	if p.keys < mostKeys && len(name) < 1<<10 {
		parent.within[name] = k
		p.keys++
	}
	return k
}

// set gives a field its cell, unless a key that is more exactly its own has.
func (p *picker) set(field int, k *key, content *fastjson.Value) {
	m, v, format := alike, p.inputs[field], &p.fields[field].Format
	if k.path == p.fields[field].Header {
		m = exactly
	}
	if m <= p.matches[field] {
		if m == p.matches[field] {
			p.fault = "the object has the key " + k.path + " twice"
		}
		return
	}
	p.matches[field] = m
	v.Empty.Clear(p.row)
	switch content.Type() {
	case fastjson.TypeNull:
		v.SetEmpty(p.row)
	case fastjson.TypeString:
		v.SetBytes(p.row, content.GetStringBytes())
	default:
		p.text = content.MarshalTo(p.text[:0])
		if content.Type() == fastjson.TypeNumber && format.Usage == value.Numeral {
			p.text = WithPoint(withoutExponent(p.text), 0, PointOf(format))
		}
		v.SetBytes(p.row, p.text)
	}
}

// withoutExponent spells out a number such as 1.5e-3, with every digit. It leaves one that no field could hold.
func withoutExponent(number []byte) []byte {
	at := bytes.IndexAny(number, "eE")
	if at < 0 {
		return number
	}
	exponent, err := strconv.Atoi(string(number[at+1:]))
	if err != nil || max(exponent, -exponent, at) > 100 {
		return number
	}
	exact, ok := new(big.Rat).SetString(string(number))
	if !ok {
		return number
	}
	decimals, _ := exact.FloatPrec()
	return append(number[:0], exact.FloatString(decimals)...)
}

// absent lists the needed keys that no record has had.
func (o *objects) absent(needed []bool) string {
	var headers []string
	for i, field := range o.fields {
		if isNeeded(needed, firstCell+i) && !o.seen[i].Load() {
			headers = append(headers, field.Header)
		}
	}
	return strings.Join(headers, ", ")
}
