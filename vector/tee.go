package vector

import "errors"

// Writers is several writers as one.
type Writers[W Writer] []W

// Each does something with each writer in turn, until that fails.
func (ws Writers[W]) Each(do func(W) error) error {
	for _, w := range ws {
		if err := do(w); err != nil {
			return err
		}
	}
	return nil
}

// Begin begins the unit for every writer.
func (ws Writers[W]) Begin(unit Unit) error { return ws.Each(func(w W) error { return w.Begin(unit) }) }

// Write gives the batch to every writer.
func (ws Writers[W]) Write(b *Batch) error { return ws.Each(func(w W) error { return w.Write(b) }) }

// End ends the unit for every writer even if one fails, since other threads may be waiting in any of them.
func (ws Writers[W]) End() (err error) {
	for _, w := range ws {
		err = errors.Join(err, w.End())
	}
	return err
}

// Tee is several sinks as one.
type Tee []Sink

// Writer returns a writer for one thread.
func (t Tee) Writer() Writer {
	if len(t) == 1 {
		return t[0].Writer()
	}
	var all Writers[Writer]
	for _, sink := range t {
		all = append(all, sink.Writer())
	}
	return all
}
