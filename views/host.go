package views

// HostView is what GenevaERS's format phase needs to know beyond the View.
type HostView struct{}
