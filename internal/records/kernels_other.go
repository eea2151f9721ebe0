//go:build !amd64

package records

var (
	classifyWords = classifyPortable
	listSparse    = listPortable
	listDense     = listPortable
	gatherEdges   = gatherPortable
	spansBetween  = spansPortable
)
