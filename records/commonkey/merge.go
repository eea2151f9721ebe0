package commonkey

import (
	"fmt"
	"strings"

	"github.com/onepass/onepass/codec/zos"
)

// Merge is a merged source.
type Merge struct {
	*Cards
	// partitions are merged one after another, each from its own files.
	partitions [][]File
}

// File is one of the files of a partition.
type File struct {
	DD string
	// DataSet is the pattern of the name that z/OS would find it by without a DD, if it has one.
	DataSet string
	// Optional files are empty if nothing is bound to their DD.
	Optional bool
	entity   *entity
	// prefix goes before each of its records.
	prefix []byte
}

// Add adds a partition, and returns the files that it reads.
func (m *Merge) Add(partition int) []File {
	var files []File
	number := fmt.Sprintf("%02d", partition)
	for _, e := range m.entities {
		if partition < e.firstPartition || partition > e.lastPartition {
			continue
		}
		for _, category := range e.categories {
			dd := strings.NewReplacer("%", string(category), "!!", number).Replace(e.template)
			files = append(files, File{
				DD: dd, DataSet: e.dataSet, Optional: m.ignoresDDs && e.dataSet == "",
				entity: e, prefix: zos.Encode(fmt.Sprintf("%-8s%s%c", e.name, number, category)),
			})
		}
	}
	m.partitions = append(m.partitions, files)
	return files
}
