package xlsx

import (
	"archive/zip"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
)

const (
	// zipDate is 1980-01-01, the first that a zip file has: the same rows give the same bytes.
	zipDate = 1<<5 | 1
	// The versions of the zip format that brought deflate, and sizes of 4 GB and more.
	deflateVersion, zip64Version = 20, 45
)

func entry(name string) *zip.FileHeader {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, CreatorVersion: deflateVersion, ReaderVersion: deflateVersion}
	header.ModifiedDate = zipDate //nolint:staticcheck // CreateRaw reads no other
	return header
}

// createRaw starts an entry that is deflated already. For one of 4 GB or more, archive/zip gives
// the true sizes only in the central directory, and readers that check the entry's own header refuse
// the file. So that header gets a zip64 field here, with both of its 32-bit sizes at their maximum.
func createRaw(archive *zip.Writer, header *zip.FileHeader) (io.Writer, error) {
	size, deflated := header.UncompressedSize64, header.CompressedSize64
	if max(size, deflated) < math.MaxUint32 {
		return archive.CreateRaw(header)
	}
	const zip64Field, zip64Length = 1, 16
	le := binary.LittleEndian
	header.CreatorVersion, header.ReaderVersion = zip64Version, zip64Version
	header.Extra = le.AppendUint64(le.AppendUint64(le.AppendUint16(le.AppendUint16(nil, zip64Field), zip64Length), size), deflated)
	header.UncompressedSize64, header.CompressedSize64 = math.MaxUint32, math.MaxUint32
	w, err := archive.CreateRaw(header)
	// The archive writes its central directory from this header, and adds a zip64 field of its own there.
	header.UncompressedSize64, header.CompressedSize64, header.Extra = size, deflated, nil
	return w, err
}

// joinCRC returns the CRC-32 of two texts in a row. A CRC is linear, so the
// first is carried on through as many zeros as the second has bytes.
func joinCRC(first, second uint32, secondSize int64) uint32 {
	zeros := make([]byte, min(secondSize, 32<<10))
	carried := ^first
	for ; secondSize > 0; secondSize -= int64(len(zeros)) {
		carried = crc32.Update(carried, crc32.IEEETable, zeros[:min(secondSize, int64(len(zeros)))])
	}
	return ^carried ^ second
}
