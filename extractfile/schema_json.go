package extractfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// The functions here convert between the model and a tree of JSON values
// (maps, slices, strings, booleans and json.Numbers), as schema.go directs.

// enumeration is the constants of one Go type.
type enumeration struct {
	byName map[string]any
	// usual is the constant that a missing key stands for, or nil.
	usual any
}

var enumerations = func() map[reflect.Type]*enumeration {
	all := map[reflect.Type]*enumeration{}
	for constant, name := range constantNames {
		t := reflect.TypeOf(constant)
		if all[t] == nil {
			all[t] = &enumeration{byName: map[string]any{}}
		}
		all[t].byName[name] = constant
	}
	for _, constant := range defaults {
		all[reflect.TypeOf(constant)].usual = constant
	}
	return all
}()

// unknownNameError is a key or a constant that the schema lacks.
type unknownNameError string

func (e unknownNameError) Error() string {
	return fmt.Sprintf("it uses %q, which this program does not know: use a newer one", string(e))
}

// isList reports whether a type is stored as a JSON array. Bytes are stored in base64.
func isList(t reflect.Type) bool {
	return t.Kind() == reflect.Array || t.Kind() == reflect.Slice && t != reflect.TypeFor[[]byte]()
}

// toTree returns the stored form of an addressable value, and whether a missing key would say the same.
func toTree(v reflect.Value) (tree any, omit bool, err error) {
	if e := enumerations[v.Type()]; e != nil {
		name, known := constantNames[v.Interface()]
		if !known {
			return nil, false, fmt.Errorf("the %v numbered %d has no stored name", v.Type(), v.Interface())
		}
		return name, v.Interface() == e.usual, nil
	}
	if fields := keysOf(v.Addr().Interface()); fields != nil {
		object := map[string]any{}
		for key, field := range fields {
			stored, omit, err := toTree(reflect.ValueOf(field).Elem())
			if err != nil {
				return nil, false, err
			}
			if !omit {
				object[key] = stored
			}
		}
		return object, len(object) == 0, nil
	}
	switch {
	case v.Kind() == reflect.Pointer && !v.IsNil():
		tree, _, err = toTree(v.Elem())
		return tree, false, err
	case isList(v.Type()):
		list := make([]any, v.Len())
		for i := range list {
			if list[i], _, err = toTree(v.Index(i)); err != nil {
				return nil, false, err
			}
		}
		return list, v.IsZero() || len(list) == 0, nil
	}
	return v.Interface(), v.IsZero(), nil
}

// fromTree undoes toTree, into a zero value. A nil tree is a missing key.
func fromTree(tree any, v reflect.Value) error {
	if e := enumerations[v.Type()]; e != nil {
		return e.read(tree, v)
	}
	if fields := keysOf(v.Addr().Interface()); fields != nil {
		return fields.read(tree)
	}
	switch {
	case tree == nil:
		return nil
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return fromTree(tree, v.Elem())
	case isList(v.Type()):
		list, ok := tree.([]any)
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), len(list), len(list)))
		}
		err := require(ok && len(list) == v.Len(), "a list")
		for i := 0; i < len(list) && err == nil; i++ {
			err = fromTree(list[i], v.Index(i))
		}
		return err
	}
	text, err := json.Marshal(tree)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, v.Addr().Interface())
}

func (e *enumeration) read(tree any, v reflect.Value) error {
	constant := e.usual
	if tree != nil {
		name := fmt.Sprint(tree)
		if constant = e.byName[name]; constant == nil {
			return unknownNameError(name)
		}
	}
	if constant == nil {
		return require(false, "a missing kind, area or operation")
	}
	v.Set(reflect.ValueOf(constant))
	return nil
}

func (fields keys) read(tree any) error {
	object, ok := tree.(map[string]any)
	if !ok && tree != nil {
		return require(false, "a value in place of an object")
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if fields[key] == nil {
			return unknownNameError(key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if err := fromTree(object[key], reflect.ValueOf(fields[key]).Elem()); err != nil {
			return err
		}
	}
	return nil
}
