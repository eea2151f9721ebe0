package passfile

import "github.com/onepass/onepass/views"

// claim adds the condition of one when to those that claim the file's records.
func (f *file) claim(condition *views.Expr) {
	switch {
	case condition == nil:
	case f.events.Claimed == nil:
		f.events.Claimed = condition
	default:
		f.events.Claimed = views.Or(f.events.Claimed, condition)
	}
}
