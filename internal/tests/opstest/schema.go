package opstest

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/onepass/onepass/internal/tests/golden"
)

// CheckSchema gives every exported field of some stored records a value. It fails if any
// is lost on the way to JSON and back, or if the keys are not those of testdata/schema.json.
func CheckSchema(t *testing.T, records map[string]any) {
	for name, record := range records {
		fill(reflect.ValueOf(record).Elem(), name)
		stored, err := json.Marshal(record)
		Must(t, err)
		back := reflect.New(reflect.TypeOf(record).Elem()).Interface()
		Must(t, json.Unmarshal(stored, back))
		if !reflect.DeepEqual(back, record) {
			t.Errorf("a field of the %s is not stored; see ops/schema.go\n got %+v\nwant %+v", name, back, record)
		}
	}
	stored, err := json.MarshalIndent(records, "", " ")
	Must(t, err)
	golden.Check(t, "schema.json", append(stored, '\n'))
}

func fill(v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), text)
	case reflect.Map:
		value := reflect.New(v.Type().Elem()).Elem()
		fill(value, text)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), value)
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Date(2027, 2, 15, 0, 0, 0, 0, time.UTC)))
			return
		}
		for i := range v.NumField() {
			if v.Field(i).CanSet() && v.Type().Field(i).Tag.Get("json") != "-" { // Only a Go program sets those, and it has no store.
				fill(v.Field(i), "text")
			}
		}
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}
