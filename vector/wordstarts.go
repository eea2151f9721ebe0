package vector

// WordStarts is the Start of short text that has a word of eight bytes for each row. Kernels know it by its address.
var WordStarts = func() (starts [Size]uint32) {
	for row := range starts {
		starts[row] = uint32(8 * row)
	}
	return starts
}()
