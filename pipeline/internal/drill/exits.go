package drill

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/views"
)

// An exit that keeps state gives the run's answers again only if it gets the run's calls again.

// SharesState reports whether some view of a pass calls an exit that keeps state, and that the pass was given.
func SharesState(pass *views.Pass) bool {
	return slices.ContainsFunc(pass.Views, func(view *views.View) bool {
		return slices.ContainsFunc(callsWithState(view), func(call *views.Expr) bool { return pass.Exits.Has(call.Exit.Name) })
	})
}

// checkExits refuses a trail on which an exit with state would get other calls than it got in the run.
func checkExits(pass *views.Pass, steps []*views.View) error {
	refuse := func(caller *views.View, call *views.Expr, why string) error {
		return fmt.Errorf("view %s calls exit %s %s, so tracing these rows would change the exit's state: write the records to an output instead", caller.Name, call.Exit.Name, why)
	}
	// A copy of a view shares the view's call for a record, but would make the calls for each row again.
	for _, step := range steps {
		for _, call := range callsWithState(step) {
			if call.VariesByRow() && (len(steps) > 1 || isRead(pass, step)) {
				return refuse(step, call, "for each row of a record")
			}
		}
	}
	if len(steps) == 1 {
		return nil
	}
	// The logic behind a summary runs again in a later stage, without the other views.
	for _, feeder := range feeders(steps[0], nil) {
		for _, call := range callsWithState(feeder) {
			sameExit := func(other *views.Expr) bool { return other.Exit.Name == call.Exit.Name }
			for _, other := range pass.Views {
				if other != feeder && slices.ContainsFunc(callsWithState(other), sameExit) {
					return refuse(feeder, call, "as view "+other.Name+" does")
				}
			}
		}
	}
	return nil
}

// feeders adds to a list the views whose rows reach a view, directly or through others.
func feeders(view *views.View, found []*views.View) []*views.View {
	for _, source := range view.Sources {
		if feeder := source.File.View; feeder != nil && !slices.Contains(found, feeder) {
			found = feeders(feeder, append(found, feeder))
		}
	}
	return found
}

// callsWithState returns a view's calls of exits that keep state.
func callsWithState(view *views.View) (calls []*views.Expr) {
	w := views.Walker{Visit: func(_ *views.File, e *views.Expr) {
		if e.Exit.KeepsState {
			calls = append(calls, e)
		}
	}}
	for _, source := range view.Sources {
		w.Source(source)
	}
	return calls
}
