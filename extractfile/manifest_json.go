package extractfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/zeebo/xxh3"
)

const (
	formatName = "onepass extract file"
	// version changes whenever an older reader would misread a file or its manifest, rather than refuse it.
	version = 2
)

// envelope is the manifest's file. Its checksum is of the manifest without spacing.
type envelope struct {
	Format   string          `json:"format"`
	Version  int             `json:"version"`
	Checksum uint64          `json:"xxh3,string"`
	Manifest json.RawMessage `json:"manifest"`
}

func (m *Manifest) marshal() ([]byte, error) {
	content, err := m.MarshalJSON()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(envelope{Format: formatName, Version: version, Checksum: xxh3.Hash(content), Manifest: content})
	return append(text, '\n'), err
}

func parseManifest(text []byte) (*Manifest, error) {
	var e envelope
	err := json.Unmarshal(text, &e)
	switch {
	case e.Format == formatName && e.Version > version:
		return nil, fmt.Errorf("it has format version %d, and this program reads versions up to %d: use a newer one", e.Version, version)
	case err != nil:
		return nil, damaged(err)
	case e.Format != formatName || e.Version < 1:
		return nil, errors.New("it is not the manifest of an extract file")
	}
	var content bytes.Buffer
	if err := json.Compact(&content, e.Manifest); err != nil || xxh3.Hash(content.Bytes()) != e.Checksum {
		return nil, damaged(errChecksum)
	}
	m := &Manifest{Version: e.Version}
	if err = m.UnmarshalJSON(content.Bytes()); err == nil {
		err = m.check()
	}
	if _, newer := errors.AsType[unknownNameError](err); newer {
		return nil, err
	}
	if err != nil {
		return nil, damaged(err)
	}
	return m, nil
}

// manifestJSON is a Manifest whose views and cells are trees of JSON values.
type manifestJSON struct {
	*plainManifest
	Views []viewJSON `json:"views"`
}

// plainManifest is a Manifest without its JSON methods.
type plainManifest Manifest

type viewJSON struct {
	StoredView
	View  any `json:"view"`
	Cells any `json:"cells"`
}

// MarshalJSON gives the manifest in the current version, without its envelope.
func (m *Manifest) MarshalJSON() ([]byte, error) {
	stored := manifestJSON{plainManifest: (*plainManifest)(m)}
	for _, v := range m.Views {
		view, _, viewErr := toTree(reflect.ValueOf(&v.View).Elem())
		cells, _, cellsErr := toTree(reflect.ValueOf(&v.Cells).Elem())
		if err := cmp.Or(viewErr, cellsErr); err != nil {
			return nil, err
		}
		stored.Views = append(stored.Views, viewJSON{v, view, cells})
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads a manifest of the current version, or of m.Version if that is set.
func (m *Manifest) UnmarshalJSON(content []byte) error {
	stored := manifestJSON{plainManifest: (*plainManifest)(m)}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err := decoder.Decode(&stored); err != nil {
		return err
	}
	for _, v := range stored.Views {
		if m.Version == 1 {
			v.upgrade()
		}
		view := v.StoredView
		if err := cmp.Or(fromTree(v.View, reflect.ValueOf(&view.View).Elem()), fromTree(v.Cells, reflect.ValueOf(&view.Cells).Elem())); err != nil {
			return err
		}
		m.Views = append(m.Views, view)
	}
	return nil
}
