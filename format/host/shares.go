package host

import "github.com/onepass/onepass/views"

// Share is something that views must take in turn: an output, or an extract file whose run an output limit may end.
type Share struct {
	output      string
	extractFile int
}

// Shares returns those of each Workbench view in the list. Views that have none in common can be formatted side by side.
func Shares(list []*views.View) map[*views.View][]Share {
	mayStop := map[int]bool{}
	for _, view := range list {
		if view.Host != nil && view.Host.Mainframe && view.Host.Limit > 0 {
			mayStop[view.ExtractFile] = true
		}
	}
	shares := map[*views.View][]Share{}
	for _, view := range list {
		if view.Host == nil {
			continue
		}
		for _, output := range view.Outputs {
			shares[view] = append(shares[view], Share{output: output.Name})
		}
		if mayStop[view.ExtractFile] {
			shares[view] = append(shares[view], Share{extractFile: view.ExtractFile})
		}
	}
	return shares
}
