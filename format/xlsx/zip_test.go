package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"testing"
)

// The entry only claims its size, which is all that the headers depend on.
func TestBothHeadersGiveASizePast4GB(t *testing.T) {
	const size, content = 5 << 30, "deflated"
	var b bytes.Buffer
	archive, header := zip.NewWriter(&b), entry("sheet")
	header.UncompressedSize64, header.CompressedSize64 = size, uint64(len(content))
	must(must(createRaw(archive, header)).Write([]byte(content)))
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}

	var local struct {
		_                  [4]byte
		Version            uint16
		_                  [12]byte
		Deflated32, Size32 uint32
		_, ExtraLength     uint16
		_                  [len("sheet")]byte
		Field, FieldLength uint16
		Size, Deflated     uint64
	}
	must(binary.Decode(b.Bytes(), binary.LittleEndian, &local))
	if local.Version != 45 || local.Deflated32&local.Size32 != 0xFFFFFFFF || local.ExtraLength != 20 ||
		local.Field != 1 || local.FieldLength != 16 || local.Size != size || local.Deflated != uint64(len(content)) {
		t.Errorf("the local header is %+v", local)
	}
	central := must(zip.NewReader(bytes.NewReader(b.Bytes()), int64(b.Len()))).File[0]
	if central.UncompressedSize64 != size || central.CompressedSize64 != uint64(len(content)) || len(central.Extra) != 28 {
		t.Errorf("the central header is %+v", central.FileHeader)
	}
}
