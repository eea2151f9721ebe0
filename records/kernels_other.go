//go:build !amd64 || purego

package records

var (
	classifyWords = classifyGo
	listSparse    = listGo
	listDense     = listGo
	gatherEdges   = gatherGo
	spansBetween  = spansGo
)
