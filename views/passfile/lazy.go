package passfile

// task is work that is done when it is first needed, and may turn out to need itself.
type task struct{ started, done bool }

// once does the work, unless it has been done or is what led here.
func (t *task) once(work func()) {
	if !t.started {
		t.started = true
		work()
		t.done = true
	}
}

// circular reports whether the work is under way.
func (t *task) circular() bool { return t.started && !t.done }

// lazy is a task that has a result.
type lazy[T any] struct {
	task
	value T
}

// get returns the result, or the zero value if working it out is what led here.
func (l *lazy[T]) get(work func() T) T {
	l.once(func() { l.value = work() })
	return l.value
}
