package workbench

import "github.com/onepass/onepass/views"

// chooseAggregates has the extract phase summarise the view if that cannot change its
// output, whatever the export says. Summed columns get control totals either way.
func (v *viewReader) chooseAggregates() {
	view := v.view
	view.Summarise = v.canSummarise()
	for i := range view.Columns {
		c := &view.Columns[i]
		switch {
		case c.Area == views.CT && (view.Summarise || view.Host.Columns[i].Subtotal == views.HostSum):
			c.Aggregate = aggregateOf(view.Host.Columns[i].Subtotal, view.Host.Mainframe)
		case c.Area == views.DT && view.Summarise:
			c.Aggregate = views.Last
		case c.Area == views.TitleKey && view.Summarise:
			c.Aggregate = views.First
		}
	}
}

// canSummarise reports whether merging the records of a key leaves the format phase's output as it is.
func (v *viewReader) canSummarise() bool {
	host := v.view.Host
	if v.view.Kind != views.Summary || len(host.Keys) == 0 || v.ties != 0 || host.InheritBlanks {
		return false
	}
	hasLogic, hasExtreme := host.Filter != nil, false
	for i, c := range host.Columns {
		// Any other calculation needs each record.
		if c.Calculate != nil && (c.Subtotal != views.HostBreakCalc || reads(c.Calculate, i)) {
			return false
		}
		aggregate := aggregateOf(c.Subtotal, host.Mainframe)
		hasLogic = hasLogic || c.Calculate != nil
		hasExtreme = hasExtreme || v.view.Columns[i].Area == views.CT && (aggregate == views.Max || aggregate == views.Min)
	}
	// On z/OS, format logic that reads a maximum or a minimum gets the last record's value, which summarising would lose.
	return !host.Mainframe || !hasLogic || !hasExtreme
}

func reads(e *views.Expr, column int) bool {
	for part := range e.Parts() {
		if part.Op == views.OpColumn && part.Column == column {
			return true
		}
	}
	return false
}

// aggregateOf says how the records of a summary's innermost group make one value.
func aggregateOf(subtotal views.HostSubtotal, mainframe bool) views.Aggregate {
	switch {
	case subtotal == views.HostNone:
		return views.Last
	case subtotal == views.HostDetailMax, subtotal == views.HostMax && !mainframe:
		return views.Max
	case subtotal == views.HostDetailMin, subtotal == views.HostMin && !mainframe:
		return views.Min
	case mainframe:
	case subtotal == views.HostFirst, subtotal == views.HostDetailFirst:
		return views.First
	case subtotal == views.HostLast, subtotal == views.HostDetailLast:
		return views.Last
	}
	return views.Sum
}
